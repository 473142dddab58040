/* The gradients of Softmax and of the normalizations. */
#include "compiler/gradient/rule.h"
#include "compiler/rules/emit.h"
#include "ops/norm/params.h"

/* The inputs that all normalizations begin with. */
enum {
    DATA,
    SCALE,
    BIAS,
};

static unsigned softmax_axes(const rn_backward *back)
{
    const rn_softmax_params *params = back->node->params;
    int rank = back->x->fact.rank;
    int axis = rn_axis(params->axis, rank);
    return rn_axes_between(axis, params->flatten ? rank : axis + 1);
}

static rn_value *softmax_share(rn_backward *back)
{
    rn_value *expected = REDUCE(sum, MUL(back->gradient, back->y), softmax_axes(back));
    return MUL(back->y, SUB(back->gradient, expected));
}

static rn_value *log_softmax_share(rn_backward *back)
{
    rn_value *total = REDUCE(sum, back->gradient, softmax_axes(back));
    return SUB(back->gradient, MUL(APPLY(exp, back->y), total));
}

/* y = (x - mean) / deviation * scale + bias, with statistics that are taken from x. */
typedef struct {
    rn_value *x;
    rn_value *gradient; /* in the shape of `x` */
    rn_value *scale;    /* these broadcast to it; the bias may be NULL */
    rn_value *bias;
    unsigned axes;
    float epsilon;
    bool has_mean;
} normalization;

/* Operands may differ in dtype, and squares overflow 16 bits. */
static rn_value *widened(rn_backward *back, rn_value *value)
{
    return rn_emit_rounding_cast(back->rewrite, value, rn_dtype_wide(back->x->fact.dtype));
}

static rn_value *narrowed(rn_backward *back, rn_value *share)
{
    return rn_emit_cast(back->rewrite, share, back->node->inputs[back->index]->fact.dtype);
}

static rn_value *deviation_of(rn_backward *back, rn_value *variance, float epsilon)
{
    rn_dtype wide = rn_dtype_wide(back->x->fact.dtype);
    return APPLY(sqrt, ADD(variance, rn_rewrite_scalar(back->rewrite, wide, epsilon)));
}

static rn_value *centered(rn_backward *back, const normalization *norm, rn_value *value)
{
    return norm->has_mean ? SUB(value, REDUCE(mean, value, norm->axes)) : value;
}

static rn_value *normalization_share(rn_backward *back, const normalization *norm)
{
    rn_value *gradient = widened(back, norm->gradient);
    if (back->index == BIAS) {
        return narrowed(back, rn_back_unbroadcast(back->rewrite, gradient, norm->bias, 0));
    }

    rn_value *offsets = centered(back, norm, widened(back, norm->x));
    rn_value *variance = REDUCE(mean, MUL(offsets, offsets), norm->axes);
    rn_value *deviation = deviation_of(back, variance, norm->epsilon);
    rn_value *normal = DIV(offsets, deviation);
    if (back->index == SCALE) {
        rn_value *shares = MUL(gradient, normal);
        return narrowed(back, rn_back_unbroadcast(back->rewrite, shares, norm->scale, 0));
    }

    /* Moving all elements alike, or stretching them, changes only the statistics. */
    rn_value *scaled = MUL(gradient, widened(back, norm->scale));
    rn_value *stretch = MUL(normal, REDUCE(mean, MUL(scaled, normal), norm->axes));
    return narrowed(back, DIV(SUB(centered(back, norm, scaled), stretch), deviation));
}

static rn_value *layer_norm_share(rn_backward *back)
{
    const rn_node *node = back->node;
    const rn_layer_norm_params *params = node->params;
    int rank = back->x->fact.rank;

    normalization norm = {
        .x = back->x,
        .gradient = back->gradient,
        .scale = node->inputs[SCALE],
        .bias = node->input_count > BIAS ? node->inputs[BIAS] : NULL,
        .axes = rn_axes_between(rn_axis(params->axis, rank), rank),
        .epsilon = params->epsilon,
        .has_mean = node->op->id == RN_ID(layer_normalization),
    };
    return normalization_share(back, &norm);
}

