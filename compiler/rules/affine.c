/* Folds a constant scale and shift of each output channel into a product's weights and bias. */
#include "compiler/rules/emit.h"
#include "compiler/rules/product.h"
#include "ops/norm/params.h"

#include <math.h>

enum {
    PRODUCT,
    CONSTANT,
    GAIN,
    OFFSET,
    MEAN,
    VARIANCE,
};

/* A larger one may be there to round, as in (x + 2^23) - 2^23, and must not cancel with the next.
 */
static const double largest_shift = 1 << 16;

/* x * scale + shift. */
typedef struct {
    double scale;
    double shift;
} affine;

typedef affine affine_fn(const rn_rewrite *rewrite, int64_t channel);

/* The number of output channels, or 0 if nothing can be folded into the product. */
static int64_t foldable_channels(const rn_value *output)
{
    rn_product product = rn_product_copy(output->producer);
    const rn_value *bias = product.inputs[RN_PRODUCT_BIAS];

    bool is_linear = rn_product_fused(&product)->activation.kind == RN_ACTIVATION_NONE &&
                     product.inputs[RN_PRODUCT_RESIDUAL] == NULL;
    if (!is_linear || !rn_product_can_fuse(output) ||
        product.inputs[RN_PRODUCT_WEIGHTS]->fact.rank < 2 ||
        (bias != NULL && bias->fact.data == NULL)) {
        return 0;
    }

    rn_dim channels = output->fact.shape[rn_product_channel_axis(output)];
    bool is_short = rn_dim_is_int(channels) && channels.constant <= RN_LONGEST_EMITTED_ROW;
    return is_short ? channels.constant : 0;
}

/* The weights as [group][outer][channel of the group][inner]. */
typedef struct {
    size_t groups;
    size_t outer;
    size_t channels;
    size_t inner;
} weight_layout;

static weight_layout layout_of(const rn_product *product, const rn_tensor *weights)
{
    int axis = product->op == RN_ID(conv) ? 0 : 1;
    if (product->op == RN_ID(matmul)) {
        axis = weights->rank - (product->params.matmul.transpose_right ? 2 : 1);
    }

    size_t groups = product->op == RN_ID(conv_transpose) ? (size_t)product->params.conv.group : 1;
    return (weight_layout){
        .groups = groups,
        .outer = rn_tensor_extent(weights, 0, axis) / groups,
        .channels = (size_t)weights->shape[axis],
        .inner = rn_tensor_extent(weights, axis + 1, weights->rank),
    };
}

static void scale_channel(float *weights, weight_layout layout, size_t channel, float scale)
{
    size_t step = layout.channels * layout.inner;
    weights +=
        channel / layout.channels * layout.outer * step + channel % layout.channels * layout.inner;

    for (size_t outer = 0; outer < layout.outer; outer++) {
        for (size_t i = 0; i < layout.inner; i++) {
            weights[outer * step + i] *= scale;
        }
    }
}

/* A narrower product is left alone, since its scaled weights would be rounded a second time. */
static bool scale_weights(rn_rewrite *rewrite, rn_product *product, affine_fn *affine_of)
{
    rn_tensor weights;
    const rn_fact *fact = &product->inputs[RN_PRODUCT_WEIGHTS]->fact;
    if (fact->data == NULL || rn_fact_count(fact) == 0 ||
        product->inputs[RN_PRODUCT_INPUT]->fact.dtype != RN_F32 ||
        rn_fact_to_tensor(fact, &weights) != RN_OK) {
        return false;
    }

    void *data = NULL;
    rn_value *scaled = rn_rewrite_constant(rewrite, RN_F32, weights.shape, weights.rank, &data);
    if (scaled == NULL) {
        return false;
    }
    rn_convert(data, RN_F32, weights.data, weights.dtype, rn_tensor_count(&weights));

    weight_layout layout = layout_of(product, &weights);
    for (size_t channel = 0; channel < layout.groups * layout.channels; channel++) {
        scale_channel(data, layout, channel, (float)affine_of(rewrite, (int64_t)channel).scale);
    }
    product->inputs[RN_PRODUCT_WEIGHTS] = scaled;
    return true;
}

static void transform_bias(rn_rewrite *rewrite, rn_product *product, int64_t channels,
                           affine_fn *affine_of)
{
    const rn_value *old = product->inputs[RN_PRODUCT_BIAS];
    rn_dtype dtype = rewrite->values[PRODUCT]->fact.dtype;

    void *data = NULL;
    rn_value *bias = rn_rewrite_constant(rewrite, dtype, &channels, 1, &data);
    for (int64_t channel = 0; bias != NULL && channel < channels; channel++) {
        affine map = affine_of(rewrite, channel);
        double value =
            (old != NULL ? rn_fact_real(&old->fact, channel) * map.scale : 0) + map.shift;
        rn_convert((char *)data + (size_t)channel * rn_dtype_size(dtype), dtype, &value, RN_F64, 1);
    }
    product->inputs[RN_PRODUCT_BIAS] = bias;
}

