/* The stretches in which an output is above a threshold, printed in seconds as they are found. */
#ifndef RN_ANSWER_SEGMENTS_H
#define RN_ANSWER_SEGMENTS_H

#include "runnel/tensor.h"

typedef struct {
    const char *prefix; /* of each line */
    double threshold;
    double max_gap; /* in seconds */

    /* So many frames last so many seconds. As one quotient, a gap would be rounded twice. */
    double frames;
    double seconds;

    int64_t next;  /* frame */
    int64_t begin; /* the frames of the open segment; there is none when they are equal */
    int64_t end;
} segment_finder;

/* Takes a frame from each element. A segment is printed once a gap has grown too long. */
void segments_add(segment_finder *finder, const rn_tensor *wide);

/* Prints the segment that is still open. */
void segments_finish(segment_finder *finder);

#endif
