/* Rules that sink a Transpose below a shuffle of channels or of pixels, which is then one copy. */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/movement/concat.h"
#include "ops/movement/depth_to_space.h"

#include <string.h>

enum {
    SOURCE,
    TRANSPOSED,
    GROUPED,
    JOINED,
    LEFT,
    RIGHT,
};

enum {
    BATCH,
    HEIGHT,
    WIDTH,
    CHANNELS,
    IMAGE_RANK,
};

/* Whether two pieces are joined along the last axis, and then become the two groups of that axis.
 */
static bool groups_halves(const rn_match *match)
{
    const rn_fact *half = &match->values[LEFT]->fact;
    const rn_fact *grouped = &match->values[GROUPED]->fact;
    const rn_concat_params *params = match->values[JOINED]->producer->params;
    int last = half->rank - 1;

    bool fits = half->dtype == RN_F32 && last >= 0 && grouped->rank == half->rank + 1 &&
                rn_fact_same_shape(half, &match->values[RIGHT]->fact) &&
                rn_axis(params->axis, half->rank) == last && rn_dim_is(grouped->shape[last], 2);
    for (int axis = 0; fits && axis <= last; axis++) {
        fits = rn_dim_same(half->shape[axis], grouped->shape[axis + (axis == last)]);
    }
    return fits;
}

/* The Transpose that is left, if the root joins each channel's groups into one axis again. */
static bool find_outer_permutation(const rn_rewrite *rewrite, rn_permutation *outer)
{
    rn_permutation whole = rn_permutation_of(rewrite->values[TRANSPOSED]->producer);
    const rn_fact *joined = &rewrite->values[JOINED]->fact;
    const rn_fact *output = &rewrite->root->outputs[0]->fact;
    int group_axis = joined->rank - 1;

    *outer = (rn_permutation){0};
    for (int axis = 0; axis < whole.rank; axis++) {
        if (whole.at[axis] <= group_axis) {
            outer->at[outer->rank++] = whole.at[axis];
        } else if (axis + 1 == whole.rank || whole.at[axis + 1] != group_axis) {
            return false;
        }
    }

    bool fits = output->rank == outer->rank;
    for (int axis = 0; fits && axis < outer->rank; axis++) {
        fits = rn_dim_same(output->shape[axis], joined->shape[outer->at[axis]]);
    }
    return fits;
}

static rn_value *zip_halves(rn_rewrite *rewrite)
{
    rn_permutation outer;
    if (!find_outer_permutation(rewrite, &outer)) {
        return NULL;
    }

    int rank = outer.rank;
    rn_dim column[RN_MAX_RANK];
    memcpy(column, rewrite->values[LEFT]->fact.shape, (size_t)rank * sizeof *column);
    column[rank] = rn_dim_int(1);

    rn_value *left = rn_emit_reshape(rewrite, rewrite->values[LEFT], column, rank + 1);
    rn_value *right = rn_emit_reshape(rewrite, rewrite->values[RIGHT], column, rank + 1);
    rn_value *pairs = RN_EMIT(rewrite, concat, &(rn_concat_params){rank}, left, right);
    rn_value *zipped = rn_emit_reshape(rewrite, pairs, rewrite->values[JOINED]->fact.shape, rank);
    return rn_emit_transpose_for(rewrite, rewrite->root->outputs[0], zipped, &outer);
}

static rn_value *spread_channels_last(rn_rewrite *rewrite)
{
    rn_permutation to_last = rn_permutation_channels_last(IMAGE_RANK);
    rn_permutation back = rn_permutation_inverse(&to_last);
    rn_permutation sunk = rn_permutation_of(rewrite->values[TRANSPOSED]->producer);
    if (!rn_permutation_same(&sunk, &back)) {
        return NULL;
    }

    const rn_pixel_block_params *params = rewrite->root->params;
    const rn_dim *image = rewrite->values[SOURCE]->fact.shape;
    rn_dim spread[IMAGE_RANK];
    for (int axis = 0; axis < IMAGE_RANK; axis++) {
        spread[axis] = rewrite->root->outputs[0]->fact.shape[to_last.at[axis]];
    }

    /* Either permutation gives the batch, a row, a block's row, a column, a block's, a channel. */
    rn_dim block = rn_dim_int(params->blocksize);
    rn_dim cut[] = {image[BATCH], image[HEIGHT], image[WIDTH], block, block, block};
    bool is_block_first = params->mode == RN_BLOCK_FIRST;
    cut[is_block_first ? CHANNELS + 2 : CHANNELS] = spread[CHANNELS];
    rn_permutation order = is_block_first ? (rn_permutation){RN_COUNT_OF(cut), {0, 1, 3, 2, 4, 5}}
                                          : (rn_permutation){RN_COUNT_OF(cut), {0, 1, 4, 2, 5, 3}};

    rn_value *blocks = rn_emit_reshape(rewrite, rewrite->values[SOURCE], cut, RN_COUNT_OF(cut));
    rn_value *pixels =
        rn_emit_reshape(rewrite, rn_emit_transpose(rewrite, blocks, &order), spread, IMAGE_RANK);
    return rn_emit_transpose_for(rewrite, rewrite->root->outputs[0], pixels, &back);
}

RN_NAMED_PATTERN(grouped_pieces,
                 RN_OP_AS(GROUPED, reshape, RN_OP_AS(JOINED, concat, RN_VAR(LEFT), RN_VAR(RIGHT)),
                          RN_REST));

const rn_rule rn_channel_shuffle_rules[] = {
    {
        .name = "channel-shuffle-into-concat",
        .pattern = RN_OP(reshape, RN_OP_AS(TRANSPOSED, transpose, &grouped_pieces), RN_REST),
        .where = groups_halves,
        .build = zip_halves,
        .cannot_stream = true,
    },
    {0},
};

const rn_rule rn_pixel_shuffle_rules[] = {
    {
        .name = "sink-transpose-below-pixel-shuffle",
        .pattern = RN_OP(depth_to_space, RN_OP_AS(TRANSPOSED, transpose, RN_VAR(SOURCE))),
        .build = spread_channels_last,
        .cannot_stream = true,
    },
    {0},
};
