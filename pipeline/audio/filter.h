/* The low-pass filter of a resampler: a sinc under a Kaiser window, as a table of phases. */
#ifndef RN_AUDIO_FILTER_H
#define RN_AUDIO_FILTER_H

#include "runnel/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Both filters stop all from half of the lower rate on. Equal rates need none, and get none. */
typedef enum {
    RESAMPLE_HOLD, /* no filter: each frame lasts until the next */
    RESAMPLE_LIVE, /* flat to 82% of that band, 100 dB down, and 36 frames of the lower rate ahead
                    */
    RESAMPLE_FINE, /* flat to 91%, 120 dB down, and 94 frames ahead */
} rn_resample_method;

/* `from` input frames last as long as `to` output frames. Both are positive. */
typedef struct {
    int64_t from;
    int64_t to;
    rn_resample_method method;
} rn_resampling;

/* The same in lowest terms, and without a filter if the rates are equal. */
rn_resampling rn_resampling_reduced(rn_resampling resampling);

/* How many input frames the first `count` output frames read. `count` is positive. */
int64_t rn_resampling_inputs_for(rn_resampling resampling, int64_t count);

typedef struct {
    size_t taps;  /* the input frames that an output frame reads */
    size_t ahead; /* those of them that lie after its own time */

    /* A row of taps for each of the `to` phases, or for a few that the others lie between. */
    float *table;
    size_t rows;
    int64_t phases;
    bool interpolates;
} rn_filter;

/* For a reduced resampling. The caller frees the table, which a hold does not have. */
rn_status rn_filter_design(rn_resampling resampling, rn_filter *filter);

/* The output that lies `phase` / `phases` of a frame after the last input that is not ahead. */
float rn_filter_apply(const rn_filter *filter, const float *inputs, int64_t phase);

#endif
