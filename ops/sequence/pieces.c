/* SplitToSequence and ConcatFromSequence: between a tensor and its pieces along an axis. */
#include "ops/control/body.h"
#include "ops/sequence/items.h"

/* A tensor seen as `rows` rows, in each of which a piece has one stretch of bytes. */
typedef struct {
    size_t rows;
    size_t row_size;
} row_layout;

static row_layout rows_before(const rn_tensor *tensor, int axis)
{
    return (row_layout){
        rn_tensor_extent(tensor, 0, axis),
        rn_tensor_extent(tensor, axis, tensor->rank) * rn_dtype_size(tensor->dtype),
    };
}

static void copy_rows(char *target, size_t target_stride, const char *source, size_t source_stride,
                      size_t rows)
{
    size_t size = RN_MIN(target_stride, source_stride);
    for (size_t i = 0; i < rows && size > 0; i++) {
        memcpy(target + i * target_stride, source + i * source_stride, size);
    }
}

typedef struct {
    int64_t axis;
    bool keepdims;
} split_params;

static const rn_attr_spec split_attrs[] = {
    RN_ATTR_INT(split_params, axis, 0),
    RN_ATTR_BOOL(split_params, keepdims, true),
    {0},
};

/* Turns `size` from the whole axis's into that of the pieces, and counts them. */
static rn_status infer_even_pieces(rn_infer *ctx, rn_dim *size, rn_dim *count)
{
    rn_dim whole = *size;
    *size = rn_dim_opaque_size(ctx->dims);
    *count = rn_dim_opaque_size(ctx->dims);
    if (!rn_infer_has_data(ctx, 1)) {
        return RN_OK;
    }

    rn_dim step = rn_dim_int(rn_fact_int(ctx->inputs[1], 0));
    RN_REQUIRE(ctx, step.constant > 0, "the size of the pieces must be positive");
    *count = rn_dim_ceil_div(ctx->dims, whole, step);
    if (rn_dim_is(rn_dim_mod(ctx->dims, whole, step), 0)) {
        *size = step;
    }
    return RN_OK;
}

static rn_status infer_listed_pieces(rn_infer *ctx, rn_dim *size, rn_dim *count)
{
    const rn_fact *sizes = ctx->inputs[1];
    RN_REQUIRE(ctx, sizes->rank == 1, "the sizes must be a scalar or a list");

    rn_dim whole = *size;
    *size = rn_dim_opaque_size(ctx->dims);
    *count = sizes->shape[0];
    if (!rn_infer_has_data(ctx, 1)) {
        return RN_OK;
    }

    int64_t total = 0;
    bool are_equal = count->constant > 0;
    for (int64_t i = 0; i < count->constant; i++) {
        int64_t piece = rn_fact_int(sizes, i);
        RN_REQUIRE(ctx, piece >= 0 && !__builtin_add_overflow(total, piece, &total),
                   "a piece cannot have size %" PRId64, piece);
        are_equal &= piece == rn_fact_int(sizes, 0);
    }

    RN_REQUIRE(ctx, rn_infer_may_equal(ctx, whole, rn_dim_int(total)),
               "the sizes add up to %" PRId64 ", which is not that of the axis", total);
    *size = are_equal ? rn_dim_int(rn_fact_int(sizes, 0)) : *size;
    return RN_OK;
}

static void remove_axis(rn_fact *fact, int axis)
{
    fact->rank--;
    memmove(&fact->shape[axis], &fact->shape[axis + 1],
            (size_t)(fact->rank - axis) * sizeof(rn_dim));
}

static rn_status split_infer(rn_infer *ctx)
{
    const split_params *params = ctx->params;
    const rn_fact *sizes = ctx->inputs[1];
    rn_fact item = *ctx->inputs[0];

    int axis = 0;
    RN_TRY(rn_infer_axis(ctx, params->axis, item.rank, &axis));

    rn_dim count = item.shape[axis];
    if (sizes != NULL) {
        RN_TRY(sizes->rank == 0 ? infer_even_pieces(ctx, &item.shape[axis], &count)
                                : infer_listed_pieces(ctx, &item.shape[axis], &count));
    } else if (params->keepdims) {
        item.shape[axis] = rn_dim_int(1);
    } else {
        remove_axis(&item, axis);
    }
    return rn_infer_container(ctx, 0, RN_DTYPE_SEQUENCE, count, &item);
}