static rn_value *fold(rn_rewrite *rewrite, affine_fn *affine_of)
{
    const rn_value *output = rewrite->values[PRODUCT];
    rn_product product = rn_product_copy(output->producer);
    int64_t channels = foldable_channels(output);

    double first_scale = affine_of(rewrite, 0).scale;
    bool is_uniform = true;
    bool shifts = false;
    for (int64_t channel = 0; channel < channels; channel++) {
        affine map = affine_of(rewrite, channel);

        /* An infinite scale would make NaN of weights that are zero. */
        if (!isfinite((float)map.scale) || fabs(map.shift) > largest_shift) {
            return NULL;
        }
        is_uniform &= map.scale == first_scale;
        shifts |= map.shift != 0;
    }

    bool scales = !is_uniform || first_scale != 1;
    if (scales && is_uniform && product.op == RN_ID(matmul)) {
        rn_matmul_scale_by(&product.params.matmul, first_scale);
    } else if (scales && !scale_weights(rewrite, &product, affine_of)) {
        return NULL;
    }

    if (shifts || product.inputs[RN_PRODUCT_BIAS] != NULL) {
        transform_bias(rewrite, &product, channels, affine_of);
    }
    return rn_product_emit(rewrite, &product);
}

/* Whether the constant varies along the channel axis at most, and leaves the shape as it is. */
static bool is_per_channel(const rn_match *match)
{
    const rn_value *output = match->values[PRODUCT];
    const rn_fact *constant = &match->values[CONSTANT]->fact;
    int64_t channels = foldable_channels(output);
    if (channels == 0 || constant->rank > output->fact.rank) {
        return false;
    }

    int64_t count = rn_fact_count(constant);
    int axis = rn_product_channel_axis(output) - (output->fact.rank - constant->rank);
    return count == 1 ||
           (count == channels && axis >= 0 && rn_dim_is(constant->shape[axis], channels));
}

static affine arithmetic_affine(const rn_rewrite *rewrite, int64_t channel)
{
    const rn_fact *constant = &rewrite->values[CONSTANT]->fact;
    double number = rn_fact_real(constant, rn_fact_count(constant) == 1 ? 0 : channel);
    const rn_op *op = rewrite->root->op;

    if (op->id == RN_ID(add) || op->id == RN_ID(sub)) {
        return (affine){1, op->id == RN_ID(add) ? number : -number};
    }
    return (affine){op->id == RN_ID(mul) ? number : 1 / number, 0};
}

static rn_value *fold_arithmetic(rn_rewrite *rewrite)
{
    return fold(rewrite, arithmetic_affine);
}

static bool normalizes_channels(const rn_match *match)
{
    const rn_batch_norm_params *params = match->root->params;
    const rn_value *output = match->values[PRODUCT];
    int64_t channels = foldable_channels(output);

    bool fits = channels > 0 && rn_product_channel_axis(output) == 1 && !params->training_mode;
    for (int slot = GAIN; slot <= VARIANCE; slot++) {
        fits &= rn_fact_count(&match->values[slot]->fact) == channels;
    }
    return fits;
}

static affine batch_norm_affine(const rn_rewrite *rewrite, int64_t channel)
{
    const rn_batch_norm_params *params = rewrite->root->params;
    rn_value *const *values = rewrite->values;

    double spread = sqrt(rn_fact_real(&values[VARIANCE]->fact, channel) + params->epsilon);
    double scale = rn_fact_real(&values[GAIN]->fact, channel) / spread;
    double centre = rn_fact_real(&values[MEAN]->fact, channel);
    return (affine){scale, rn_fact_real(&values[OFFSET]->fact, channel) - centre * scale};
}

static rn_value *fold_batch_norm(rn_rewrite *rewrite)
{
    return fold(rewrite, batch_norm_affine);
}

RN_NAMED_PATTERN(weighted_product, RN_PRODUCT_AS(PRODUCT, RN_CONST(RN_NO_SLOT)));
RN_NAMED_PATTERN(any_product, RN_PRODUCT_AS(PRODUCT, RN_ANY));

#define FOLDING_RULE(rule_name, first_op, second_op, product)                        \
    {                                                                                \
        .name = (rule_name),                                                         \
        .pattern = RN_EITHER(RN_OP(first_op, &(product), RN_CONST(CONSTANT)),        \
                             RN_OP(second_op, &(product), RN_CONST(CONSTANT))),      \
        .where = is_per_channel, .build = fold_arithmetic, .changes_rounding = true, \
    }

const rn_rule rn_weight_rules[] = {
    FOLDING_RULE("bias-into-weights", add, sub, weighted_product),
    FOLDING_RULE("scale-into-weights", mul, div, weighted_product),
    {
        .name = "batch-norm-into-weights",
        .pattern = RN_OP(batch_normalization, &weighted_product, RN_CONST(GAIN), RN_CONST(OFFSET),
                         RN_CONST(MEAN), RN_CONST(VARIANCE)),
        .where = normalizes_channels,
        .build = fold_batch_norm,
        .changes_rounding = true,
    },
    {0},
};

/* Products of two run-time operands come later, so that attention is still there to be found. */
const rn_rule rn_affine_rules[] = {
    FOLDING_RULE("bias-into-product", add, sub, any_product),
    FOLDING_RULE("scale-into-product", mul, div, any_product),
    {0},
};
