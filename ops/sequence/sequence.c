/* Making sequences, and reading and changing them by position. */
#include "ops/control/widen.h"
#include "ops/sequence/items.h"
#include "ops/shared/operands.h"

/* Sequences of maps come out of ZipMap. */
#define ITEM_DTYPES (RN_ANY_TENSOR | RN_SET(RN_DTYPE_MAP))

typedef struct {
    int64_t dtype;
} empty_params;

static const rn_attr_spec empty_attrs[] = {
    RN_ATTR_INT(empty_params, dtype, RN_F32),
    {0},
};

static rn_status empty_infer(rn_infer *ctx)
{
    const empty_params *params = ctx->params;
    rn_fact item = {.rank = RN_RANK_UNKNOWN};
    RN_TRY(rn_attr_dtype("dtype", params->dtype, RN_ANY_TENSOR, &item.dtype));

    return rn_infer_container(ctx, 0, RN_DTYPE_SEQUENCE, rn_dim_int(0), &item);
}

const rn_op rn_op_sequence_empty = {
    .id = RN_ID(sequence_empty),
    .name = "SequenceEmpty",
    .first_opset = 11,
    .flags = RN_OP_PURE,
    RN_OP_NO_INPUTS,
    RN_OP_PARAMS(empty_params, empty_attrs),
    .infer = empty_infer,
};

static rn_status construct_infer(rn_infer *ctx)
{
    rn_fact item = rn_fact_loosen(ctx, ctx->inputs[0]);
    bool has_changed = false;
    for (int i = 1; i < ctx->input_count; i++) {
        RN_TRY(rn_fact_widen(ctx, &item, ctx->inputs[i], &has_changed));
    }
    return rn_infer_container(ctx, 0, RN_DTYPE_SEQUENCE, rn_dim_int(ctx->input_count), &item);
}

static rn_status construct_run(const rn_run *ctx)
{
    const rn_tensor **items = ctx->outputs[0]->data;
    for (int i = 0; i < ctx->input_count; i++) {
        RN_TRY(rn_run_keep_item(ctx, ctx->inputs[i], &items[i]));
    }
    return RN_OK;
}

const rn_op rn_op_sequence_construct = {
    .id = RN_ID(sequence_construct),
    .name = "SequenceConstruct",
    .first_opset = 11,
    .flags = RN_OP_PURE | RN_OP_ANY_RANK,
    RN_OP_INPUTS({ITEM_DTYPES, RN_VARIADIC | RN_SAME_DTYPE}),
    .infer = construct_infer,
    .run = construct_run,
};

static rn_status length_infer(rn_infer *ctx)
{
    rn_dim length = rn_infer_length(ctx, ctx->inputs[0]);
    RN_TRY(rn_infer_output(ctx, 0, RN_I64, NULL, 0));
    return rn_infer_output_values(ctx, 0, &length);
}

const rn_op rn_op_sequence_length = {
    .id = RN_ID(sequence_length),
    .name = "SequenceLength",
    .first_opset = 11,
    .flags = RN_OP_PURE | RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_SEQUENCES, 0}),
    .infer = length_infer,
};

/*
 * Checks a position, which may be `past_end` beyond the last item and is that when absent, and
 * counts it from the front. Gives -1 until it is known, which it is before `run` is called.
 */
static rn_status infer_position(rn_infer *ctx, int index, int64_t past_end, int64_t *position)
{
    const rn_fact *given = ctx->inputs[index];
    RN_TRY(rn_infer_single(ctx, index, "the position"));

    *position = -1;
    int64_t length = rn_fact_count(ctx->inputs[0]);
    if ((given != NULL && !rn_infer_has_data(ctx, index)) || length < 0) {
        return RN_OK;
    }

    int64_t last = length - 1 + past_end;
    int64_t wanted = given != NULL ? rn_fact_int(given, 0) : last;
    RN_REQUIRE(ctx, wanted >= -length && wanted <= last,
               "position %" PRId64 " is outside a sequence of %" PRId64 " items", wanted, length);
    *position = wanted < 0 ? wanted + length : wanted;
    return RN_OK;
}

static size_t checked_position(const rn_run *ctx, int index, int64_t past_end)
{
    int64_t length = ctx->inputs[0]->shape[0];
    const rn_tensor *given = ctx->inputs[index];
    int64_t position = given != NULL ? rn_tensor_int(given, 0) : length - 1 + past_end;
    return (size_t)(position < 0 ? position + length : position);
}

