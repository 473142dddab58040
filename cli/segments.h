/* The stretches in which an output is above a threshold, printed in seconds as they are found. */
#ifndef CLI_SEGMENTS_H
#define CLI_SEGMENTS_H

#include "cli/streamer.h"

typedef struct {
    const cli_streamer *streamer;
    size_t output;
    double threshold;
    int64_t begin; /* the frames of the open segment; there is none when they are equal */
    int64_t end;
} segment_finder;

/* Fails unless the output has one number a frame, at a known rate. */
bool segments_start(const cli_streamer *streamer, size_t output, double threshold,
                    segment_finder *finder);

/* A segment is printed once the output has stayed below the threshold for over 100 ms. */
bool segments_add(segment_finder *finder, const frame_batch *batch);

/* Prints the segment that is still open. */
void segments_finish(segment_finder *finder);

#endif