/* It works on [batch, group, channel in the group, position]. */
static rn_value *group_norm_share(rn_backward *back)
{
    rn_rewrite *rewrite = back->rewrite;
    const rn_group_norm_params *params = back->node->params;
    rn_value *const *inputs = back->node->inputs;

    rn_value *one = RN_EMIT_INTS(rewrite, 1);
    rn_value *channels = rn_back_sizes(rewrite, back->x, 1, 2);
    bool has_groups = params->num_groups > 0;
    rn_value *groups = has_groups ? RN_EMIT_INTS(rewrite, params->num_groups) : channels;
    rn_value *members = has_groups ? DIV(channels, groups) : one;

    /* Before opset 21, the scale and the bias have an element for each group. */
    rn_value *scales = has_groups ? DIV(APPLY(shape, inputs[SCALE]), groups) : one;
    rn_value *biases = has_groups ? DIV(APPLY(shape, inputs[BIAS]), groups) : one;

    normalization norm = {
        .x = RESHAPE(back->x, rn_back_sizes(rewrite, back->x, 0, 1), groups, members,
                     rn_back_extent(rewrite, back->x, 2, back->x->fact.rank)),
        .scale = RESHAPE(inputs[SCALE], groups, scales, one),
        .bias = RESHAPE(inputs[BIAS], groups, biases, one),
        .axes = rn_axes_between(2, 4),
        .epsilon = params->epsilon,
        .has_mean = true,
    };
    norm.gradient = rn_back_reshape_like(rewrite, back->gradient, norm.x);
    return normalization_share(back, &norm);
}

/* One of BatchNormalization's operands, in a shape that broadcasts to the data. */
static rn_value *per_channel(rn_backward *back, int index)
{
    static const int64_t ones[RN_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};

    const rn_batch_norm_params *params = back->node->params;
    int rank = back->x->fact.rank;
    int end = params->spatial ? RN_MIN(rank, 2) : rank;
    return RESHAPE(widened(back, back->node->inputs[index]),
                   rn_back_sizes(back->rewrite, back->x, 1, end),
                   rn_emit_ints(back->rewrite, ones, (size_t)(rank - end)));
}

static rn_value *batch_norm_share(rn_backward *back)
{
    rn_rewrite *rewrite = back->rewrite;
    const rn_batch_norm_params *params = back->node->params;
    if (params->training_mode) {
        return rn_back_refuse(rewrite, "for it in training mode");
    }

    rn_value *gradient = widened(back, back->gradient);
    rn_value *scale = per_channel(back, SCALE);
    rn_value *variance = per_channel(back, RN_BATCH_NORM_VARIANCE);
    rn_value *deviation = deviation_of(back, variance, params->epsilon);
    rn_value *slope = DIV(scale, deviation);
    if (back->index == DATA) {
        return narrowed(back, MUL(gradient, slope));
    }

    if (back->index == BIAS || back->index == RN_BATCH_NORM_MEAN) {
        rn_value *sums = rn_back_unbroadcast(rewrite, gradient, scale, 0);
        return narrowed(back, back->index == BIAS ? sums : APPLY(neg, MUL(sums, slope)));
    }

    rn_value *offsets = SUB(widened(back, back->x), per_channel(back, RN_BATCH_NORM_MEAN));
    rn_value *sums = rn_back_unbroadcast(rewrite, MUL(gradient, offsets), scale, 0);
    rn_value *by_scale = DIV(sums, deviation);
    if (back->index == SCALE) {
        return narrowed(back, by_scale);
    }

    rn_value *by_deviation = APPLY(neg, MUL(by_scale, slope));
    return narrowed(back, DIV(by_deviation, ADD(deviation, deviation)));
}

const rn_gradient_rule rn_norm_gradients[] = {
    RN_GRADIENT(batch_normalization, batch_norm_share),
    RN_GRADIENT(group_normalization, group_norm_share),
    RN_GRADIENT(instance_normalization, group_norm_share),
    RN_GRADIENT(layer_normalization, layer_norm_share),
    RN_GRADIENT(log_softmax, log_softmax_share),
    RN_GRADIENT(rms_normalization, layer_norm_share),
    RN_GRADIENT(softmax, softmax_share),
    {0},
};
