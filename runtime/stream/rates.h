/* How fast the stations of a derived route go, and for how long. */
#ifndef RN_STREAM_RATES_H
#define RN_STREAM_RATES_H

#include "runtime/stream/pace.h"

static inline rn_rate rn_rate_reduced(int64_t frames, int64_t per)
{
    int64_t common = rn_gcd(frames, per);
    return (rn_rate){frames / common, per / common};
}

/* Whether it makes only so many frames, however long the signal. NULL, an input, does not. */
static inline bool rn_station_is_short(const rn_station *station)
{
    return station != NULL && station->limit <= RN_FAR;
}

/*
 * Sets each station's rate and limits, and the route's least length; or records an obstacle. All
 * counts repeat their pattern every `period` frames of input.
 */
RN_MUST_CHECK rn_status rn_route_find_rates(rn_route *route, int64_t *period);

#endif