static rn_status at_infer(rn_infer *ctx)
{
    const rn_fact *sequence = ctx->inputs[0];
    int64_t position = -1;
    RN_TRY(infer_position(ctx, 1, 0, &position));

    rn_fact item = rn_infer_item(ctx, sequence);
    if (position >= 0 && rn_infer_has_data(ctx, 0)) {
        rn_fact_from_tensor(&item, ((const rn_tensor *const *)sequence->data)[position]);
    }
    return rn_infer_output_like(ctx, 0, &item);
}

static rn_status at_run(const rn_run *ctx)
{
    const rn_tensor *item = rn_tensor_item(ctx->inputs[0], checked_position(ctx, 1, 0));
    memcpy(ctx->outputs[0]->data, item->data, rn_tensor_bytes(item));
    return RN_OK;
}

const rn_op rn_op_sequence_at = {
    .id = RN_ID(sequence_at),
    .name = "SequenceAt",
    .first_opset = 11,
    .flags = RN_OP_PURE | RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_SEQUENCES, 0}, {RN_INDICES, 0}),
    .infer = at_infer,
    .run = at_run,
};

static rn_status insert_infer(rn_infer *ctx)
{
    const rn_fact *sequence = ctx->inputs[0];
    int64_t position = -1;
    RN_TRY(infer_position(ctx, 2, 1, &position));

    rn_fact item = rn_fact_loosen(ctx, ctx->inputs[1]);
    rn_dim length = rn_infer_length(ctx, sequence);
    if (!rn_dim_is(length, 0)) {
        rn_fact others = rn_infer_item(ctx, sequence);
        bool has_changed = false;
        RN_TRY(rn_fact_widen(ctx, &item, &others, &has_changed));
    }
    return rn_infer_container(ctx, 0, RN_DTYPE_SEQUENCE, rn_dim_affine(ctx->dims, length, 1, 1),
                              &item);
}

static rn_status insert_run(const rn_run *ctx)
{
    const rn_tensor *const *old = ctx->inputs[0]->data;
    const rn_tensor **items = ctx->outputs[0]->data;
    size_t position = checked_position(ctx, 2, 1);
    size_t rest = rn_tensor_count(ctx->inputs[0]) - position;

    if (position + rest > 0) {
        RN_TRY(rn_check_items_match(old[0], ctx->inputs[1]));
    }

    if (items != old) {
        memcpy(items, old, position * sizeof *items);
    }
    memmove(items + position + 1, old + position, rest * sizeof *items);
    return rn_run_keep_item(ctx, ctx->inputs[1], &items[position]);
}

const rn_op rn_op_sequence_insert = {
    .id = RN_ID(sequence_insert),
    .name = "SequenceInsert",
    .first_opset = 11,
    .flags = RN_OP_PURE | RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_SEQUENCES, RN_IN_PLACE | RN_RESIZED}, {ITEM_DTYPES, 0},
                 {RN_INDICES, RN_OPTIONAL}),
    .infer = insert_infer,
    .run = insert_run,
};

static rn_status erase_infer(rn_infer *ctx)
{
    rn_dim length = rn_infer_length(ctx, ctx->inputs[0]);
    RN_REQUIRE(ctx, !rn_dim_is(length, 0), "the sequence is empty");

    int64_t position = -1;
    RN_TRY(infer_position(ctx, 1, 0, &position));

    rn_fact item = rn_infer_item(ctx, ctx->inputs[0]);
    return rn_infer_container(ctx, 0, RN_DTYPE_SEQUENCE, rn_dim_affine(ctx->dims, length, 1, -1),
                              &item);
}

static rn_status erase_run(const rn_run *ctx)
{
    const rn_tensor *const *old = ctx->inputs[0]->data;
    const rn_tensor **items = ctx->outputs[0]->data;
    size_t position = checked_position(ctx, 1, 0);
    size_t rest = rn_tensor_count(ctx->outputs[0]) - position;

    if (items != old) {
        memcpy(items, old, position * sizeof *items);
    }
    memmove(items + position, old + position + 1, rest * sizeof *items);
    return RN_OK;
}

const rn_op rn_op_sequence_erase = {
    .id = RN_ID(sequence_erase),
    .name = "SequenceErase",
    .first_opset = 11,
    .flags = RN_OP_PURE | RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_SEQUENCES, RN_IN_PLACE | RN_RESIZED}, {RN_INDICES, RN_OPTIONAL}),
    .infer = erase_infer,
    .run = erase_run,
};
