/* Running a stream on a signal that is all at hand. */
#ifndef RN_DRIVERS_WHOLE_SIGNAL_H
#define RN_DRIVERS_WHOLE_SIGNAL_H

#include "runtime/stream/stream.h"

/* The arrays have an entry for each of the model's inputs, or outputs. */
typedef struct {
    const void *const *inputs;
    const size_t *input_counts;
    void *const *outputs;
    const size_t *capacities;
    size_t *taken; /* only room to count in */
    size_t *pulled;
} rn_whole_signal;

/* Resets the stream, pushes all of the signal, flushes it and pulls all that comes. */
RN_MUST_CHECK rn_status rn_stream_run_whole(rn_stream *stream, const rn_whole_signal *signal);

#endif
