/* How fast the stages of a derived plan go, and for how long. */
#ifndef RN_STREAM_RATES_H
#define RN_STREAM_RATES_H

#include "runtime/stream/plan/position.h"

static inline rn_rate rn_rate_reduced(int64_t frames, int64_t per)
{
    int64_t common = rn_gcd(frames, per);
    return (rn_rate){frames / common, per / common};
}

/* Whether it makes only so many frames, however long the signal. NULL, an input, does not. */
static inline bool rn_stage_is_short(const rn_stage *stage)
{
    return stage != NULL && stage->limit <= RN_FAR;
}

/*
 * Sets each stage's rate and limits, and the plan's least length; or records an obstacle. All
 * counts repeat their pattern every `period` frames of input.
 */
RN_MUST_CHECK rn_status rn_stream_plan_find_rates(rn_stream_plan *plan, int64_t *period);

#endif
