/*
 * Rules that recognize normalizations, a piece at a time. Dividing by the root mean square is
 * RMSNormalization; that of a centred input is LayerNormalization; and either then takes in the
 * scale and the bias that follow it.
 */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/norm/params.h"

#include <string.h>

enum {
    X,
    MEAN,
    CENTRED,
    MEAN_SQUARE,
    EPSILON,
    FACTOR,
    SCALE,
    BIAS,
    NORM,
};

/* tf2onnx writes a mean over all axes after the second as a pool. */
#define MEAN_OF(slot, operand)                               \
    RN_EITHER(RN_OP_AS(slot, reduce_mean, operand, RN_REST), \
              RN_OP_AS(slot, global_average_pool, operand))

#define CENTRED_X RN_OP_AS(CENTRED, sub, RN_VAR(X), MEAN_OF(MEAN, RN_VAR(X)))

#define RAISED_MEAN_SQUARE(square) RN_OP(add, MEAN_OF(MEAN_SQUARE, square), RN_CONST(EPSILON))

#define INVERSE_ROOT(operand)                                                                \
    RN_OP(reciprocal, RN_OP(sqrt, operand)), RN_OP(div, RN_NUMBER(1), RN_OP(sqrt, operand)), \
        RN_OP(pow, operand, RN_NUMBER(-0.5))

RN_NAMED_PATTERN(mean_square, RAISED_MEAN_SQUARE(RN_OP(mul, RN_VAR(X), RN_VAR(X))));
RN_NAMED_PATTERN(variance, RAISED_MEAN_SQUARE(RN_OP(mul, CENTRED_X, RN_VAR(CENTRED))));
RN_NAMED_PATTERN(inverse_root_mean_square, INVERSE_ROOT(&mean_square));
RN_NAMED_PATTERN(inverse_deviation, INVERSE_ROOT(&variance));

/* The axis from which on a mean is taken, when it is over just the last axes and keeps them. */
static int first_axis_of(const rn_value *mean)
{
    const rn_node *node = mean->producer;
    int rank = node->inputs[0]->fact.rank;
    if (rank < 1 || mean->fact.rank != rank) {
        return RN_NO_AXIS;
    }
    if (node->op->id != RN_ID(reduce_mean)) {
        return rank > 2 ? 2 : RN_NO_AXIS;
    }

    const rn_fact *axes = node->inputs[1] != NULL ? &node->inputs[1]->fact : NULL;
    if (axes == NULL || axes->data == NULL) {
        return RN_NO_AXIS;
    }

    unsigned mask = 0;
    int first = rank;
    for (int64_t i = 0; i < rn_fact_count(axes); i++) {
        int axis = rn_axis(rn_fact_int(axes, i), rank);
        mask |= 1U << axis;
        first = RN_MIN(first, axis);
    }
    return mask != 0 && mask == (1U << rank) - (1U << first) ? first : RN_NO_AXIS;
}

/* Whether an operand, if there is one, fits the axes of `data` from `axis` on, and no others. */
static bool lies_along(const rn_value *operand, const rn_fact *data, int axis)
{
    if (operand == NULL) {
        return true;
    }

    const rn_fact *fact = &operand->fact;
    bool fits = fact->rank <= data->rank;
    for (int i = 0; i < fact->rank && fits; i++) {
        int along = data->rank - fact->rank + i;
        fits = rn_dim_is(fact->shape[i], 1) ||
               (along >= axis && rn_dim_same(fact->shape[i], data->shape[along]));
    }
    return fits;
}

/* A row must have a fixed size, to be given a scale. In f64, epsilon would lose digits. */
static bool normalizes_rows(const rn_match *match)
{
    rn_value *const *values = match->values;
    const rn_fact *data = &values[X]->fact;
    int axis = first_axis_of(values[MEAN_SQUARE]);

    bool fits =
        axis != RN_NO_AXIS && (values[MEAN] == NULL || first_axis_of(values[MEAN]) == axis) &&
        rn_dtype_wide(data->dtype) == RN_F32 && rn_fact_count(&values[EPSILON]->fact) == 1 &&
        lies_along(values[SCALE], data, axis) && lies_along(values[BIAS], data, axis);
    size_t length = 1;
    for (int i = axis; fits && i < data->rank; i++) {
        fits = rn_dim_is_int(data->shape[i]);
        length = rn_size_mul(length, (size_t)data->shape[i].constant);
    }
    return fits && length <= RN_LONGEST_EMITTED_ROW;
}

/*
 * A constant of `number` in the shape that `data` has from `axis` on. The kernel takes whole rows.
 */
static rn_value *uniform_like(rn_rewrite *rewrite, const rn_fact *data, int axis, double number)
{
    int64_t shape[RN_MAX_RANK];
    for (int i = axis; i < data->rank; i++) {
        shape[i - axis] = data->shape[i].constant;
    }

    void *elements = NULL;
    rn_value *row = rn_rewrite_constant(rewrite, data->dtype, shape, data->rank - axis, &elements);
    for (int64_t i = 0; row != NULL && i < rn_fact_count(&row->fact); i++) {
        rn_convert((char *)elements + (size_t)i * rn_dtype_size(data->dtype), data->dtype, &number,
                   RN_F64, 1);
    }
    return row;
}

