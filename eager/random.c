/* Tensors of random numbers. */
#include "runnel/random.h"

#include "eager/operands.h"
#include "runnel/compute.h"
#include "runnel/make.h"
#include "runtime/os/float_mode.h"

#include <math.h>

static rn_tensor *sample(rn_scope *scope, rn_generator *generator, const char *distribution,
                         rn_dtype dtype, rn_ints shape, double first, double second)
{
    const double parameters[] = {first, second};
    rn_generator *usual = scope->machine.draws;
    scope->machine.draws = generator != NULL ? generator : usual;

    rn_tensor *result =
        RN_APPLY_WITH(scope, sample,
                      RN_ATTRIBUTES(rn_string_attribute("distribution", distribution),
                                    rn_int_attribute("dtype", dtype)),
                      rn_list_operand(scope, shape, "the shape"),
                      rn_borrow(scope, RN_F64, RN_INTS(2), parameters));

    scope->machine.draws = usual;
    return result;
}

rn_tensor *rn_uniform(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                      double low, double high)
{
    return sample(scope, generator, "uniform", dtype, shape, low, high);
}

rn_tensor *rn_standard_uniform(rn_scope *scope, rn_generator *generator, rn_dtype dtype,
                               rn_ints shape)
{
    return rn_uniform(scope, generator, dtype, shape, 0, 1);
}

rn_tensor *rn_normal(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                     double mean, double deviation)
{
    return sample(scope, generator, "normal", dtype, shape, mean, deviation);
}

rn_tensor *rn_standard_normal(rn_scope *scope, rn_generator *generator, rn_dtype dtype,
                              rn_ints shape)
{
    return rn_normal(scope, generator, dtype, shape, 0, 1);
}

rn_tensor *rn_log_normal(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                         double mean, double deviation)
{
    return sample(scope, generator, "log-normal", dtype, shape, mean, deviation);
}

rn_tensor *rn_exponential(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                          double scale)
{
    return sample(scope, generator, "exponential", dtype, shape, scale, 0);
}

rn_tensor *rn_gamma(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                    double concentration, double scale)
{
    return sample(scope, generator, "gamma", dtype, shape, concentration, scale);
}

rn_tensor *rn_bernoulli(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                        double probability)
{
    return sample(scope, generator, "Bernoulli", dtype, shape, probability, 0);
}

/* The order of independent keys, whose 53 bits make a tie too rare to show. */
rn_tensor *rn_random_permutation(rn_scope *scope, rn_generator *generator, int64_t count)
{
    if (count < 0) {
        return RN_SCOPE_REFUSE(scope, "the count %" PRId64 " is negative", count);
    }

    rn_tensor *keys = rn_standard_uniform(scope, generator, RN_F64, RN_INTS(count));
    rn_tensor *order = NULL;
    rn_top_k(scope, keys, count, 0, false, &order);
    return order;
}

static double glorot_variance(rn_scope *scope, int64_t fan_in, int64_t fan_out)
{
    bool ok = RN_SCOPE_REQUIRE(scope, fan_in >= 0 && fan_out >= 0 && (fan_in > 0 || fan_out > 0),
                               "the fan-in and the fan-out cannot be negative, nor both be 0");
    return ok ? 2 / ((double)fan_in + (double)fan_out) : 0;
}

rn_tensor *rn_glorot_normal(rn_scope *scope, rn_generator *generator, rn_dtype dtype, rn_ints shape,
                            int64_t fan_in, int64_t fan_out)
{
    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    double deviation = sqrt(glorot_variance(scope, fan_in, fan_out));
    rn_tensor *result = rn_normal(scope, generator, dtype, shape, 0, deviation);
    rn_float_mode_leave(hosts_mode);
    return result;
}

rn_tensor *rn_glorot_uniform(rn_scope *scope, rn_generator *generator, rn_dtype dtype,
                             rn_ints shape, int64_t fan_in, int64_t fan_out)
{
    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);

    /* From -limit to limit, the variance is a third of the limit's square. */
    double limit = sqrt(3 * glorot_variance(scope, fan_in, fan_out));
    rn_tensor *result = rn_uniform(scope, generator, dtype, shape, -limit, limit);
    rn_float_mode_leave(hosts_mode);
    return result;
}
