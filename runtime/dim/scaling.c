/* Sizes that are scaled in float32, as a fraction plus the little that rounding adds. */
#include "runtime/dim/scaling.h"

#include "runtime/base/integer.h"
#include "runtime/dim/poly.h"

/* An atom has two operands, so its second holds both parts of the fraction. */
static const int64_t fraction_base = RN_LARGEST_SCALE_DENOMINATOR + 1;

rn_dim rn_dim_rounding(rn_dims *dims, rn_dim size, rn_dim fraction)
{
    if (!rn_dim_is_int(size)) {
        return rn_dims_operation(dims, RN_ATOM_ROUNDING, size, fraction);
    }
    if (size.constant < 0 || size.constant > RN_LAST_DRIFTING_SIZE) {
        return rn_dim_int(0);
    }

    int64_t up = fraction.constant / fraction_base;
    int64_t down = fraction.constant % fraction_base;
    double scale = (float)((double)up / (double)down);
    double rounded = floor(rn_round_as_float(scale * (double)size.constant));
    return rn_dim_int((int64_t)rounded - size.constant / down * up -
                      size.constant % down * up / down);
}

/* Up to the last drifting size, the float32 is off by no more than half the scale. */
int64_t rn_dim_most_rounding(rn_dim fraction)
{
    return fraction.constant / fraction_base / (fraction.constant % fraction_base) / 2 + 2;
}

rn_dim rn_dim_scale_in_float(rn_dims *dims, rn_dim size, int64_t up, int64_t down)
{
    rn_dim exact = rn_dim_floor_div(dims, rn_dim_affine(dims, size, up, 0), rn_dim_int(down));
    return rn_dim_add(dims, exact,
                      rn_dim_rounding(dims, size, rn_dim_int(up * fraction_base + down)));
}
