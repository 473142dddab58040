/*
 * A pointwise convolution mixes only channels, and an average or a Resize mixes only positions, so
 * either may come first. These rules put the convolution where the positions are fewest, and let
 * it read the pieces of a Concat where they lie.
 */
#include "compiler/rules/emit.h"
#include "compiler/rules/product.h"
#include "ops/conv/pool.h"
#include "ops/movement/concat.h"
#include "ops/movement/resize.h"

enum {
    INNER,
    SOURCE,
};

enum {
    CHANNEL_AXIS = 1,
    FIRST_SPATIAL_AXIS = 2,
    MOST_PIECES = 16,

    /* In multiply-adds: making an element of a Resize, and a further pass over one. */
    RESIZE_COST = 16,
    PASS_COST = 8,
};

/* These rules run before anything is fused, and before the layout changes. */
static bool can_move(const rn_node *conv)
{
    return conv->outputs[0]->fact.dtype == RN_F32 && rn_conv_is_pointwise(conv);
}

static rn_value *convolve(rn_rewrite *rewrite, const rn_node *conv, rn_value *input)
{
    rn_product product = rn_product_copy(conv);
    product.inputs[RN_PRODUCT_INPUT] = input;
    return rn_product_emit(rewrite, &product);
}

/* An average that counts padding would shrink the bias. */
static bool averages_to_fewer(const rn_match *match)
{
    const rn_pool_params *params = match->root->params;
    const rn_window *window = &params->window;
    bool has_padding =
        window->auto_pad > RN_AUTO_PAD_VALID || !rn_list_holds_only(&window->pads, 0);

    return can_move(match->values[INNER]->producer) &&
           (match->root->op->id == RN_ID(global_average_pool) ||
            (!rn_list_holds_only(&window->strides, 1) &&
             !(params->count_include_pad && has_padding)));
}

static rn_value *average_first(rn_rewrite *rewrite)
{
    const rn_node *pool = rewrite->root;
    rn_value *averages =
        rn_rewrite_emit(rewrite, pool->op, pool->params, &rewrite->values[SOURCE], 1);
    return convolve(rewrite, rewrite->values[INNER]->producer, averages);
}

static bool has_scales(const rn_node *resize)
{
    const rn_value *scales = resize->inputs[RN_RESIZE_SCALES];
    return scales != NULL && rn_fact_count(&scales->fact) != 0;
}

static double growth_by_scales(const rn_node *resize)
{
    const rn_int_list *axes = &((const rn_resize_params *)resize->params)->axes;
    const rn_fact *scales = &resize->inputs[RN_RESIZE_SCALES]->fact;
    double growth = scales->data != NULL;

    for (int i = 0; growth > 0 && i < rn_fact_count(scales); i++) {
        int axis = axes->count > 0 ? rn_axis(axes->at[i], resize->inputs[0]->fact.rank) : i;
        double scale = rn_fact_real(scales, i);
        growth *= axis >= FIRST_SPATIAL_AXIS || scale == 1 ? scale : 0;
    }
    return growth;
}

static double growth_by_sizes(rn_dims *dims, const rn_node *resize)
{
    const rn_resize_params *params = resize->params;
    const rn_fact *input = &resize->inputs[0]->fact;
    const rn_fact *output = &resize->outputs[0]->fact;
    double growth = params->keep_aspect_ratio_policy == RN_RESIZE_STRETCH;

    for (int axis = 0; axis < input->rank; axis++) {
        double scale = rn_resize_ratio(dims, output->shape[axis], input->shape[axis]);
        growth *= axis >= FIRST_SPATIAL_AXIS || scale == 1 ? scale : 0;
    }
    return growth;
}

/* How many times more positions a Resize leaves. 0 if that is unknown, or is not all that it does.
 */
static double growth_of(rn_dims *dims, const rn_node *resize)
{
    const rn_resize_params *params = resize->params;
    if (params->coordinate_transformation_mode == RN_RESIZE_TF_CROP_AND_RESIZE) {
        return 0;
    }
    return has_scales(resize) ? growth_by_scales(resize) : growth_by_sizes(dims, resize);
}

