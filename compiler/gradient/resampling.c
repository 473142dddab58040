/* The gradient of Resize. */
#include "compiler/gradient/rule.h"
#include "ops/movement/resize.h"

/* The [output, input] weights along the axis that the node lists as `entry`: a resized identity. */
static rn_value *weights_along(rn_backward *back, int axis, int entry)
{
    rn_rewrite *rewrite = back->rewrite;
    rn_value *size = rn_back_sizes(rewrite, back->x, axis, axis + 1);
    rn_value *square = APPLY(expand, NUMBER(0), APPLY(expand, size, RN_EMIT_INTS(rewrite, 2)));
    rn_value *identity = APPLY(eye_like, square);

    rn_resize_params params = *(const rn_resize_params *)back->node->params;
    params.axes = (rn_int_list){.count = 1, .is_given = true, .at = {0}};

    rn_value *scales = back->node->inputs[RN_RESIZE_SCALES];
    if (scales != NULL && rn_fact_count(&scales->fact) != 0) {
        rn_value *scale = APPLY(gather, scales, RN_EMIT_INTS(rewrite, entry));
        return RN_EMIT(rewrite, resize, &params, identity, NULL, scale);
    }
    return RN_EMIT(rewrite, resize, &params, identity, NULL, NULL,
                   rn_back_sizes(rewrite, back->y, axis, axis + 1));
}

static rn_status resolve(const rn_backward *back, rn_resize_axis axes[RN_MAX_RANK])
{
    rn_infer ctx;
    RN_TRY(rn_back_call(back, &ctx));
    return rn_resize_resolve(&ctx, axes);
}

/* Every filter is separable, so each axis is a product with a matrix. */
static rn_value *filter_share(rn_backward *back)
{
    rn_rewrite *rewrite = back->rewrite;
    const rn_int_list *listed = &((const rn_resize_params *)back->node->params)->axes;
    int rank = back->x->fact.rank;

    rn_resize_axis axes[RN_MAX_RANK];
    rewrite->status = resolve(back, axes);

    rn_value *share = back->gradient;
    int count = listed->count > 0 ? listed->count : rank;
    for (int entry = 0; entry < count && rewrite->status == RN_OK; entry++) {
        int axis = listed->count > 0 ? rn_axis(listed->at[entry], rank) : entry;
        if (!rn_resize_keeps(&axes[axis])) {
            share = rn_emit_move_axis(rewrite, share, rank, axis, rank - 1);
            share = APPLY(matmul, share, weights_along(back, axis, entry));
            share = rn_emit_move_axis(rewrite, share, rank, rank - 1, axis);
        }
    }
    return share;
}

static rn_value *resize_share(rn_backward *back)
{
    const rn_resize_params *params = back->node->params;
    if (back->index != 0) {
        return rn_back_refuse(back->rewrite, "for its scales or its roi");
    }
    if (params->coordinate_transformation_mode == RN_RESIZE_TF_CROP_AND_RESIZE ||
        params->keep_aspect_ratio_policy != RN_RESIZE_STRETCH) {
        return rn_back_refuse(back->rewrite, "for it when it crops or keeps the aspect ratio");
    }
    return params->mode == RN_RESIZE_NEAREST ? rn_back_moved_share(back) : filter_share(back);
}

const rn_gradient_rule rn_resampling_gradients[] = {
    RN_GRADIENT(resize, resize_share),
    {0},
};
