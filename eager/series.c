/* Making evenly spaced numbers. */
#include "eager/apply.h"
#include "runnel/compute.h"
#include "runnel/look.h"
#include "runnel/make.h"
#include "runtime/os/float_mode.h"

#include <math.h>

/* Casts a vector that only rises or only falls, after checking that `dtype` holds both its ends. */
static rn_tensor *narrow_series(rn_scope *scope, const rn_tensor *series, rn_dtype dtype)
{
    if (series != NULL && series->shape[0] > 0) {
        rn_scalar(scope, dtype, rn_get(scope, series, RN_INTS(0)));
        rn_scalar(scope, dtype, rn_get(scope, series, RN_INTS(-1)));
    }
    return rn_cast(scope, series, dtype);
}

rn_tensor *rn_range(rn_scope *scope, rn_dtype dtype, double start, double stop, double step)
{
    if (step == 0 || !isfinite(start) || !isfinite(stop) || !isfinite(step)) {
        return RN_SCOPE_REFUSE(scope, "a range needs finite numbers, and a step that is not 0");
    }

    rn_dtype wide = rn_dtype_is_float(dtype) ? RN_F64 : RN_I64;
    rn_tensor *series = RN_APPLY(scope, range, rn_scalar(scope, wide, start),
                                 rn_scalar(scope, wide, stop), rn_scalar(scope, wide, step));
    return narrow_series(scope, series, dtype);
}

static rn_tensor *evenly_spaced(rn_scope *scope, double first, double last, int64_t count)
{
    if (count < 0) {
        return RN_SCOPE_REFUSE(scope, "the count %" PRId64 " is negative", count);
    }

    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    double step = count > 1 ? (last - first) / (double)(count - 1) : 0;
    rn_tensor *steps = rn_range(scope, RN_F64, 0, (double)count, 1);
    rn_tensor *series =
        rn_add(scope, rn_mul(scope, steps, rn_number(scope, step)), rn_number(scope, first));
    rn_float_mode_leave(hosts_mode);

    if (count > 1) {
        rn_set(scope, series, RN_INTS(-1), last);
    }
    return series;
}

static rn_tensor *round_series(rn_scope *scope, const rn_tensor *series, rn_dtype dtype)
{
    return narrow_series(scope, rn_dtype_is_float(dtype) ? series : RN_APPLY(scope, floor, series),
                         dtype);
}

rn_tensor *rn_linspace(rn_scope *scope, rn_dtype dtype, double first, double last, int64_t count)
{
    return round_series(scope, evenly_spaced(scope, first, last, count), dtype);
}

rn_tensor *rn_logspace(rn_scope *scope, rn_dtype dtype, double first, double last, int64_t count,
                       double base)
{
    rn_tensor *exponents = evenly_spaced(scope, first, last, count);
    return round_series(scope, rn_pow(scope, rn_number(scope, base), exponents), dtype);
}
