/* MatMulInteger and QLinearMatMul. */
#include "ops/linalg/matmul.h"

#include "ops/quant/product.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/tensor/walker.h"

static rn_status quant_matmul_infer(rn_infer *ctx)
{
    const rn_fact *left = ctx->inputs[rn_quant_operand_of(ctx->op, RN_QUANT_LEFT).data];
    const rn_fact *right = ctx->inputs[rn_quant_operand_of(ctx->op, RN_QUANT_RIGHT).data];

    rn_infer plain = *ctx;
    plain.inputs = (const rn_fact *[]){left, right};
    RN_TRY(rn_matmul_infer(&plain, &(rn_matmul_params){0}));

    int rows = left->rank >= 2 ? left->rank - 2 : RN_NO_AXIS;
    int columns = right->rank >= 2 ? right->rank - 1 : RN_NO_AXIS;
    RN_TRY(rn_quant_check_operand(ctx, RN_QUANT_LEFT, rows, left->rank - 1));
    RN_TRY(rn_quant_check_operand(ctx, RN_QUANT_RIGHT, columns, RN_MAX(right->rank - 2, 0)));
    return rn_quant_infer_dtype(ctx);
}

/* The scratch holds the centered left operand first. */
typedef struct {
    size_t m;
    size_t n;
    size_t k;
    size_t left_rows;       /* of all its matrices */
    rn_walk batch;          /* counts matrices */
    rn_quant_panels panels; /* of columns */
} matmul_plan;

static rn_status quant_matmul_plan(rn_plan *ctx)
{
    matmul_plan *plan = RN_PLAN_NEW(ctx, matmul_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    const rn_tensor *left = ctx->inputs[rn_quant_operand_of(ctx->op, RN_QUANT_LEFT).data];
    const rn_tensor *right = ctx->inputs[rn_quant_operand_of(ctx->op, RN_QUANT_RIGHT).data];
    int left_rank = RN_MAX(left->rank - 2, 0);
    int right_rank = RN_MAX(right->rank - 2, 0);

    plan->m = rn_tensor_extent(left, left_rank, left->rank - 1);
    plan->n = rn_tensor_extent(right, right_rank + 1, right->rank);
    plan->k = (size_t)left->shape[left->rank - 1];
    plan->left_rows = rn_tensor_extent(left, 0, left->rank - 1);

    /* With one right operand for all, the left ones are just more rows. */
    if (right_rank == 0) {
        plan->m = plan->left_rows;
        left_rank = 0;
    }

    rn_walk_init(&plan->batch, ctx->outputs[0]->shape, RN_MAX(left_rank, right_rank));
    rn_walk_add_broadcast(&plan->batch, left->shape, left_rank);
    rn_walk_add_broadcast(&plan->batch, right->shape, right_rank);
    rn_walk_merge(&plan->batch);

    plan->panels = (rn_quant_panels){
        .products = rn_walk_count(&plan->batch),
        .lines = plan->n,
        .others = plan->m,
        .length = plan->k,
    };
    rn_plan_scratch(ctx, rn_size_mul(rn_tensor_count(left), sizeof(int16_t)));
    rn_quant_plan_panels(ctx, &plan->panels);

    ctx->plan = plan;
    ctx->flops = 2.0 * (double)rn_tensor_count(ctx->outputs[0]) * (double)plan->k;
    return RN_OK;
}

static void center_rows(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    size_t k = ((const matmul_plan *)ctx->plan)->k;

    rn_quant_lines rows = {begin, end - begin, k, begin * k, .line_step = k, .element_step = 1};
    rn_quant_center(ctx, RN_QUANT_LEFT, rows, (int16_t *)ctx->scratch + begin * k);
}

static void multiply_panel(const rn_run *ctx, size_t product, size_t first_column, size_t count,
                           int16_t *panel)
{
    const matmul_plan *plan = ctx->plan;
    rn_cursor matrices;
    rn_cursor_start(&matrices, &plan->batch, product, product + 1);

    size_t right_matrix = (size_t)matrices.offsets[RN_QUANT_RIGHT];
    rn_quant_lines columns = {
        .first = right_matrix * plan->n + first_column,
        .count = count,
        .length = plan->k,
        .start = right_matrix * plan->k * plan->n + first_column,
        .line_step = 1,
        .element_step = plan->n,
    };
    rn_quant_center(ctx, RN_QUANT_RIGHT, columns, panel);

    float scales[RN_QUANT_PANEL_LINES];
    for (size_t i = 0; i < count; i++) {
        scales[i] = rn_quant_scale(ctx, RN_QUANT_RIGHT, columns.first + i);
    }

    rn_quant_sweep sweep = {plan->k, .many = panel, .count = count, .many_scales = scales};
    for (size_t i = 0; i < plan->m; i++) {
        size_t row = (size_t)matrices.offsets[RN_QUANT_LEFT] * plan->m + i;
        sweep.one = (const int16_t *)ctx->scratch + row * plan->k;
        sweep.one_scale = rn_quant_scale(ctx, RN_QUANT_LEFT, row);
        sweep.output_start = (product * plan->m + i) * plan->n + first_column;
        rn_quant_multiply(ctx, &sweep);
    }
}

static rn_status quant_matmul_run(const rn_run *ctx)
{
    const matmul_plan *plan = ctx->plan;
    rn_workers_for(ctx->machine->workers, plan->left_rows,
                   rn_workers_grain(RN_QUANT_WORK_PER_THREAD, plan->k), center_rows, (void *)ctx);
    rn_quant_run_panels(ctx, &plan->panels, multiply_panel);
    return RN_OK;
}

#define QUANT_MATMUL                                                     \
    .first_opset = 10, .flags = RN_OP_PURE, .infer = quant_matmul_infer, \
    .plan = quant_matmul_plan, .run = quant_matmul_run, .stream = rn_stream_each_frame

const rn_op rn_op_matmul_integer = {
    .id = RN_ID(matmul_integer),
    .name = "MatMulInteger",
    RN_OP_INPUTS(RN_INTEGER_PRODUCT_INPUTS),
    QUANT_MATMUL,
};

const rn_op rn_op_qlinear_matmul = {
    .id = RN_ID(qlinear_matmul),
    .name = "QLinearMatMul",
    RN_OP_INPUTS(RN_QLINEAR_PRODUCT_INPUTS(RN_FLOATS & ~RN_SET(RN_F64))),
    QUANT_MATMUL,
};
