/*
 * SparseAttention: GroupQueryAttention in which each head sees only some blocks of the keys. Its
 * lists of blocks become a mask, in BlockMask, which all layers share.
 */
#include "ops/microsoft/group_query.h"
#include "ops/shared/operands.h"
#include "ops/shared/running.h"

#include <math.h>
#include <string.h>

/* The heads take the layouts in turn. Each layout is a sparse matrix of blocks, row by row. */
enum {
    ROW_STARTS, /* [layouts, rows + 1] */
    COLUMNS,    /* [layouts, any] */
    POSITIONS,  /* [batch, queries] */
    KEY_COUNT,
};

typedef struct {
    int64_t heads;
    int64_t block_size;
} mask_params;

static rn_status mask_infer(rn_infer *ctx)
{
    const mask_params *params = ctx->params;
    const rn_fact *starts = ctx->inputs[ROW_STARTS];
    const rn_fact *columns = ctx->inputs[COLUMNS];
    const rn_fact *positions = ctx->inputs[POSITIONS];
    RN_REQUIRE(ctx, params->block_size >= 1 && params->block_size <= INT32_MAX,
               "sparse_block_size must be from 1 to %d", INT32_MAX);
    RN_REQUIRE(ctx,
               starts->rank == 2 && columns->rank == 2 && positions->rank == 2 &&
                   !rn_dim_is(starts->shape[0], 0) &&
                   rn_infer_may_equal(ctx, starts->shape[0], columns->shape[0]),
               "block_row_indices and block_col_indices must each have a row for each layout");

    rn_dim shape[] = {positions->shape[0], rn_dim_int(params->heads), positions->shape[1], {0}};
    RN_TRY(rn_infer_count(ctx, KEY_COUNT, "the total length", &shape[3]));
    return rn_infer_output(ctx, 0, RN_BOOL, shape, RN_COUNT_OF(shape));
}

static rn_status show_blocks(const rn_run *ctx, int64_t layout, int64_t position, bool *visible)
{
    const rn_tensor *starts = ctx->inputs[ROW_STARTS];
    const rn_tensor *columns = ctx->inputs[COLUMNS];
    int64_t block_size = ((const mask_params *)ctx->params)->block_size;
    int64_t keys = ctx->outputs[0]->shape[3];
    int64_t row = position / block_size;
    if (position < 0 || row >= starts->shape[1] - 1) {
        return RN_FAIL(RN_BAD_INPUT, "block_row_indices does not reach token %" PRId64, position);
    }

    const int32_t *range = (const int32_t *)starts->data + layout * starts->shape[1] + row;
    if (range[0] < 0 || range[1] > columns->shape[1]) {
        return RN_FAIL(RN_BAD_INPUT, "block_row_indices points outside block_col_indices");
    }

    for (int64_t i = range[0]; i < range[1] && rn_run_goes_on(ctx); i++) {
        int64_t first =
            ((const int32_t *)columns->data)[layout * columns->shape[1] + i] * block_size;
        if (first >= 0 && first < keys) {
            memset(visible + first, true, (size_t)RN_MIN(block_size, keys - first));
        }
    }
    return RN_OK;
}

static rn_status mask_run(const rn_run *ctx)
{
    const rn_tensor *mask = ctx->outputs[0];
    const int64_t *positions = ctx->inputs[POSITIONS]->data;
    int64_t heads = mask->shape[1];
    int64_t queries = mask->shape[2];

    memset(mask->data, false, rn_tensor_bytes(mask));
    for (int64_t row = 0; row < mask->shape[0] * heads * queries; row++) {
        int64_t layout = row / queries % heads % ctx->inputs[ROW_STARTS]->shape[0];
        int64_t position = positions[row / queries / heads * queries + row % queries];
        RN_TRY(show_blocks(ctx, layout, position, (bool *)mask->data + row * mask->shape[3]));
    }
    return RN_OK;
}

const rn_op rn_op_block_mask = {
    .id = RN_ID(block_mask),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "BlockMask",
    .flags = RN_OP_PURE | RN_OP_UNMEASURED,
    RN_OP_INPUTS({RN_SET(RN_I32), 0}, {RN_SET(RN_I32), 0}, {RN_SET(RN_I64), 0}, {RN_INDICES, 0}),
    RN_OP_PARAMS(mask_params, NULL),
    .infer = mask_infer,
    .run = mask_run,
};

typedef struct {
    rn_group_params group;
    int64_t sparse_block_size;
} sparse_params;

static const rn_attr_spec sparse_attrs[] = {
    RN_ATTR_REQUIRED_INT(rn_group_params, num_heads),
    RN_ATTR_REQUIRED_INT(rn_group_params, kv_num_heads),
    RN_ATTR_REQUIRED_INT(sparse_params, sparse_block_size),
    RN_ATTR_FLOAT(rn_group_params, scale, 0.0f),
    RN_ATTR_BOOL(rn_group_params, do_rotary, false),
    RN_ATTR_BOOL(rn_group_params, rotary_interleaved, false),
    {0},
};

static rn_value *expand_sparse(rn_rewrite *rewrite)
{
    enum {
        BLOCK_ROWS = RN_GROUP_PAST_VALUE + 1,
        BLOCK_COLUMNS,
        TOTAL_LENGTH,
        LENGTHS,
        COSINES,
        SINES,
    };

    const sparse_params *sparse = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;
    rn_group_params params = sparse->group;
    params.causal = true;
    params.local_window_size = -1;

    rn_group_query group = {.params = &params};
    for (int i = 0; i <= RN_GROUP_PAST_VALUE; i++) {
        group.inputs[i] = inputs[i];
    }
    group.inputs[RN_GROUP_LAST_KEYS] =
        rn_emit_add(rewrite, inputs[LENGTHS], rn_rewrite_scalar(rewrite, RN_I32, -1));
    group.inputs[RN_GROUP_TOTAL_LENGTH] = inputs[TOTAL_LENGTH];
    group.inputs[RN_GROUP_COSINES] = inputs[COSINES];
    group.inputs[RN_GROUP_SINES] = inputs[SINES];
    if (!rn_group_start(rewrite, &group)) {
        return NULL;
    }

    group.attention.params.scoring.mask_fill = -INFINITY;
    group.inputs[RN_GROUP_SCORE_BIAS] =
        RN_EMIT(rewrite, block_mask, (&(mask_params){params.num_heads, sparse->sparse_block_size}),
                inputs[BLOCK_ROWS], inputs[BLOCK_COLUMNS], rn_group_positions(rewrite, &group),
                inputs[TOTAL_LENGTH]);
    return rn_group_attend_to_caches(rewrite, &group);
}

const rn_op rn_op_sparse_attention = {
    .id = RN_ID(sparse_attention),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "SparseAttention",
    RN_OP_INPUTS(RN_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL, RN_REAL, RN_REAL, {RN_SET(RN_I32), 0},
                 {RN_SET(RN_I32), 0}, {RN_SET(RN_I32), 0}, {RN_SET(RN_I32), 0}, RN_OPTIONAL_REAL,
                 RN_OPTIONAL_REAL),
    .max_outputs = RN_ATTENTION_VALUE + 1,
    RN_OP_PARAMS(sparse_params, sparse_attrs),
    .expand = expand_sparse,
};
