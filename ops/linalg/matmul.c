/* MatMul: NumPy's matrix product. This file has its shapes and its constant weights. */
#include "ops/linalg/matmul.h"

#include "ops/kernels/frozen.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/base/part.h"
#include "runtime/graph/frozen.h"

#include <string.h>

rn_status rn_matmul_infer(rn_infer *ctx, const rn_matmul_params *params)
{
    const rn_fact *left = ctx->inputs[0];
    const rn_fact *right = ctx->inputs[1];
    RN_REQUIRE(ctx, left->rank >= 1 && right->rank >= 1, "a scalar cannot be an operand");

    /* A vector is a row on the left and a column on the right, and adds no axis to the output. */
    int left_inner = left->rank - (params->transpose_left ? 2 : 1);
    int right_inner = right->rank - (params->transpose_right || right->rank == 1 ? 1 : 2);
    RN_REQUIRE(ctx, rn_infer_may_equal(ctx, left->shape[left_inner], right->shape[right_inner]),
               "axis %d of the first operand and axis %d of the second differ in size", left_inner,
               right_inner);

    rn_dim shape[RN_MAX_RANK];
    int rank = 0;
    RN_TRY(rn_infer_broadcast(ctx, shape, &rank, left->shape, RN_MAX(left->rank - 2, 0)));
    RN_TRY(rn_infer_broadcast(ctx, shape, &rank, right->shape, RN_MAX(right->rank - 2, 0)));

    if (left->rank >= 2) {
        shape[rank++] = left->shape[left->rank - (params->transpose_left ? 1 : 2)];
    }
    if (right->rank >= 2) {
        shape[rank++] = right->shape[right->rank - (params->transpose_right ? 2 : 1)];
    }
    return rn_infer_output(ctx, 0, left->dtype, shape, rank);
}

static rn_status matmul_infer(rn_infer *ctx)
{
    RN_TRY(rn_matmul_infer(ctx, ctx->params));
    return rn_infer_check_residual(ctx);
}

rn_matrix rn_matmul_right_matrix(const rn_matmul_params *params, int64_t rows, int64_t columns)
{
    if (params->transpose_right) {
        return (rn_matrix){.k = (size_t)columns,
                           .n = (size_t)rows,
                           .row_stride = 1,
                           .column_stride = (size_t)columns};
    }
    return (rn_matrix){
        .k = (size_t)rows, .n = (size_t)columns, .row_stride = (size_t)columns, .column_stride = 1};
}

rn_weights rn_matmul_pack(const rn_kernels *kernels, rn_workers *workers,
                          const rn_matmul_params *params, const rn_matrix *matrix, float *panels)
{
    rn_weights weights = rn_pack(kernels, workers, matrix, panels);

    if (params->has_scale) {
        float scale = params->scale;
        size_t count = matrix->k * rn_size_round_up(matrix->n, kernels->pack->panel_width);
        for (size_t i = 0; i < count; i++) {
            panels[i] *= scale;
        }
    }
    return weights;
}

/* A constant right operand, as the matrices that it holds. */
typedef struct {
    rn_matrix first;
    size_t count;
    size_t views_size;
    size_t packed_size; /* of each */
} matrix_stack;

static matrix_stack constant_stack(const rn_prepare *ctx)
{
    const rn_fact *right = ctx->inputs[RN_PRODUCT_WEIGHTS];
    int64_t rows = right->shape[RN_MAX(right->rank - 2, 0)].constant;
    int64_t columns = right->rank >= 2 ? right->shape[right->rank - 1].constant : 1;

    matrix_stack stack = {.first = rn_matmul_right_matrix(ctx->params, rows, columns)};
    stack.count = (size_t)(rn_fact_count(right) / (rows * columns));
    stack.views_size = rn_size_round_up(stack.count * sizeof(rn_weights), RN_ALIGNMENT);
    stack.packed_size = rn_pack_size(ctx->machine->kernels, &stack.first);
    return stack;
}

static const void *pack_stack(const rn_prepare *ctx, const void *layout, const void *weights,
                              void *memory)
{
    const matrix_stack stack = *(const matrix_stack *)layout;
    rn_weights *views = memory;

    for (size_t i = 0; i < stack.count; i++) {
        rn_matrix matrix = stack.first;
        matrix.data = (const char *)weights + i * matrix.k * matrix.n * sizeof(float);
        void *panels = (char *)memory + stack.views_size + i * stack.packed_size;
        views[i] = rn_matmul_pack(ctx->machine->kernels, ctx->machine->workers, ctx->params,
                                  &matrix, panels);
    }
    return views;
}

