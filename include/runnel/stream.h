/*
 * Running a model on a signal that arrives in pieces.
 *
 * Data goes in and out as *frames*: one index of the time axis, with the other axes in their order.
 * So the frames of a [batch, channels, time] input are interleaved, as audio is.
 *
 * One thread uses a stream at a time. Once a single-threaded stream is open, push, pull, flush,
 * reset, copy and setting an input allocate nothing, take no lock and make no system call. Opening
 * touches the memory that they use and runs the model on silence, so they take no page fault
 * either.
 *
 * Where time is an output's axis, nothing is pushed. A flush, or else a signal's first pull, runs
 * the part of the model that cannot stream. That may allocate, as may setting an input and copying.
 * A pull then computes all the frames that it asks for, unless the signal ends or another output
 * must be pulled first. Rates and lookaheads count frames of the first signal that the whole part
 * makes.
 */
#ifndef RUNNEL_STREAM_H
#define RUNNEL_STREAM_H

#include "runnel/model.h"
#include "runnel/stream_options.h"

typedef struct rn_stream rn_stream;

/*
 * Free it with rn_stream_close, before the model. Any thread may open streams on a shared model.
 * The first open with given options derives the streaming plan, and later ones share it. The model
 * keeps the latest few plans that no stream uses. A model that cannot stream fails with
 * RN_UNSUPPORTED, and a message that names the nodes in the way.
 */
RN_API RN_MUST_CHECK rn_status rn_stream_open(const rn_model *model,
                                              const rn_stream_options *options, rn_stream **stream);

/* NULL is allowed. */
RN_API void rn_stream_close(rn_stream *stream);

/*
 * Touches the next 64 KiB of the calling thread's stack, as opening does. Call it as an audio
 * thread starts, if another thread opens the streams.
 */
RN_API void rn_stream_prepare_thread(void);

/*
 * Copies a new value for a static input, in the dtype and shape that it was opened with. Any
 * threads may call this while another uses the stream, and none waits for another.
 *
 * The stream takes up the newest value, whole, as its next push, flush or reset begins; with its
 * work spread, as the next hop's work does. From then on, each node uses it for all frames that the
 * node has yet to compute. So in a model without lookahead, it holds from that push's first frame.
 *
 * An input that is a constant of the stream fails with RN_BAD_INPUT: one that was pinned or left at
 * its default, or a few integers that may settle shapes or branches.
 *
 * Where time is an output's axis, this gives an input for the next signal, with any size along its
 * axes that vary. It may then allocate, and only the thread that uses the stream may call it.
 */
RN_API RN_MUST_CHECK rn_status rn_stream_set_input(rn_stream *stream, const char *name,
                                                   const rn_tensor *value);

/*
 * Copies frames to one of the model's inputs, and computes all that they make final. `taken` is
 * less than `count` when the stream is full: pull every output, or push the other inputs, and go
 * on. After a failure in the computation, only a reset lets the stream take more.
 */
RN_API RN_MUST_CHECK rn_status rn_stream_push(rn_stream *stream, size_t input, const void *frames,
                                              size_t count, size_t *taken);

/*
 * A push to each of `stream_count` different streams, opened on one model with the same options but
 * for the values of static inputs. Their frames become rows of the same products, wherever in its
 * signal each stream is. The arrays have an entry per stream. One that fails does not stop the
 * rest.
 */
RN_API RN_MUST_CHECK rn_status rn_stream_push_group(rn_stream *const *streams, size_t stream_count,
                                                    size_t input, const void *const *frames,
                                                    const size_t *counts, size_t *taken);

/* Takes up to `capacity` frames from one of the model's outputs. NULL `frames` discards them. */
RN_API RN_MUST_CHECK rn_status rn_stream_pull(rn_stream *stream, size_t output, void *frames,
                                              size_t capacity, size_t *pulled);

/*
 * Ends the signal. The tail has all come once a round of pulls on every output brings nothing.
 * Fails, and leaves the stream open, when the inputs differ in length or the model cannot take so
 * few frames.
 */
