/* Fuses into an integer product the scaling and quantizing around it. */
#include "compiler/rules/product.h"
#include "ops/quant/bytes.h"

#include <math.h>

enum {
    PRODUCT,
    FACTOR,
    DEQUANTIZED,
    RESIDUAL,
};

static bool scales_channels(const rn_match *match)
{
    const rn_value *sums = match->values[PRODUCT];
    const rn_fact *factor = &match->values[FACTOR]->fact;
    if (sums->fact.dtype != RN_I32 || factor->dtype != RN_F32 || factor->rank > sums->fact.rank) {
        return false;
    }

    int axis = rn_product_channel_axis(sums);
    int own_axis = axis - (sums->fact.rank - factor->rank);
    int64_t count = rn_fact_count(factor);
    return count == 1 || (own_axis >= 0 && rn_dim_is(factor->shape[own_axis], count) &&
                          rn_dim_is(sums->fact.shape[axis], count));
}

static rn_value *fuse_factor(rn_rewrite *rewrite)
{
    rn_product product = rn_product_copy(rewrite->values[PRODUCT]->producer);
    product.inputs[RN_INTEGER_FACTOR] = rewrite->values[FACTOR];
    return rn_product_emit(rewrite, &product);
}

/* A constant of floats over `divisor`. It is NULL if a quotient is not finite. */
static rn_value *divide_constant(rn_rewrite *rewrite, const rn_value *dividends, float divisor)
{
    int64_t count = rn_fact_count(&dividends->fact);
    void *data = NULL;
    rn_value *result = rn_rewrite_constant(rewrite, RN_F32, &count, 1, &data);

    float *quotients = data;
    for (int64_t i = 0; result != NULL && i < count; i++) {
        quotients[i] = (float)rn_fact_real(&dividends->fact, i) / divisor;
        result = isfinite(quotients[i]) ? result : NULL;
    }
    return result;
}

/* Makes the product count in the output's steps, where it can. That spares each one a division. */
static void fold_output_scale(rn_rewrite *rewrite, rn_product *product)
{
    rn_quantization *output = &product->params.integer.quantization.output;
    rn_activation *activation = &rn_product_fused(product)->activation;
    rn_value *factors = product->inputs[RN_INTEGER_FACTOR];
    rn_value *bias = product->inputs[RN_PRODUCT_BIAS];

    bool scales_along = activation->kind == RN_ACTIVATION_NONE ||
                        activation->kind == RN_ACTIVATION_RELU ||
                        activation->kind == RN_ACTIVATION_CLIP;
    if (!scales_along || output->scale < 0 || product->inputs[RN_PRODUCT_RESIDUAL] != NULL ||
        factors->fact.data == NULL || (bias != NULL && bias->fact.data == NULL)) {
        return;
    }

    factors = divide_constant(rewrite, factors, output->scale);
    rn_value *steps = bias != NULL ? divide_constant(rewrite, bias, output->scale) : NULL;
    if (factors != NULL && (bias == NULL || steps != NULL)) {
        product->inputs[RN_INTEGER_FACTOR] = factors;
        product->inputs[RN_PRODUCT_BIAS] = steps;
        activation->alpha /= output->scale;
        activation->beta /= output->scale;
        output->scale = 1;
    }
}

static rn_value *fuse_quantize(rn_rewrite *rewrite)
{
    const rn_value *reals = rewrite->values[PRODUCT];
    rn_product product = rn_product_copy(reals->producer);
    product.params.integer.quantization.output = *(const rn_quantization *)rewrite->root->params;

    if (rn_note_find(reals->notes, &rn_note_keep_exact) == NULL) {
        fold_output_scale(rewrite, &product);
    }
    return rn_product_emit(rewrite, &product);
}

/* The product's bytes are never stored: it rounds as if they were, and goes on to add. */
static rn_value *fuse_rounded_sum(rn_rewrite *rewrite)
{
    const rn_value *bytes = rewrite->values[PRODUCT];
    const rn_quantization *restored = rewrite->values[DEQUANTIZED]->producer->params;
    rn_product product = rn_product_copy(bytes->producer);
    rn_epilogue_quantization *quantization = &product.params.integer.quantization;

    if (product.inputs[RN_PRODUCT_RESIDUAL] != NULL ||
        rn_product_fused(&product)->activation.kind != RN_ACTIVATION_NONE ||
        restored->zero_point != quantization->output.zero_point ||
        rewrite->values[RESIDUAL] == rewrite->values[DEQUANTIZED] ||
        !rn_fact_same_shape(&rewrite->values[RESIDUAL]->fact, &bytes->fact)) {
        return NULL;
    }

    *quantization = (rn_epilogue_quantization){.rounding = quantization->output,
                                               .rounded_scale = restored->scale};
    product.inputs[RN_PRODUCT_RESIDUAL] = rewrite->values[RESIDUAL];
    return rn_product_emit(rewrite, &product);
}

static rn_value *read_residual_as_bytes(rn_rewrite *rewrite)
{
    rn_product product = rn_product_copy(rewrite->root);
    const rn_value *residual = product.inputs[RN_PRODUCT_RESIDUAL];
    if (residual == NULL || residual->producer == NULL ||
        residual->producer->op->id != RN_ID(dequantize)) {
        return NULL;
    }

    product.params.integer.quantization.residual =
        *(const rn_quantization *)residual->producer->params;
    product.inputs[RN_PRODUCT_RESIDUAL] = residual->producer->inputs[0];
    return rn_product_emit(rewrite, &product);
}

RN_NAMED_PATTERN(integer_product, RN_OP_AS(PRODUCT, integer_conv, RN_REST),
                 RN_OP_AS(PRODUCT, integer_matmul, RN_REST));

const rn_rule rn_integer_factor_rules[] = {
    {
        .name = "factor-into-integer-product",
        .pattern = RN_OP(mul, RN_OP(cast, &integer_product), RN_VAR(FACTOR)),
        .where = scales_channels,
        .build = fuse_factor,
    },
    {0},
};

const rn_rule rn_integer_epilogue_rules[] = {
    {
        .name = "quantize-into-product",
        .pattern = RN_OP(quantize, &integer_product),
        .build = fuse_quantize,
    },
    {
        .name = "rounded-sum-into-product",
        .pattern =
            RN_OP(add, RN_OP_AS(DEQUANTIZED, dequantize, &integer_product), RN_VAR(RESIDUAL)),
        .build = fuse_rounded_sum,
    },
    {
        .name = "residual-as-bytes",
        .pattern = &integer_product,
        .build = read_residual_as_bytes,
    },
    {0},
};