static rn_status split_run(const rn_run *ctx)
{
    const split_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[0];
    const rn_tensor *sizes = ctx->inputs[1];
    rn_tensor **items = ctx->outputs[0]->data;

    int axis = rn_axis(params->axis, input->rank);
    row_layout whole = rows_before(input, axis);
    const char *source = input->data;
    int64_t left = input->shape[axis];

    for (size_t i = 0; i < rn_tensor_count(ctx->outputs[0]); i++) {
        int64_t size = sizes != NULL ? rn_tensor_int(sizes, sizes->rank == 0 ? 0 : i) : 1;
        rn_tensor piece = *input;
        piece.shape[axis] = RN_MIN(size, left);
        left -= piece.shape[axis];
        size_t row_size = rows_before(&piece, axis).row_size;

        if (sizes == NULL && !params->keepdims) {
            piece.rank--;
            memcpy(&piece.shape[axis], &input->shape[axis + 1],
                   (size_t)(piece.rank - axis) * sizeof(int64_t));
        }

        items[i] = rn_tensor_new_like(ctx->services->store, &piece);
        if (items[i] == NULL) {
            return RN_FAIL_MEMORY();
        }
        copy_rows(items[i]->data, row_size, source, whole.row_size, whole.rows);
        source += whole.rows > 0 ? row_size : 0;
    }
    return RN_OK;
}

const rn_op rn_op_split_to_sequence = {
    .id = RN_ID(split_to_sequence),
    .name = "SplitToSequence",
    .first_opset = 11,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, 0}, {RN_INDICES, RN_OPTIONAL}),
    RN_OP_PARAMS(split_params, split_attrs),
    .infer = split_infer,
    .run = split_run,
};

typedef struct {
    int64_t axis;
    bool new_axis;
} concat_params;

static const rn_attr_spec concat_attrs[] = {
    RN_ATTR_REQUIRED_INT(concat_params, axis),
    RN_ATTR_BOOL(concat_params, new_axis, false),
    {0},
};

/* With the items at hand: checks that they fit together, and adds up their sizes along the axis. */
static rn_status measure_items(rn_infer *ctx, rn_fact *item, rn_dim *total)
{
    const concat_params *params = ctx->params;
    const rn_tensor *const *items = ctx->inputs[0]->data;
    int64_t count = rn_fact_count(ctx->inputs[0]);
    RN_REQUIRE(ctx, count > 0, "the sequence is empty");
    RN_REQUIRE(ctx, !rn_dtype_is_container(items[0]->dtype), "the items are not plain tensors");

    int axis = RN_NO_AXIS;
    if (!params->new_axis) {
        RN_TRY(rn_infer_axis(ctx, params->axis, items[0]->rank, &axis));
    }

    *total = rn_dim_int(0);
    for (int64_t i = 0; i < count; i++) {
        rn_tensor wanted = *items[0];
        if (axis != RN_NO_AXIS && axis < items[i]->rank) {
            wanted.shape[axis] = items[i]->shape[axis];
            *total = rn_dim_affine(ctx->dims, *total, 1, wanted.shape[axis]);
        }
        RN_REQUIRE(ctx, items[i]->dtype == wanted.dtype && rn_tensor_same_shape(items[i], &wanted),
                   "the shape of item %" PRId64 " does not fit that of the first", i);
    }

    rn_fact_from_tensor(item, items[0]);
    return RN_OK;
}

static rn_status concat_infer(rn_infer *ctx)
{
    const concat_params *params = ctx->params;
    rn_fact item = rn_infer_item(ctx, ctx->inputs[0]);
    rn_dim count = rn_infer_length(ctx, ctx->inputs[0]);

    rn_dim total = {0};
    bool has_items = rn_infer_has_data(ctx, 0);
    if (has_items) {
        RN_TRY(measure_items(ctx, &item, &total));
    }
    if (params->new_axis || item.rank == RN_RANK_UNKNOWN) {
        return rn_infer_stacked(ctx, 0, &item, params->axis, count);
    }

    int axis = 0;
    RN_TRY(rn_infer_axis(ctx, params->axis, item.rank, &axis));
    if (has_items) {
        item.shape[axis] = total;
    } else if (!rn_dim_is_opaque(item.shape[axis])) {
        item.shape[axis] = rn_dim_mul(ctx->dims, item.shape[axis], count);
    }
    return rn_infer_output_like(ctx, 0, &item);
}

static rn_status concat_run(const rn_run *ctx)
{
    const concat_params *params = ctx->params;
    const rn_tensor *output = ctx->outputs[0];

    int axis = rn_axis(params->axis, output->rank);
    row_layout whole = rows_before(output, axis);
    char *target = output->data;

    for (size_t i = 0; i < rn_tensor_count(ctx->inputs[0]); i++) {
        const rn_tensor *item = rn_tensor_item(ctx->inputs[0], i);
        size_t row_size = rows_before(item, axis).row_size;
        copy_rows(target, whole.row_size, item->data, row_size, whole.rows);
        target += row_size;
    }
    return RN_OK;
}

const rn_op rn_op_concat_from_sequence = {
    .id = RN_ID(concat_from_sequence),
    .name = "ConcatFromSequence",
    .first_opset = 11,
    .flags = RN_OP_PURE | RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_SEQUENCES, 0}),
    RN_OP_PARAMS(concat_params, concat_attrs),
    .infer = concat_infer,
    .run = concat_run,
};