/* Constant folding works out the products and sums that these rules emit. */
static rn_value *make_norm(rn_rewrite *rewrite)
{
    rn_value *const *values = rewrite->values;
    const rn_fact *data = &values[X]->fact;
    int axis = first_axis_of(values[MEAN_SQUARE]);

    rn_layer_norm_params params;
    memset(&params, 0, sizeof params);
    params.axis = axis - data->rank;
    params.epsilon = (float)rn_fact_real(&values[EPSILON]->fact, 0);
    params.stash_type = RN_F32;

    rn_value *scale = uniform_like(rewrite, data, axis, 1);
    if (values[SCALE] != NULL) {
        scale = RN_EMIT(rewrite, mul, NULL, scale, values[SCALE]);
    }
    if (values[MEAN] == NULL) {
        return RN_EMIT(rewrite, rms_normalization, &params, values[X], scale);
    }

    rn_value *norm = RN_EMIT(rewrite, layer_normalization, &params, values[X], scale);
    return RN_EMIT(rewrite, add, NULL, norm, values[BIAS]);
}

static int first_normalized_axis(const rn_node *norm)
{
    const rn_layer_norm_params *params = norm->params;
    return rn_axis(params->axis, norm->inputs[0]->fact.rank);
}

static bool centres_the_same_rows(const rn_match *match)
{
    return first_axis_of(match->values[MEAN]) == first_normalized_axis(match->root);
}

static rn_value *take_in_centring(rn_rewrite *rewrite)
{
    rn_value *const *values = rewrite->values;
    return RN_EMIT(rewrite, layer_normalization, rewrite->root->params, values[X], values[SCALE]);
}

static rn_value *bias_of(const rn_node *norm)
{
    return norm->op->id == RN_ID(layer_normalization) ? norm->inputs[2] : NULL;
}

static bool follows_along_rows(const rn_match *match)
{
    const rn_node *norm = match->values[NORM]->producer;
    const rn_value *bias = bias_of(norm);

    return (bias == NULL || bias->fact.data != NULL) &&
           lies_along(match->values[FACTOR], &match->values[X]->fact, first_normalized_axis(norm));
}

static rn_value *take_in_scale(rn_rewrite *rewrite)
{
    rn_value *const *values = rewrite->values;
    const rn_node *norm = values[NORM]->producer;
    rn_value *bias = bias_of(norm);

    rn_value *inputs[] = {
        values[X],
        RN_EMIT(rewrite, mul, NULL, values[SCALE], values[FACTOR]),
        bias != NULL ? RN_EMIT(rewrite, mul, NULL, bias, values[FACTOR]) : NULL,
    };
    return rn_rewrite_emit(rewrite, norm->op, norm->params, inputs, norm->input_count);
}

static rn_value *take_in_bias(rn_rewrite *rewrite)
{
    rn_value *const *values = rewrite->values;
    const rn_node *norm = values[NORM]->producer;

    /* Zeros in the scale's shape spread a bias that is less than a row. */
    rn_value *bias = bias_of(norm);
    if (bias == NULL) {
        bias = uniform_like(rewrite, &values[SCALE]->fact, 0, 0);
    }
    bias = RN_EMIT(rewrite, add, NULL, bias, values[FACTOR]);
    return RN_EMIT(rewrite, layer_normalization, norm->params, values[X], values[SCALE], bias);
}

#define NORM_OF_X(name) RN_OP_AS(NORM, name, RN_VAR(X), RN_CONST(SCALE), RN_REST)

const rn_rule rn_norm_rules[] = {
    {
        .name = "rms-norm",
        .pattern = RN_EITHER(
            RN_OP(div, RN_VAR(X), RN_OP(sqrt, &mean_square)),
            RN_OP(mul, RN_VAR(X), &inverse_root_mean_square),
            RN_OP(mul, RN_VAR(X), RN_OP(mul, &inverse_root_mean_square, RN_CONST(SCALE)))),
        .where = normalizes_rows,
        .build = make_norm,
        .changes_rounding = true,
    },
    {
        .name = "layer-norm",
        .pattern = RN_OP(rms_normalization, CENTRED_X, RN_VAR(SCALE)),
        .where = centres_the_same_rows,
        .build = take_in_centring,
        .changes_rounding = true,
    },
    {
        /* x factor + (bias - mean factor), as TensorFlow has it. */
        .name = "layer-norm-distributed",
        .pattern = RN_OP(
            add, RN_OP(mul, RN_VAR(X), RN_OP_AS(FACTOR, mul, &inverse_deviation, RN_CONST(SCALE))),
            RN_OP(sub, RN_CONST(BIAS), RN_OP(mul, RN_VAR(MEAN), RN_VAR(FACTOR)))),
        .where = normalizes_rows,
        .build = make_norm,
        .changes_rounding = true,
    },
    {
        .name = "norm-scale",
        .pattern =
            RN_OP(mul, RN_EITHER(NORM_OF_X(layer_normalization), NORM_OF_X(rms_normalization)),
                  RN_CONST(FACTOR)),
        .where = follows_along_rows,
        .build = take_in_scale,
        .changes_rounding = true,
    },
    {
        .name = "norm-bias",
        .pattern = RN_OP(add, NORM_OF_X(layer_normalization), RN_CONST(FACTOR)),
        .where = follows_along_rows,
        .build = take_in_bias,
        .changes_rounding = true,
    },
    {0},
};
