/*
 * How to stream a model. Setters copy their arguments, and names are checked by rn_stream_open,
 * after which the options may be changed, reused or freed. Any number of opens may read them at
 * once.
 */
#ifndef RUNNEL_STREAM_OPTIONS_H
#define RUNNEL_STREAM_OPTIONS_H

#include "runnel/tensor.h"

#include <stdbool.h>

typedef struct rn_stream_options rn_stream_options;

/* Free them with rn_stream_options_free. */
RN_API RN_MUST_CHECK rn_status rn_stream_options_create(rn_stream_options **options);

/* NULL is allowed. */
RN_API void rn_stream_options_free(rn_stream_options *options);

/*
 * Names a time axis: a symbol, which streams every input that has it, or "INPUT:INDEX". Call it
 * again for more inputs.
 *
 * With "OUTPUT:INDEX", time is that output's axis and all inputs are whole. The stream runs whole
 * what must be, and computes the rest as it is pulled. Call it again for more outputs; the others
 * cannot be pulled.
 */
RN_API RN_MUST_CHECK rn_status rn_stream_options_add_axis(rn_stream_options *options,
                                                          const char *axis);

/*
 * For streamed inputs that advance at different rates, such as 160 samples and 1 label: this input
 * has `frames` for every one of an input at the default rate, which is 1. The remainder and the
 * quantum count at that rate too.
 */
RN_API RN_MUST_CHECK rn_status rn_stream_options_set_rate(rn_stream_options *options,
                                                          const char *input, int64_t frames);

/*
 * The value of an input that is not streamed, or the first value of one that is bound state. An
 * input that has a default may be given one too.
 */
RN_API RN_MUST_CHECK rn_status rn_stream_options_set_input(rn_stream_options *options,
                                                           const char *name,
                                                           const rn_tensor *value);

/*
 * Says that every element of an input, of which there may be up to 64, is the signal's length. It
 * then needs no value. The length counts frames at this input's rate. Outputs that are computed
 * from it come whole, at the flush.
 */
RN_API RN_MUST_CHECK rn_status rn_stream_options_set_length_input(rn_stream_options *options,
                                                                  const char *input);

/* The size of another symbol or "INPUT:INDEX". One that no input's value settles is otherwise 1. */
RN_API RN_MUST_CHECK rn_status rn_stream_options_pin_dim(rn_stream_options *options,
                                                         const char *symbol, int64_t size);

/*
 * Promises that the signal's length leaves `remainder` when divided by `modulus`, which a flush
 * checks. Strided SAME padding cannot stream without it.
 */
RN_API RN_MUST_CHECK rn_status rn_stream_options_set_remainder(rn_stream_options *options,
                                                               int64_t modulus, int64_t remainder);

/*
 * The frames that a cache may grow to, which unbounded attention and growing state need. An
 * attention cache that runs faster than the input holds as many as this much input makes.
 */
RN_API RN_MUST_CHECK rn_status rn_stream_options_set_capacity(rn_stream_options *options,
                                                              int64_t frames);

/*
 * How many input frames the stream works on at once, and so takes at least between pulls. Results
 * do not depend on it. The default, 0, is what makes 32 frames at the model's slowest rate,
 * or up to 512 input frames if those take little memory.
 */
RN_API RN_MUST_CHECK rn_status rn_stream_options_set_quantum(rn_stream_options *options,
                                                             int64_t frames);

/* As rn_options_set_threads, but for one stream and 1 by default. */
RN_API RN_MUST_CHECK rn_status rn_stream_options_set_threads(rn_stream_options *options,
                                                             int threads);

/*
 * Spreads the work of each hop (see rn_stream_hop) evenly over the pushes of the next one, so that
 * short pushes take about the same time. The results keep their bits, and come one hop later, which
 * the lookaheads include. Opening then measures the cost of each node. It is off by default.
 * It has no effect where time is an output's axis.
 */
RN_API void rn_stream_options_set_spread(rn_stream_options *options, bool spreads);

/*
 * The next two are for a model that was exported to take one step per call. With either, the stream
 * calls the model once a step, in place of deriving how to stream it.
 */

/* Feeds an output to an input at the next step. It starts as zeros, or empty if it grows. */
RN_API RN_MUST_CHECK rn_status rn_stream_options_bind_state(rn_stream_options *options,
                                                            const char *output, const char *input);

/*
 * Each step takes `hop` new frames of a streamed input, as the last of a window of `window`. Zeros
 * stand before the signal, and fill the last hop at a flush. A window of 0 is all frames so far, as
 * a decoder's attention mask needs. Both default to the axis's fixed size, or else to 1.
 */
RN_API RN_MUST_CHECK rn_status rn_stream_options_set_window(rn_stream_options *options,
                                                            const char *input, int64_t window,
                                                            int64_t hop);

#endif