RN_API RN_MUST_CHECK rn_status rn_stream_flush(rn_stream *stream);

/*
 * As for a session, these two stop a push, a pull or a flush that has something to compute. That is
 * a failure in the computation, with RN_CANCELLED. A reset keeps both settings, and a clone gets
 * the time limit. Any thread, or a signal handler, may cancel while another uses the stream.
 */
RN_API void rn_stream_set_cancelled(rn_stream *stream, bool cancelled);
RN_API RN_MUST_CHECK rn_status rn_stream_set_time_limit(rn_stream *stream, double seconds);

/*
 * Seeds the model's random operators; call it before a signal's first push. The noise is then the
 * same for any chunks, and again after each reset. Without a seed, each signal has noise of its
 * own. A node with a `seed` attribute uses that instead. A clone or a copy goes on with its
 * source's noise.
 */
RN_API void rn_stream_set_seed(rn_stream *stream, uint64_t seed);

/*
 * Starts a new signal, and does the work that needs no frame of it, such as on a model's padding.
 */
RN_API void rn_stream_reset(rn_stream *stream);

/*
 * Opens another stream at the same point of the same signal, with the frames yet to be pulled and
 * the values of static inputs that the source has taken up.
 */
RN_API RN_MUST_CHECK rn_status rn_stream_clone(const rn_stream *source, rn_stream **stream);

/* The same into a stream that is already open, with options that would let the two form a group. */
RN_API RN_MUST_CHECK rn_status rn_stream_copy(rn_stream *target, const rn_stream *source);

/* The bytes that a copy moves: history, state, static inputs, and room for frames on their way. */
RN_API size_t rn_stream_state_size(const rn_stream *stream);

/*
 * The dtype and shape of one frame, as a tensor without data that is valid as long as the model.
 * NULL for what is not pushed or pulled: static inputs, and bound state.
 */
RN_API const rn_tensor *rn_stream_input_frame(const rn_stream *stream, size_t input);
RN_API const rn_tensor *rn_stream_output_frame(const rn_stream *stream, size_t output);

/*
 * Where the time axis stands in the model's own shape. It is -1 when a frame is the whole tensor,
 * which comes once (a final state) or, from a model that runs in steps, once a step.
 */
RN_API int rn_stream_input_axis(const rn_stream *stream, size_t input);
RN_API int rn_stream_output_axis(const rn_stream *stream, size_t output);

/* A streamed input's frames for each frame of the signal, or for each step. 0 for other inputs. */
RN_API int64_t rn_stream_input_rate(const rn_stream *stream, size_t input);

/* The frames of the first streamed input after which the stream's pattern of work repeats. */
RN_API int64_t rn_stream_hop(const rn_stream *stream);

/*
 * An output has `frames` for every `input_frames` of the first streamed input; 0 if it is finite.
 */
RN_API void rn_stream_output_rate(const rn_stream *stream, size_t output, int64_t *frames,
                                  int64_t *input_frames);

/*
 * The most input frames that any output frame waits for, past the end of the stretch of input that
 * it stands for: 0 for a causal model. -1 when the output comes only at the flush.
 */
RN_API int64_t rn_stream_output_lookahead(const rn_stream *stream, size_t output);

/*
 * The same once the signal is under way. It is less when the first frames wait longer than the
 * rest, as they do for a border that reflects the signal.
 */
RN_API int64_t rn_stream_output_steady_lookahead(const rn_stream *stream, size_t output);

/*
 * Reports, as those of runnel/inspect.h are written, every node that keeps a model from streaming:
 *
 *     {"obstacles": [{"name", "op", "reason"}]}
 *
 * Where time is an output's axis, "cut" lists the names of the signals that the whole part makes.
 */
RN_API RN_MUST_CHECK rn_status rn_stream_report(const rn_model *model,
                                                const rn_stream_options *options, char *buffer,
                                                size_t capacity, size_t *length);

#endif
