/*
 * What an operator's `infer` works with. It is written once, on dims: a check whose answer is
 * RN_UNKNOWN passes, and is made again when the sizes are integers.
 */
#ifndef RN_GRAPH_INFER_H
#define RN_GRAPH_INFER_H

#include "runtime/graph/fact.h"

typedef struct rn_op rn_op;
typedef struct rn_node rn_node;
typedef struct rn_machine rn_machine;
typedef struct rn_segment rn_segment;

typedef struct rn_body_planner rn_body_planner;

typedef struct rn_infer {
    const rn_op *op;
    const void *params;
    rn_dims *dims;

    /* One for each entry of the operator's table at least; an absent input is NULL. */
    const rn_fact *const *inputs;
    int input_count;

    /* As many as the node lists. Setting one past them is allowed, and does nothing. */
    rn_fact *outputs;
    int output_count;

    /* Only in a stream's `plan`, which gets the facts without `infer` being called. */
    const rn_segment *segment;

    /* For shared code. */
    const rn_node *node;
    const rn_machine *machine;
    rn_arena *arena;
    rn_body_planner *body_planner; /* NULL unless an executor is planning ahead of its runs */
    bool is_loading;
    uint32_t awaited_inputs; /* a bit for each whose unknown contents left an answer vague */
} rn_infer;

/* Fails `infer` unless `condition` holds. The node and its inputs are added to the message. */
#define RN_REQUIRE(ctx, condition, ...)                                                       \
    do {                                                                                      \
        if (!(condition)) {                                                                   \
            return RN_FAIL((ctx)->is_loading ? RN_INVALID_MODEL : RN_BAD_INPUT, __VA_ARGS__); \
        }                                                                                     \
    } while (0)

/* False only when the sizes are sure to differ, or sure to be the wrong way round. */
bool rn_infer_may_equal(rn_infer *ctx, rn_dim left, rn_dim right);
bool rn_infer_may_be_at_most(rn_infer *ctx, rn_dim left, rn_dim right);

/* Fails on a rank past the limit, so `shape` need have room for no more than that. */
RN_MUST_CHECK rn_status rn_infer_output(rn_infer *ctx, int index, rn_dtype dtype,
                                        const rn_dim *shape, int rank);

/* An output with the dtype and shape of `like`. */
RN_MUST_CHECK rn_status rn_infer_output_like(rn_infer *ctx, int index, const rn_fact *like);

/*
 * An output whose rank is not known yet. An output that has this, or an opaque size, even when all
 * inputs are known, depends on data: `run` then calls rn_run_allocate_output.
 */
RN_MUST_CHECK rn_status rn_infer_output_unranked(rn_infer *ctx, int index, rn_dtype dtype);

/* Gives an output, already set and of at most RN_SMALL_COUNT elements, formulas as contents. */
RN_MUST_CHECK rn_status rn_infer_output_values(rn_infer *ctx, int index, const rn_dim *values);

/* An output that is `tensor`, whose data must live as long as the node. */
RN_MUST_CHECK rn_status rn_infer_output_constant(rn_infer *ctx, int index, const rn_tensor *tensor);

/*
 * Inputs that settle a shape must be read through the next two calls. When they come up short, the
 * executor knows to wait until the input has been computed, and to call `infer` and `plan` then; a
 * stream refuses the node. They take only the first 32 inputs.
 */

/* Whether an input has `data`, for rn_fact_int and rn_fact_real. */
bool rn_infer_has_data(rn_infer *ctx, int index);

/*
 * A list of integers such as a shape. Unknown elements are opaque; `count` is -1 if it is unknown.
 */
typedef struct {
    int count;
    rn_dim at[2 * RN_MAX_RANK];
} rn_dim_list;

/* Reads a scalar or 1-D input. An absent input is an empty list. */
RN_MUST_CHECK rn_status rn_infer_list(rn_infer *ctx, int index, rn_dim_list *list);

/* Whether the list's length is known and its elements are plain integers. */
bool rn_dim_list_is_ints(const rn_dim_list *list);

/* Checks that -rank <= axis < rank, and counts a negative one from the back. */
RN_MUST_CHECK rn_status rn_infer_axis(rn_infer *ctx, int64_t axis, int rank, int *resolved);

/* The same for an axis that `infer` has already checked. */
static inline int rn_axis(int64_t axis, int rank)
{
    return (int)(axis < 0 ? axis + rank : axis);
}

/* Widens `shape`, which has room for RN_MAX_RANK, by broadcasting it with `other`. */
RN_MUST_CHECK rn_status rn_infer_broadcast(rn_infer *ctx, rn_dim *shape, int *rank,
                                           const rn_dim *other, int other_rank);

/* How many inputs and outputs a body has, leaving out what it captures from enclosing graphs. */
int rn_infer_body_input_count(const rn_infer *ctx, int body);
int rn_infer_body_output_count(const rn_infer *ctx, int body);

/* Whether the model's bodies have been inferred so often that each should now be only once. */
bool rn_infer_must_hurry(const rn_infer *ctx);

/*
 * Infers a body from facts that hold for every call of it, and gives a fact for each of its
 * outputs. Those have an unknown rank where nothing can be said before the body runs.
 */
RN_MUST_CHECK rn_status rn_infer_body(rn_infer *ctx, int body, const rn_fact *inputs,
                                      rn_fact *outputs);

/*
 * For a body without inputs of its own, which the call is sure to run and return the outputs of. At
 * plan time, replaces its `outputs` with their shapes, if the shapes of its captures settle all.
 */
RN_MUST_CHECK rn_status rn_infer_chosen_body(rn_infer *ctx, int body, rn_fact *outputs);

#endif
