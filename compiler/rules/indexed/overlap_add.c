/* Splits a Col2Im along time into one over each frame's axes, and windows that are added up. */
#include "compiler/analysis/time_map.h"
#include "compiler/rules/indexed/layout.h"
#include "compiler/rules/rules.h"
#include "ops/conv/window.h"

#include <string.h>

enum {
    COLUMNS,
    BLOCK_SHAPE,
};

enum {
    FIRST_SPATIAL_AXIS = 2
};

/* The arrays are over the image's spatial axes, of which `time` is one. */
typedef struct {
    const rn_fact *image;
    int time;
    rn_taps taps;
    int64_t pads[2][RN_MAX_WINDOW_RANK]; /* before and after */
    rn_dim blocks[RN_MAX_WINDOW_RANK];
    rn_dim planes;
} folding;

static bool read_folding(rn_rewrite *rewrite, folding *fold)
{
    rn_dims *dims = rewrite->dims;
    const rn_window *window = rewrite->root->params;
    const rn_fact *image = &rewrite->root->outputs[0]->fact;
    int rank = image->rank - FIRST_SPATIAL_AXIS;
    *fold = (folding){.image = image, .time = rn_only_time_axis(image) - FIRST_SPATIAL_AXIS};
    fold->planes = rn_dim_product(dims, image->shape, FIRST_SPATIAL_AXIS);

    rn_dim kernel[RN_MAX_WINDOW_RANK];
    for (int axis = 0; axis < rank; axis++) {
        kernel[axis] = rn_dim_int(rn_fact_int(&rewrite->values[BLOCK_SHAPE]->fact, axis));
    }
    if (fold->time < 0 || 1 + 2 * rank > RN_MAX_RANK ||
        rn_window_taps(window, rank, kernel, &fold->taps) != RN_OK) {
        return false;
    }

    for (int axis = 0; axis < rank; axis++) {
        int64_t spare = -(fold->taps.kernel[axis] - 1) * fold->taps.dilations[axis] - 1;
        for (int side = 0; side < 2 && window->pads.count > 0; side++) {
            fold->pads[side][axis] = window->pads.at[side * rank + axis];
            spare += fold->pads[side][axis];
        }

        int64_t stride = fold->taps.strides[axis];
        rn_dim size = image->shape[FIRST_SPATIAL_AXIS + axis];
        fold->blocks[axis] = rn_dim_floor_div(dims, rn_dim_affine(dims, size, 1, spare + stride),
                                              rn_dim_int(stride));
    }

    /* Along time the columns say how many blocks there are, since a stream brings them. */
    fold->blocks[fold->time] = rn_dim_int(1);
    rn_dim others = rn_dim_product(dims, fold->blocks, rank);
    rn_dim all = rewrite->values[COLUMNS]->fact.shape[2];
    if (others.constant < 1 || rn_only_time_axis(&rewrite->values[COLUMNS]->fact) != 2) {
        return false;
    }
    fold->blocks[fold->time] = rn_dim_floor_div(dims, all, others);
    return fold->taps.kernel[fold->time] <= RN_LONGEST_EMITTED_ROW;
}

/* As [blocks along time, taps along time * planes * other taps, other blocks]. */
static rn_value *put_time_first(rn_rewrite *rewrite, const folding *fold)
{
    int rank = fold->taps.rank;
    rn_dim apart[RN_MAX_RANK] = {fold->planes};
    for (int axis = 0; axis < rank; axis++) {
        apart[1 + axis] = rn_dim_int(fold->taps.kernel[axis]);
        apart[1 + rank + axis] = fold->blocks[axis];
    }

    rn_permutation order = {.rank = 2, .at = {1 + rank + fold->time, 1 + fold->time}};
    rn_dim shape[] = {fold->blocks[fold->time], rn_dim_product(rewrite->dims, apart, 1 + rank),
                      rn_dim_int(1)};
    for (int axis = 0; axis < 1 + 2 * rank; axis++) {
        if (axis != order.at[0] && axis != order.at[1]) {
            order.at[order.rank++] = axis;
            shape[2] = axis > rank ? rn_dim_mul(rewrite->dims, shape[2], apart[axis]) : shape[2];
        }
    }

    rn_value *columns = rn_emit_reshape(rewrite, rewrite->values[COLUMNS], apart, order.rank);
    return rn_emit_arranged(rewrite, columns, &order, shape, RN_COUNT_OF(shape));
}

