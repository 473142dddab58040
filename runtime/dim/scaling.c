/* Sizes that are scaled in float32, as a fraction plus the little that rounding adds. */
#include "runtime/dim/scaling.h"

#include "runtime/base/integer.h"
#include "runtime/dim/poly.h"

rn_dim rn_dim_rounding(rn_dims *dims, rn_dim size, rn_dim fraction)
{
    if (!rn_dim_is_int(size)) {
        return rn_dims_operation(dims, RN_ATOM_ROUNDING, size, fraction);
    }
    if (size.constant < 0 || size.constant > RN_LAST_DRIFTING_SIZE) {
        return rn_dim_int(0);
    }

    int64_t up = fraction.constant / RN_FRACTION_BASE;
    int64_t down = fraction.constant % RN_FRACTION_BASE;
    double scale = (float)((double)up / (double)down);
    double rounded = floor(rn_round_as_float(scale * (double)size.constant));
    return rn_dim_int((int64_t)rounded - size.constant / down * up -
                      size.constant % down * up / down);
}

rn_dim rn_dim_scale_in_float(rn_dims *dims, rn_dim size, int64_t up, int64_t down)
{
    rn_dim exact = rn_dim_floor_div(dims, rn_dim_affine(dims, size, up, 0), rn_dim_int(down));
    return rn_dim_add(dims, exact,
                      rn_dim_rounding(dims, size, rn_dim_int(up * RN_FRACTION_BASE + down)));
}