/* Whether the root, a convolution, would do better to read what `value` is resized from. */
static bool is_worth_resizing_later(const rn_rewrite *rewrite, const rn_value *value)
{
    const rn_node *resize = value->producer;
    if (resize == NULL || resize->op->id != RN_ID(resize) || value->use_count > 1 ||
        !rn_dim_is_int(value->fact.shape[CHANNEL_AXIS])) {
        return false;
    }

    double growth = growth_of(rewrite->dims, resize);
    double inputs = (double)value->fact.shape[CHANNEL_AXIS].constant;
    double outputs = (double)rewrite->root->outputs[0]->fact.shape[CHANNEL_AXIS].constant;
    return growth > 1 && inputs * (outputs * (1 - 1 / growth) + RESIZE_COST) >
                             outputs * (RESIZE_COST + PASS_COST);
}

/* Sizes may name the channels, whose number changes, so they are given anew. */
static rn_value *resize_like(rn_rewrite *rewrite, const rn_node *resize, rn_value *input)
{
    rn_resize_params params = *(const rn_resize_params *)resize->params;
    if (has_scales(resize)) {
        return RN_EMIT(rewrite, resize, &params, input, NULL, resize->inputs[RN_RESIZE_SCALES]);
    }

    const rn_fact *output = &resize->outputs[0]->fact;
    params.axes = (rn_int_list){.count = output->rank - FIRST_SPATIAL_AXIS, .is_given = true};
    for (int i = 0; i < params.axes.count; i++) {
        params.axes.at[i] = FIRST_SPATIAL_AXIS + i;
    }
    return RN_EMIT(rewrite, resize, &params, input, NULL, NULL,
                   rn_rewrite_dims(rewrite, output->shape + FIRST_SPATIAL_AXIS, params.axes.count));
}

static bool is_movable_and_dense(const rn_match *match)
{
    return can_move(match->root) && ((const rn_conv_params *)match->root->params)->group == 1;
}

static rn_value *resize_afterwards(rn_rewrite *rewrite)
{
    const rn_node *resize = rewrite->values[INNER]->producer;
    if (!is_worth_resizing_later(rewrite, rewrite->values[INNER])) {
        return NULL;
    }
    return resize_like(rewrite, resize, convolve(rewrite, rewrite->root, resize->inputs[0]));
}

/* The pieces of a Concat of channels, each with the weights that read it. */
typedef struct {
    rn_value *inputs[MOST_PIECES];
    rn_value *weights[MOST_PIECES];
    int count;
} piece_list;

static void sort_pieces(rn_rewrite *rewrite, piece_list *resized, piece_list *others)
{
    const rn_node *concat = rewrite->values[INNER]->producer;
    rn_dim start = rn_dim_int(0);

    for (int i = 0; i < concat->input_count; i++) {
        rn_value *piece = concat->inputs[i];
        rn_dim end = rn_dim_add(rewrite->dims, start, piece->fact.shape[CHANNEL_AXIS]);

        piece_list *list = is_worth_resizing_later(rewrite, piece) ? resized : others;
        list->inputs[list->count] = piece;
        list->weights[list->count++] = rn_emit_slice(
            rewrite, rewrite->root->inputs[RN_PRODUCT_WEIGHTS], CHANNEL_AXIS, start, end, 1);
        start = end;
    }
}

static bool can_split(const rn_value *joined)
{
    const rn_node *concat = joined->producer;
    const rn_fact *whole = &joined->fact;
    bool fits =
        concat->input_count <= MOST_PIECES &&
        rn_axis(((const rn_concat_params *)concat->params)->axis, whole->rank) == CHANNEL_AXIS;

    /* An Add would broadcast sizes that the Concat must refuse. */
    for (int i = 0; fits && i < concat->input_count; i++) {
        const rn_fact *piece = &concat->inputs[i]->fact;
        fits = piece->rank == whole->rank && rn_dim_is_int(piece->shape[CHANNEL_AXIS]);
        for (int axis = 0; fits && axis < whole->rank; axis++) {
            fits = axis == CHANNEL_AXIS || rn_dim_same(piece->shape[axis], whole->shape[axis]);
        }
    }
    return fits;
}

static bool has_piece_to_resize_later(const rn_rewrite *rewrite)
{
    const rn_node *concat = rewrite->values[INNER]->producer;
    bool is_found = false;
    for (int i = 0; !is_found && i < concat->input_count; i++) {
        is_found = is_worth_resizing_later(rewrite, concat->inputs[i]);
    }
    return is_found;
}

