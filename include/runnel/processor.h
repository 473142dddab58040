/*
 * A stream for an audio callback: a block of samples goes in, and as many come out, a constant
 * number of frames late. Blocks may have any length, and the samples do not depend on them. These
 * functions are in the library runnel-pipeline, so runnel.h leaves them out.
 *
 * The input *channels* are the elements of a frame of each streamed input, in the model's order.
 * The output channels are those of each output that comes with time. An output that has a frame for
 * more than 8 of the input, such as a pitch, holds each frame until the next. A faster one is
 * sound, and is resampled if need be. So is what a model that runs in steps gives for each frame of
 * its hop.
 *
 * One thread uses a processor at a time. Only opening, cloning and closing allocate, lock or make a
 * system call, as long as the stream has one thread.
 */
#ifndef RUNNEL_PROCESSOR_H
#define RUNNEL_PROCESSOR_H

#include "runnel/stream.h"

typedef struct rn_processor rn_processor;

/*
 * Opens a stream, whose streamed inputs must be float32 and advance together. Where the two sample
 * rates differ, sound is resampled on its way in and out; if either is 0, they count as equal.
 * rn_card_sample_rate gives a card's. Close the processor before the model. On failure `processor`
 * is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_processor_open(const rn_model *model,
                                                 const rn_stream_options *options, int model_rate,
                                                 int host_rate, rn_processor **processor);

/* Opens another at the same point of the same signal. */
RN_API RN_MUST_CHECK rn_status rn_processor_clone(const rn_processor *source,
                                                  rn_processor **processor);

/* NULL is allowed. */
RN_API void rn_processor_close(rn_processor *processor);

/*
 * The host's frames by which the output is late, resampling and spreading included. It is the least
 * that suits blocks of every length. The output starts with as many zeros.
 */
RN_API size_t rn_processor_latency(const rn_processor *processor);

RN_API size_t rn_processor_input_channels(const rn_processor *processor);
RN_API size_t rn_processor_output_channels(const rn_processor *processor);

/* The channels that one of the model's outputs has, from `first` on. 0 if it is left out. */
RN_API size_t rn_processor_channels_of(const rn_processor *processor, size_t output, size_t *first);

/*
 * The processor's stream, for rn_stream_set_input, cancelling and time limits, and for questions.
 * Leave pushing, pulling, flushing, resetting, copying and closing it to the processor.
 */
RN_API rn_stream *rn_processor_stream(rn_processor *processor);

/*
 * Takes a pointer for each channel. An output may be the same memory as any input. A NULL channel,
 * or array of them, is silence as an input and is skipped as an output.
 *
 * After a failure the output is silence, from that block or a point within it, and every call fails
 * until a reset.
 */
RN_API RN_MUST_CHECK rn_status rn_processor_run(rn_processor *processor, const float *const *inputs,
                                                float *const *outputs, size_t frames);

/* The same for interleaved channels. `output` may be `input`, with room for the wider of the two.
 */
RN_API RN_MUST_CHECK rn_status rn_processor_run_interleaved(rn_processor *processor,
                                                            const float *input, float *output,
                                                            size_t frames);

/*
 * Ends the signal. Later blocks ignore their input, and give the model's exact tail and then
 * silence. The tail is as long as the latency, unless the model makes its output longer than its
 * input.
 */
RN_API RN_MUST_CHECK rn_status rn_processor_flush(rn_processor *processor);

/* Starts a new signal. Static inputs keep their latest values. */
RN_API void rn_processor_reset(rn_processor *processor);

#endif