rn_status rn_matmul_prepare(rn_prepare *ctx)
{
    const rn_fact *right = ctx->inputs[RN_PRODUCT_WEIGHTS];
    if (!rn_prepare_can_pack(ctx) || right->rank == 0) {
        return RN_OK;
    }

    matrix_stack stack = constant_stack(ctx);
    size_t size = rn_size_add(stack.views_size, rn_size_mul(stack.count, stack.packed_size));
    RN_TRY(rn_prepare_packed(ctx, size, pack_stack, &stack));

    if (((const rn_matmul_params *)ctx->params)->has_scale) {
        ctx->unpackable_inputs = 0;
    }
    return RN_OK;
}

void rn_matmul_list(rn_members *members, const rn_node *node)
{
    const rn_fact *right = &node->inputs[RN_PRODUCT_WEIGHTS]->fact;
    int64_t count = 1;
    for (int axis = 0; axis < right->rank - 2; axis++) {
        count *= right->shape[axis].constant;
    }
    RN_LIST_POINTER(members, node, prepared, &rn_weights_type, count);
}

static void unpack_stack(const rn_prepare *ctx, int input, void *target)
{
    (void)input;
    const rn_weights *views = ctx->prepared;
    matrix_stack stack = constant_stack(ctx);

    for (size_t i = 0; i < stack.count; i++) {
        rn_unpack(ctx->machine->kernels, ctx->machine->workers, &stack.first, views[i].panels,
                  (char *)target + i * stack.first.k * stack.first.n * sizeof(float));
    }
}

static rn_status matmul_unpack(const rn_prepare *ctx, int input, void *target)
{
    return rn_unpack_floats(ctx, input, unpack_stack, target);
}

static void matmul_clear_unread(void *params)
{
    rn_matmul_params *matmul = params;
    matmul->transpose_left = false;
    memset(&matmul->fused, 0, sizeof matmul->fused);
}

const rn_packer rn_matmul_packer = {1U << RN_PRODUCT_WEIGHTS, matmul_clear_unread, matmul_unpack};

static rn_status matmul_plan(rn_plan *ctx)
{
    return rn_matmul_plan(ctx, ctx->params);
}

static rn_status matmul_run(const rn_run *ctx)
{
    const rn_matmul_params *params = ctx->params;
    rn_epilogue epilogue = rn_fused_epilogue(ctx, &params->fused);
    rn_workers_accept_part(ctx->machine->workers, ctx->prepared != NULL);
    rn_matmul_run(ctx, &epilogue, rn_optional_data(ctx, RN_PRODUCT_RESIDUAL));
    return RN_OK;
}

rn_status rn_matmul_stream(rn_timing *ctx, const rn_matmul_params *params)
{
    int left_summed = ctx->infer->inputs[0]->rank - (params->transpose_left ? 2 : 1);
    int right_summed = RN_MAX(ctx->infer->inputs[1]->rank - (params->transpose_right ? 1 : 2), 0);

    if (ctx->receptive_fields[0].axis == left_summed ||
        ctx->receptive_fields[1].axis == right_summed) {
        return RN_CANNOT_STREAM(RN_SUMS_OVER_TIME);
    }
    return rn_stream_each_frame(ctx);
}

static rn_status matmul_stream(rn_timing *ctx)
{
    return rn_matmul_stream(ctx, ctx->infer->params);
}

const rn_op rn_op_matmul = {
    .id = RN_ID(matmul),
    .name = "MatMul",
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_MATMUL_DTYPES, RN_SAME_DTYPE}, {RN_MATMUL_DTYPES, RN_SAME_DTYPE | RN_WEIGHTS},
                 {RN_FLOATS, RN_SAME_DTYPE | RN_FUSED}, {RN_FLOATS, RN_SAME_DTYPE | RN_FUSED}),
    RN_OP_PARAMS(rn_matmul_params, NULL),
    .infer = matmul_infer,
    .prepare = rn_matmul_prepare,
    .list = RN_IF_FREEZING(rn_matmul_list),
    .packer = &rn_matmul_packer,
    .plan = matmul_plan,
    .run = matmul_run,
    .stream = matmul_stream,
    .run_group = rn_matmul_run_group,
};