/* The convolution of a Concat is the sum of those of its pieces. */
static rn_value *split_by_pieces(rn_rewrite *rewrite)
{
    if (!can_split(rewrite->values[INNER]) || !has_piece_to_resize_later(rewrite)) {
        return NULL;
    }

    piece_list resized = {0};
    piece_list others = {0};
    sort_pieces(rewrite, &resized, &others);

    const void *params = rewrite->root->params;
    rn_value *bias = rewrite->root->inputs[RN_PRODUCT_BIAS];
    rn_value *sum = NULL;
    for (int i = 0; i < resized.count; i++) {
        const rn_node *resize = resized.inputs[i]->producer;
        rn_value *small = RN_EMIT(rewrite, conv, params, resize->inputs[0], resized.weights[i],
                                  i == 0 ? bias : NULL);
        rn_value *large = resize_like(rewrite, resize, small);
        sum = i == 0 ? large : RN_EMIT(rewrite, add, NULL, sum, large);
    }
    if (others.count == 0) {
        return sum;
    }

    const rn_concat_params channels = {.axis = CHANNEL_AXIS};
    rn_value *input = RN_EMIT_LIST(rewrite, concat, &channels, others.inputs, others.count);
    rn_value *weights = RN_EMIT_LIST(rewrite, concat, &channels, others.weights, others.count);
    return RN_EMIT(rewrite, add, NULL, RN_EMIT(rewrite, conv, params, input, weights), sum);
}

/* Each further piece passes over the output again, which must cost less than the Concat's copy. */
static bool narrows_pieces(const rn_match *match)
{
    const rn_value *joined = match->values[INNER];
    if (!is_movable_and_dense(match) || !can_split(joined)) {
        return false;
    }

    int64_t outputs = match->root->outputs[0]->fact.shape[CHANNEL_AXIS].constant;
    return 2 * outputs * joined->producer->input_count <= joined->fact.shape[CHANNEL_AXIS].constant;
}

static rn_value *sum_over_pieces(rn_rewrite *rewrite)
{
    const rn_node *conv = rewrite->root;
    const rn_node *concat = rewrite->values[INNER]->producer;
    rn_value *sum = NULL;
    rn_dim start = rn_dim_int(0);

    for (int i = 0; i < concat->input_count; i++) {
        rn_dim end = rn_dim_add(rewrite->dims, start, concat->inputs[i]->fact.shape[CHANNEL_AXIS]);
        rn_value *weights =
            rn_emit_slice(rewrite, conv->inputs[RN_PRODUCT_WEIGHTS], CHANNEL_AXIS, start, end, 1);
        rn_value *term = RN_EMIT(rewrite, conv, conv->params, concat->inputs[i], weights,
                                 i == 0 ? conv->inputs[RN_PRODUCT_BIAS] : NULL);
        sum = i == 0 ? term : RN_EMIT(rewrite, add, NULL, term, sum);
        start = end;
    }
    return sum;
}

RN_NAMED_PATTERN(inner_conv, RN_OP_AS(INNER, conv, RN_VAR(SOURCE), RN_REST));

const rn_rule rn_pointwise_pool_rules[] = {
    {
        .name = "average-before-pointwise",
        .pattern =
            RN_EITHER(RN_OP(average_pool, &inner_conv), RN_OP(global_average_pool, &inner_conv)),
        .where = averages_to_fewer,
        .build = average_first,
        .changes_rounding = true,
        .cannot_stream = true,
    },
    {0},
};

const rn_rule rn_pointwise_resize_rules[] = {
    {
        .name = "pointwise-before-resize",
        .pattern = RN_OP(conv, RN_OP_AS(INNER, resize, RN_REST), RN_REST),
        .where = is_movable_and_dense,
        .build = resize_afterwards,
        .changes_rounding = true,
        .cannot_stream = true,
    },
    {
        .name = "pointwise-before-resized-pieces",
        .pattern = RN_OP(conv, RN_OP_AS(INNER, concat, RN_REST), RN_CONST(RN_NO_SLOT), RN_REST),
        .where = is_movable_and_dense,
        .build = split_by_pieces,
        .changes_rounding = true,
        .cannot_stream = true,
    },
    {0},
};

const rn_rule rn_pointwise_piece_rules[] = {
    {
        .name = "pointwise-by-pieces",
        .pattern = RN_OP(conv, RN_OP_AS(INNER, concat, RN_REST), RN_CONST(RN_NO_SLOT), RN_REST),
        .where = narrows_pieces,
        .build = sum_over_pieces,
        .changes_rounding = true,
        .cannot_stream = true,
    },
    {0},
};
