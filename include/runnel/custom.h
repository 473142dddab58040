/*
 * A program's own operators. They work wherever Runnel's do: in loaded and built models, their
 * subgraphs and functions, streams, and rn_apply.
 *
 * A callback runs on the thread that loads, runs or pushes, so several threads may be in it at
 * once. It returns RN_OK or a failure: one from rn_fail, or one that a call into the library gave
 * it. Its `call`, and all that it gets from there, is valid until it returns. It may use a
 * scope, but not the one whose rn_apply is calling it.
 */
#ifndef RUNNEL_CUSTOM_H
#define RUNNEL_CUSTOM_H

#include "runnel/attributes.h"
#include "runnel/dim.h"
#include "runnel/options.h"

typedef struct rn_shape_call rn_shape_call;
typedef struct rn_run_call rn_run_call;

/*
 * Sets the dtype and shape of every output, and refuses the inputs and attributes that the run
 * function could not survive. It is called with formulas as a model loads, and again with integers
 * for new shapes, so it should refuse only what is sure to be wrong. Ranks are always known.
 */
typedef rn_status rn_shape_fn(void *user, rn_shape_call *call);

/* Fills the outputs. It is not called when all of them are empty, or none is used. */
typedef rn_status rn_run_fn(void *user, rn_run_call *call);

enum {
    /*
     * Each frame of the outputs follows from the same frame of the inputs alone. The operator can
     * then stream, and its run function gets any number of frames at a time.
     */
    RN_FRAME_BY_FRAME = 1
};

/*
 * Registers an operator for every opset of `domain`. It takes the place of any other of that domain
 * and name: Runnel's, a model's function, or one that was added before. `flags` is 0 or
 * RN_FRAME_BY_FRAME. The names are copied, and `user` must outlive the models and scopes.
 */
RN_API RN_MUST_CHECK rn_status rn_options_add_operator(rn_options *options, const char *domain,
                                                       const char *name, rn_shape_fn *shape,
                                                       rn_run_fn *run, void *user, unsigned flags);

RN_API size_t rn_shape_call_input_count(const rn_shape_call *call);
RN_API size_t rn_shape_call_output_count(const rn_shape_call *call);
RN_API rn_attributes rn_shape_call_attributes(const rn_shape_call *call);

/* Where the call's formulas live, for the functions of runnel/dim.h. Runnel checks its status. */
RN_API rn_dims *rn_shape_call_dims(rn_shape_call *call);

/* RN_DTYPE_UNKNOWN and -1 for an input that is left out, or is past the last. */
RN_API rn_dtype rn_shape_call_dtype(const rn_shape_call *call, size_t input);
RN_API int rn_shape_call_rank(const rn_shape_call *call, size_t input);

/* The size of an axis, which may be negative. Asking for one that is not there fails the call. */
RN_API rn_dim rn_shape_call_dim(rn_shape_call *call, size_t input, int axis);

/* A size that depends on the data. An output that has one gets its shape in the run function. */
RN_API rn_dim rn_shape_call_unknown_dim(rn_shape_call *call);

/* Outputs hold numbers or bools. Setting one that the node does not have does nothing. */
RN_API RN_MUST_CHECK rn_status rn_shape_call_set_output(rn_shape_call *call, size_t output,
                                                        rn_dtype dtype, const rn_dim *shape,
                                                        int rank);
RN_API RN_MUST_CHECK rn_status rn_shape_call_set_output_like(rn_shape_call *call, size_t output,
                                                             size_t input);

/*
 * For RN_FRAME_BY_FRAME: says that the operator works across this axis, as a softmax does. A stream
 * whose time axis it is will then be refused.
 */
RN_API void rn_shape_call_mix_axis(rn_shape_call *call, size_t input, int axis);

RN_API size_t rn_run_call_input_count(const rn_run_call *call);
RN_API size_t rn_run_call_output_count(const rn_run_call *call);
RN_API rn_attributes rn_run_call_attributes(const rn_run_call *call);

/* NULL for an input that is left out, or is past the last. */
RN_API const rn_tensor *rn_run_call_input(const rn_run_call *call, size_t index);

/*
 * An output, whose data is uninitialized and overlaps no input's. NULL past the last, and for one
 * that is yet to be allocated.
 */
RN_API rn_tensor *rn_run_call_output(rn_run_call *call, size_t index);

/* Gives its shape and memory to an output that has an unknown size. */
RN_API RN_MUST_CHECK rn_status rn_run_call_allocate_output(rn_run_call *call, size_t index,
                                                           rn_ints shape);

#endif
