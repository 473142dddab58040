/* The size that a float32 scale gives, such as Resize's, where the scale stands for a fraction. */
#ifndef RN_DIM_SCALING_H
#define RN_DIM_SCALING_H

#include "runtime/dim/dim.h"

#include <math.h>

enum {
    RN_LARGEST_SCALE_DENOMINATOR = 4096,

    /* An atom has two operands, so its second holds both parts of the fraction as digits. */
    RN_FRACTION_BASE = RN_LARGEST_SCALE_DENOMINATOR + 1,

    /* Up to here, a float32 can still tell a half from its neighbours. */
    RN_FLOAT_RESOLVES_HALVES = 1 << 22,

    /*
     * A float32 scale drifts from its fraction, by half a frame at most up to this size. A stream
     * has no end and only so much room, so from here on it goes by the fraction.
     */
    RN_LAST_DRIFTING_SIZE = 1 << 23,
};

/* Exporters and other runtimes count in float32, where 10 elements times 0.7 are 7 and not 6. */
static inline double rn_round_as_float(double value)
{
    return fabs(value) < RN_FLOAT_RESOLVES_HALVES ? (float)value : value;
}

/* `size` times the float32 that is nearest to up / down, rounded as above and then down. */
rn_dim rn_dim_scale_in_float(rn_dims *dims, rn_dim size, int64_t up, int64_t down);

#endif
