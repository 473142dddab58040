/* The rule that turns BatchNormalization into arithmetic, which chains and takes any layout. */
#include "compiler/rules/rules.h"
#include "ops/norm/params.h"
#include "runtime/tensor/wide.h"

#include <math.h>

/* In f16, the product would be rounded before the sum. */
static bool is_fixed_map(const rn_match *match)
{
    const rn_batch_norm_params *params = match->root->params;
    const rn_fact *data = &match->values[RN_BATCH_NORM_DATA]->fact;
    return params->spatial && !params->training_mode && data->dtype == rn_dtype_wide(data->dtype) &&
           data->rank >= 2 && rn_dim_is_int(data->shape[1]);
}

static rn_value *scale_and_shift(rn_rewrite *rewrite)
{
    const rn_batch_norm_params *params = rewrite->root->params;
    rn_value *const *values = rewrite->values;
    rn_value *data = values[RN_BATCH_NORM_DATA];
    rn_dtype dtype = data->fact.dtype;

    int64_t shape[RN_MAX_RANK] = {rn_fact_count(&values[RN_BATCH_NORM_SCALE]->fact)};
    for (int axis = 1; axis < data->fact.rank - 1; axis++) {
        shape[axis] = 1;
    }

    rn_tensor factors = {.dtype = dtype};
    rn_tensor shifts = {.dtype = dtype};
    rn_value *factor =
        rn_rewrite_constant(rewrite, dtype, shape, data->fact.rank - 1, &factors.data);
    rn_value *shift = rn_rewrite_constant(rewrite, dtype, shape, data->fact.rank - 1, &shifts.data);
    if (shift == NULL) {
        return NULL;
    }

    for (int64_t i = 0; i < shape[0]; i++) {
        double variance = rn_fact_real(&values[RN_BATCH_NORM_VARIANCE]->fact, i);
        double mean = rn_fact_real(&values[RN_BATCH_NORM_MEAN]->fact, i);
        double bias = rn_fact_real(&values[RN_BATCH_NORM_BIAS]->fact, i);
        double scale = rn_fact_real(&values[RN_BATCH_NORM_SCALE]->fact, i);

        scale /= sqrt(variance + params->epsilon);
        rn_wide_set(&factors, (size_t)i, scale);
        rn_wide_set(&shifts, (size_t)i, bias - mean * scale);
    }
    return RN_EMIT(rewrite, add, NULL, RN_EMIT(rewrite, mul, NULL, data, factor), shift);
}

const rn_rule rn_batch_norm_rules[] = {
    {
        .name = "batch-norm-to-arithmetic",
        .pattern = RN_OP(batch_normalization, RN_VAR(RN_BATCH_NORM_DATA),
                         RN_CONST(RN_BATCH_NORM_SCALE), RN_CONST(RN_BATCH_NORM_BIAS),
                         RN_CONST(RN_BATCH_NORM_MEAN), RN_CONST(RN_BATCH_NORM_VARIANCE)),
        .where = is_fixed_map,
        .build = scale_and_shift,
        .changes_rounding = true,
    },
    {0},
};
