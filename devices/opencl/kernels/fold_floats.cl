/* How fold.cl folds floats. Every kind but OCL_FOLD_LARGEST_NUMBER passes NaN on. */

typedef float element;

/* A product is value 2^place, so that no part of it overflows ahead of the whole. */
typedef struct {
    float value;
    float weight; /* a sum of exponentials is weight e^value */
    int place;    /* of an extreme, or OCL_OUTSIDE before there is one */
    float rest;   /* what rounding has dropped from a product's value */
} state;

/* Past this, no further factors can bring a product back. */
#define LARGEST_EXPONENT (1 << 29)

state fold_nothing(ocl_fold job)
{
    const float starts[] = {0.0f, 0.0f, 0.0f, 1.0f, -INFINITY, INFINITY, -INFINITY, -INFINITY};
    const state none = {starts[job.kind], 0.0f, job.kind == OCL_FOLD_PRODUCT ? 0 : OCL_OUTSIDE,
                        0.0f};
    return none;
}

state fold_one(ocl_fold job, float x, int place)
{
    state one = {x, 1.0f, place, 0.0f};
    if (job.kind == OCL_FOLD_SUM_ABS) {
        one.value = fabs(x);
    } else if (job.kind == OCL_FOLD_SUM_SQUARES) {
        one.value = x * x;
    } else if (job.kind == OCL_FOLD_PRODUCT) {
        one.value = frexp(x, &one.place);
    }
    return one;
}

/* A NaN is more extreme than any number. */
bool is_beyond(ocl_fold job, float x, float y)
{
    return (isnan(x) && !isnan(y)) || (job.kind == OCL_FOLD_MAX ? x > y : x < y);
}

state multiply(state left, state right)
{
    const float rounded = left.value * right.value;
    const float rest =
        fma(left.value, right.value, -rounded) + left.value * right.rest + left.rest * right.value;
    const bool has_rest = isnormal(rounded);
    const float product = has_rest ? rounded + rest : rounded;

    int exponent = 0;
    left.value = frexp(product, &exponent);
    left.rest = has_rest ? ldexp(rest - (product - rounded), -exponent) : 0.0f;
    left.place = clamp(left.place + right.place + exponent, -LARGEST_EXPONENT, LARGEST_EXPONENT);
    return left;
}

state add_exponentials(state left, state right)
{
    const float peak = isnan(left.value) || left.value > right.value ? left.value : right.value;
    left.weight = left.weight * (left.value == peak ? 1.0f : exp(left.value - peak)) +
                  right.weight * (right.value == peak ? 1.0f : exp(right.value - peak));
    left.value = peak;
    return left;
}

/* For the kinds that are no extreme with a place. */
state combine(ocl_fold job, state left, state right)
{
    if (job.kind == OCL_FOLD_PRODUCT) {
        return multiply(left, right);
    }
    if (job.kind == OCL_FOLD_LOG_SUM_EXP) {
        return add_exponentials(left, right);
    }

    const bool is_sum = job.kind != OCL_FOLD_LARGEST_NUMBER;
    left.value = is_sum ? left.value + right.value : fmax(left.value, right.value);
    return left;
}

float result_of(ocl_fold job, state folded)
{
    if (job.kind == OCL_FOLD_PRODUCT) {
        /* Drivers differ on exponents far beyond those that make 0 or infinity. */
        return ldexp(folded.value, clamp(folded.place, -2 * FLT_MAX_EXP, 2 * FLT_MAX_EXP));
    }
    if (job.kind == OCL_FOLD_LOG_SUM_EXP) {
        return folded.value + log(folded.weight);
    }

    switch (job.finish) {
    case OCL_FINISH_MEAN:
        return folded.value / job.whole_length;
    case OCL_FINISH_SQRT:
        return sqrt(folded.value);
    case OCL_FINISH_LOG:
        return log(folded.value);
    default:
        return folded.value;
    }
}
