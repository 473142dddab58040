/* Chooses Winograd's method for the convolutions that gain by it. */
#include "ops/rewrites/product.h"

enum {
    WEIGHTS
};

enum {
    /* What a size that is known only at run time is taken to be: long enough to hide the weights.
     */
    USUAL_SIZE = 256
};

static rn_value *choose_form(rn_rewrite *rewrite)
{
    rn_product conv = rn_product_copy(rewrite->root);
    rn_conv_params *params = &conv.params.conv;
    const rn_fact *weights = &rewrite->values[WEIGHTS]->fact;
    const rn_fact *output = &rewrite->root->outputs[0]->fact;

    /* A stream's bits must not depend on where its chunks, and so its tiles, begin. */
    rn_conv_shape shape;
    if (rewrite->machine->is_streaming || weights->dtype != RN_F32 ||
        rn_winograd_is_chosen(&params->winograd) ||
        rn_conv_describe(conv.op, params, weights, &shape) != RN_OK) {
        return NULL;
    }

    int64_t sizes[RN_MAX_WINDOW_RANK];
    for (int axis = 0; axis < shape.taps.rank; axis++) {
        rn_dim size = output->shape[rn_window_first_spatial_axis(&params->window) + axis];
        sizes[axis] = rn_dim_is_int(size) ? size.constant : USUAL_SIZE;
    }

    params->winograd = rn_winograd_choose(&shape, sizes);
    return rn_winograd_is_chosen(&params->winograd) ? rn_product_emit(rewrite, &conv) : NULL;
}

const rn_rule rn_winograd_rules[] = {
    {
        .name = "winograd",
        .pattern = RN_OP(conv, RN_ANY, RN_CONST(WEIGHTS), RN_REST),
        .build = choose_form,
    },
    {0},
};
