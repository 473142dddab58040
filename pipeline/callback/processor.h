/*
 * What rn_processor holds. Each streamed input and output is a *lane*, with a resampler between the
 * host and the stream. At equal rates that is only a queue, and an output's queue is its delay.
 */
#ifndef RN_CALLBACK_PROCESSOR_H
#define RN_CALLBACK_PROCESSOR_H

#include "pipeline/audio/resampler.h"
#include "runnel/processor.h"

enum {
    /* Longer blocks are cut into pieces of so many frames. */
    PROCESSOR_PIECE = 512
};

typedef struct {
    size_t port; /* the model's input or output */
    size_t first_channel;
    size_t channels;
    rn_resampling resampling;
    rn_resampler *resampler;

    /*
     * One of the stream's frames is [channels / inner, span, inner]. The span is 1, except where a
     * step gives a hop of sound at once.
     */
    rn_dtype dtype;
    size_t span;
    size_t inner;

    /* The stream's frames on their way, and an output's once more as interleaved floats. */
    void *frames;
    float *floats;
    size_t capacity;

    /* Those of an input's frames that the stream has not taken. */
    size_t next;
    size_t end;
} processor_lane;

struct rn_processor {
    rn_stream *stream;
    size_t latency;
    size_t input_channels;
    size_t output_channels;

    /* Outputs without a lane are pulled and dropped. */
    size_t model_outputs;
    size_t input_count;
    size_t lane_count;

    size_t silence_left; /* of the latency */
    bool has_ended;      /* the host's signal */
    bool is_flushed;     /* the stream, once it has taken all of that */
    rn_status failure;

    processor_lane lanes[]; /* the inputs', and then the outputs' */
};

#endif
