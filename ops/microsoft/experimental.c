/* Experiments of ONNX's first releases, which left the standard but which ONNX Runtime still runs.
 */
#include "ops/elementwise/params.h"
#include "ops/shared/expand.h"

enum {
    IMAGE_RANK = 4
};

static rn_value *emit_number(rn_rewrite *rewrite, float number)
{
    return rn_rewrite_scalar(rewrite, rewrite->root->inputs[0]->fact.dtype, number);
}

static rn_value *emit_scaled(rn_rewrite *rewrite, rn_value *value, float factor)
{
    return RN_EMIT(rewrite, mul, NULL, value, emit_number(rewrite, factor));
}

static const rn_attr_spec affine_attrs[] = {
    RN_ATTR_FLOAT(rn_activation_params, alpha, 1.0f),
    RN_ATTR_FLOAT(rn_activation_params, beta, 0.0f),
    {0},
};

static rn_value *expand_affine(rn_rewrite *rewrite)
{
    const rn_activation_params *params = rewrite->root->params;
    rn_value *scaled = emit_scaled(rewrite, rewrite->root->inputs[0], params->alpha);
    return rn_emit_add(rewrite, scaled, emit_number(rewrite, params->beta));
}

const rn_op rn_op_affine = {
    .id = RN_ID(affine),
    .name = "Affine",
    RN_OP_INPUTS({RN_FLOATS, 0}),
    RN_OP_PARAMS(rn_activation_params, affine_attrs),
    .expand = expand_affine,
};

static const rn_attr_spec stretched_attrs[] = {
    {RN_ATTR_FIELD(rn_activation_params, alpha, RN_FIELD_FLOAT, RN_ATTR_KIND_FLOATS),
     .is_required = true},
    {RN_ATTR_FIELD(rn_activation_params, beta, RN_FIELD_FLOAT, RN_ATTR_KIND_FLOATS),
     .is_required = true},
    {0},
};

/* alpha f(beta x), where f is the twin. */
static rn_value *expand_stretched(rn_rewrite *rewrite)
{
    const rn_activation_params *params = rewrite->root->params;
    rn_value *inner = emit_scaled(rewrite, rewrite->root->inputs[0], params->beta);
    rn_value *outer = rn_rewrite_emit(rewrite, rn_twin_of(rewrite), NULL, &inner, 1);
    return emit_scaled(rewrite, outer, params->alpha);
}

const rn_op rn_op_parametric_softplus = {
    .id = RN_ID(parametric_softplus),
    .name = "ParametricSoftplus",
    RN_TWIN(softplus),
    RN_OP_INPUTS({RN_FLOATS, 0}),
    RN_OP_PARAMS(rn_activation_params, stretched_attrs),
    .expand = expand_stretched,
};

const rn_op rn_op_scaled_tanh = {
    .id = RN_ID(scaled_tanh),
    .name = "ScaledTanh",
    RN_TWIN(tanh),
    RN_OP_INPUTS({RN_FLOATS, 0}),
    RN_OP_PARAMS(rn_activation_params, stretched_attrs),
    .expand = expand_stretched,
};

typedef struct {
    float scale;
    const rn_attr *bias; /* ImageScaler only: one for each channel */
} scale_params;

static rn_value *expand_scaler(rn_rewrite *rewrite)
{
    const scale_params *params = rewrite->root->params;
    const rn_fact *image = &rewrite->root->inputs[0]->fact;
    rn_value *scaled = emit_scaled(rewrite, rewrite->root->inputs[0], params->scale);

    size_t count = rn_attr_count(params->bias);
    if (count == 0) {
        return scaled;
    }
    RN_EXPAND_REQUIRE(
        rewrite,
        image->rank == IMAGE_RANK &&
            rn_dim_equal(rewrite->dims, image->shape[1], rn_dim_int((int64_t)count)) != RN_NO,
        RN_INVALID_MODEL, "the input must be [batch, %zu, height, width], as the bias has it",
        count);

    void *data = NULL;
    rn_value *bias =
        rn_rewrite_constant(rewrite, image->dtype, (int64_t[]){(int64_t)count, 1, 1}, 3, &data);
    if (bias != NULL) {
        rn_convert(data, image->dtype, params->bias->floats, RN_F32, count);
    }
    return rn_emit_add(rewrite, scaled, bias);
}

static const rn_attr_spec scale_attrs[] = {
    RN_ATTR_FLOAT(scale_params, scale, 1.0f),
    {0},
};

const rn_op rn_op_scale = {
    .id = RN_ID(scale),
    .name = "Scale",
    RN_OP_INPUTS({RN_FLOATS, 0}),
    RN_OP_PARAMS(scale_params, scale_attrs),
    .expand = expand_scaler,
};

static const rn_attr_spec image_scaler_attrs[] = {
    RN_ATTR_FLOAT(scale_params, scale, 1.0f),
    RN_ATTR_RAW(scale_params, bias, RN_ATTR_KIND_FLOATS),
    {0},
};

const rn_op rn_op_image_scaler = {
    .id = RN_ID(image_scaler),
    .name = "ImageScaler",
    RN_OP_INPUTS({RN_FLOATS, 0}),
    RN_OP_PARAMS(scale_params, image_scaler_attrs),
    .expand = expand_scaler,
};

enum {
    LEFT,
    TOP,
    RIGHT,
    BOTTOM,
    SIDES,
};

typedef struct {
    rn_int_list border;
    rn_int_list scale; /* a height and a width, instead of the right and the bottom border */
} crop_params;

static const rn_attr_spec crop_attrs[] = {
    RN_ATTR_INT_LIST(crop_params, border),
    RN_ATTR_INT_LIST(crop_params, scale),
    {0},
};

static bool are_sizes(const rn_int_list *list, int count)
{
    bool fits = list->count == count;
    for (int i = 0; fits && i < count; i++) {
        fits = list->at[i] >= 0 && list->at[i] <= INT32_MAX;
    }
    return fits;
}

/* Where the crop ends along the rows, for axis 0, or the columns, as Slice counts. */
static int64_t crop_end(const crop_params *params, int axis)
{
    if (params->scale.count > 0) {
        return params->border.at[TOP - axis] + params->scale.at[axis];
    }
    int64_t dropped = params->border.at[BOTTOM - axis];
    return dropped > 0 ? -dropped : INT64_MAX;
}

static rn_value *expand_crop(rn_rewrite *rewrite)
{
    const crop_params *params = rewrite->root->params;
    rn_value *image = rewrite->root->inputs[0];
    RN_EXPAND_REQUIRE(rewrite,
                      image->fact.rank == IMAGE_RANK && are_sizes(&params->border, SIDES) &&
                          (params->scale.count == 0 || are_sizes(&params->scale, 2)),
                      RN_INVALID_MODEL,
                      "it needs images, a border of four sizes, and a scale of two or none");

    rn_value *starts = RN_EMIT_INTS(rewrite, params->border.at[TOP], params->border.at[LEFT]);
    rn_value *ends = RN_EMIT_INTS(rewrite, crop_end(params, 0), crop_end(params, 1));
    return RN_EMIT(rewrite, slice, NULL, image, starts, ends, RN_EMIT_INTS(rewrite, 2, 3));
}

const rn_op rn_op_crop = {
    .id = RN_ID(crop),
    .name = "Crop",
    RN_OP_INPUTS({RN_FLOATS, 0}),
    RN_OP_PARAMS(crop_params, crop_attrs),
    .expand = expand_crop,
};