/* Whether the columns hold an axis as the image does: in one block, or an element in each. */
static bool is_laid_out(const folding *fold, int axis)
{
    int64_t size = fold->image->shape[FIRST_SPATIAL_AXIS + axis].constant;
    int64_t kernel = fold->taps.kernel[axis];
    int64_t blocks = fold->blocks[axis].constant;
    return fold->pads[0][axis] == 0 && fold->pads[1][axis] == 0 && kernel * blocks == size &&
           (blocks == 1 || (kernel == 1 && fold->taps.rank == 2));
}

static rn_value *fold_other_axes(rn_rewrite *rewrite, rn_value *columns, const folding *fold)
{
    int count = fold->taps.rank - 1;
    rn_window window = {.strides.count = count, .dilations.count = count, .pads.count = 2 * count};
    rn_dim sizes[RN_MAX_WINDOW_RANK];
    rn_dim kernel[RN_MAX_WINDOW_RANK];

    bool is_folded = true;
    for (int i = 0; i < count; i++) {
        int axis = i < fold->time ? i : i + 1;
        is_folded &= is_laid_out(fold, axis);
        sizes[i] = fold->image->shape[FIRST_SPATIAL_AXIS + axis];
        kernel[i] = rn_dim_int(fold->taps.kernel[axis]);
        window.strides.at[i] = fold->taps.strides[axis];
        window.dilations.at[i] = fold->taps.dilations[axis];
        window.pads.at[i] = fold->pads[0][axis];
        window.pads.at[count + i] = fold->pads[1][axis];
    }
    if (is_folded) {
        return columns;
    }
    return RN_EMIT(rewrite, col2im, &window, columns, rn_rewrite_dims(rewrite, sizes, count),
                   rn_rewrite_dims(rewrite, kernel, count));
}

static rn_value *emit_offsets(rn_rewrite *rewrite, const folding *fold)
{
    int64_t taps = fold->taps.kernel[fold->time];

    void *data = NULL;
    rn_value *offsets = rn_rewrite_constant(rewrite, RN_I64, (int64_t[]){1, taps}, 2, &data);
    for (int64_t tap = 0; offsets != NULL && tap < taps; tap++) {
        ((int64_t *)data)[tap] = tap * fold->taps.dilations[fold->time] - fold->pads[0][fold->time];
    }
    return offsets;
}

static rn_value *add_windows(rn_rewrite *rewrite)
{
    folding fold;
    if (!read_folding(rewrite, &fold)) {
        return NULL;
    }

    const rn_fact *image = fold.image;
    rn_permutation order = rn_order_with_first(image->rank, FIRST_SPATIAL_AXIS + fold.time);
    rn_dim signal[] = {image->shape[order.at[0]], rn_dim_int(1)};
    for (int place = 1; place < image->rank; place++) {
        signal[1] = rn_dim_mul(rewrite->dims, signal[1], image->shape[order.at[place]]);
    }

    rn_dim shape[] = {fold.blocks[fold.time], rn_dim_int(fold.taps.kernel[fold.time]), signal[1]};
    rn_value *windows =
        rn_emit_reshape(rewrite, fold_other_axes(rewrite, put_time_first(rewrite, &fold), &fold),
                        shape, RN_COUNT_OF(shape));
    rn_value *zeros = RN_EMIT(rewrite, expand, NULL, rn_rewrite_scalar(rewrite, image->dtype, 0),
                              rn_rewrite_dims(rewrite, signal, RN_COUNT_OF(signal)));

    rn_windows_params params;
    memset(&params, 0, sizeof params);
    params.step = fold.taps.strides[fold.time];
    params.reduction = RN_SCATTER_ADD;
    rn_value *sum =
        RN_EMIT(rewrite, scatter_windows, &params, windows, emit_offsets(rewrite, &fold), zeros);
    return rn_emit_restored(rewrite, sum, &order, image);
}

const rn_rule rn_overlap_add_rules[] = {
    {
        .name = "col2im-along-time-to-windows",
        .pattern = RN_OP(col2im, RN_VAR(COLUMNS), RN_ANY, RN_CONST(BLOCK_SHAPE)),
        .build = add_windows,
    },
    {0},
};
