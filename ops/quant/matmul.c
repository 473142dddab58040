/* MatMulInteger and QLinearMatMul. */
#include "ops/linalg/matmul.h"

#include "ops/kernels/integer_gemm.h"
#include "ops/quant/float8_matmul.h"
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

/* How each thread's scratch is divided for the vector kernels. It starts with the factors. */
typedef struct {
    size_t packed;
    size_t workspace;
    size_t size;
} kernel_scratch;

/* Without the kernels, the scratch holds the centered left operand first. */
typedef struct {
    size_t m;
    size_t n;
    size_t k;
    size_t left_rows; /* of all its matrices */
    rn_walk batch;    /* counts matrices */

    bool has_floats;
    bool has_kernel;
    kernel_scratch own;
    rn_quant_panels panels; /* of columns */
} matmul_plan;

static bool is_single(const rn_tensor *numbers)
{
    return numbers == NULL || rn_tensor_count(numbers) == 1;
}

/* The kernels take one scale and one zero point for all the rows. */
static bool suits_kernel(const rn_plan *ctx, const matmul_plan *plan)
{
    rn_quant_operand left = rn_quant_operand_of(ctx->op, RN_QUANT_LEFT);
    return plan->k > 0 && is_single(ctx->inputs[left.zero_point]) &&
           (!rn_quant_is_scaled(ctx->op) || is_single(ctx->inputs[left.scale]));
}

static void plan_kernel(rn_plan *ctx, matmul_plan *plan)
{
    const rn_kernels *kernels = ctx->machine->kernels;
    rn_conv_shape shape = rn_integer_matrix_shape(plan->k, plan->n);
    rn_window_problem window = rn_integer_matrix_window(plan->m);
    int threads = rn_workers_count(ctx->machine->workers);

    kernel_scratch *own = &plan->own;
    own->packed = rn_size_round_up(rn_size_mul(plan->n, sizeof(float)), RN_ALIGNMENT);
    own->workspace = rn_size_add(own->packed, rn_integer_conv_packed_size(kernels, &shape));
    own->size = rn_size_add(own->workspace,
                            rn_integer_conv_scratch_size(kernels, &shape, &window, threads));

    if (rn_walk_count(&plan->batch) > 1) {
        rn_plan_thread_scratch(ctx, own->size);
    } else {
        rn_plan_scratch(ctx, own->size);
    }
}

static void plan_panels(rn_plan *ctx, matmul_plan *plan)
{
    plan->panels = (rn_quant_panels){
        .products = rn_walk_count(&plan->batch),
        .lines = plan->n,
        .others = plan->m,
        .length = plan->k,
    };
    rn_plan_scratch(ctx, rn_size_mul(plan->left_rows * plan->k, sizeof(int16_t)));
    rn_quant_plan_panels(ctx, &plan->panels);
}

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

    plan->has_kernel = suits_kernel(ctx, plan);
    plan->has_floats = rn_float8_matmul_suits(ctx);
    if (plan->has_floats) {
        rn_float8_matmul_plan(ctx);
    } else {
        (plan->has_kernel ? plan_kernel : plan_panels)(ctx, plan);
    }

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

static rn_byte_weights right_matrix(const rn_run *ctx, size_t matrix)
{
    const matmul_plan *plan = ctx->plan;
    rn_quant_operand right = rn_quant_operand_of(ctx->op, RN_QUANT_RIGHT);
    const rn_tensor *zero_points = ctx->inputs[right.zero_point];

    rn_byte_weights weights = {
        .data = (const uint8_t *)ctx->inputs[right.data]->data + matrix * plan->k * plan->n,
        .is_signed = ctx->inputs[right.data]->dtype == RN_I8,
        .output_stride = 1,
        .input_stride = plan->n,
        .zero_point_step = !is_single(zero_points),
    };
    if (zero_points != NULL) {
        weights.zero_points =
            (const uint8_t *)zero_points->data + matrix * plan->n % rn_tensor_count(zero_points);
    }
    return weights;
}

/* From sums to the output's steps, for the QLinear form. `factors` has room for the columns. */
static rn_integer_epilogue requantizing(const rn_run *ctx, size_t matrix, float *factors)
{
    const matmul_plan *plan = ctx->plan;
    float left_scale = rn_quant_scale(ctx, RN_QUANT_LEFT, 0);
    float output_scale = (float)rn_tensor_real(ctx->inputs[RN_QUANT_OUTPUT_SCALE], 0);
    for (size_t i = 0; i < plan->n; i++) {
        factors[i] =
            left_scale * rn_quant_scale(ctx, RN_QUANT_RIGHT, matrix * plan->n + i) / output_scale;
    }

    rn_quantization levels = {
        .scale = 1,
        .zero_point = (int32_t)rn_tensor_real(ctx->inputs[RN_QUANT_OUTPUT_ZERO_POINT], 0),
        .lowest = ctx->outputs[0]->dtype == RN_I8 ? INT8_MIN : 0,
    };
    return (rn_integer_epilogue){
        .factors = factors, .factor_step = 1, .quantization.output = levels};
}

static void multiply_matrices(const rn_run *ctx, rn_workers *workers, size_t product, char *scratch)
{
    const matmul_plan *plan = ctx->plan;
    rn_cursor matrices;
    rn_cursor_start(&matrices, &plan->batch, product, product + 1);
    size_t right = (size_t)matrices.offsets[RN_QUANT_RIGHT];

    rn_conv_shape shape = rn_integer_matrix_shape(plan->k, plan->n);
    rn_byte_weights weights = right_matrix(ctx, right);
    const rn_integer_conv *packed = rn_integer_conv_pack(ctx->machine->kernels, workers, &shape,
                                                         &weights, scratch + plan->own.packed);
    rn_integer_epilogue epilogue = rn_quant_is_scaled(ctx->op)
                                       ? requantizing(ctx, right, (float *)scratch)
                                       : (rn_integer_epilogue){0};

    rn_quant_operand left = rn_quant_operand_of(ctx->op, RN_QUANT_LEFT);
    const rn_tensor *input = ctx->inputs[left.data];
    const rn_tensor *output = ctx->outputs[0];
    const uint8_t *zero_point = rn_optional_data(ctx, left.zero_point);
    rn_integer_problem problem = {
        .window = rn_integer_matrix_window(plan->m),
        .input = (const uint8_t *)input->data +
                 (size_t)matrices.offsets[RN_QUANT_LEFT] * plan->m * plan->k,
        .input_is_signed = input->dtype == RN_I8,
        .input_zero_point = zero_point != NULL ? *zero_point : 0,
        .output = (char *)output->data + product * plan->m * plan->n * rn_dtype_size(output->dtype),
    };
    rn_integer_conv_run(packed, workers, &epilogue, &problem, scratch + plan->own.workspace);
}

static void multiply_products(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    const matmul_plan *plan = ctx->plan;
    for (size_t product = begin; product < end && rn_run_goes_on(ctx); product++) {
        multiply_matrices(ctx, rn_workers_alone(ctx->machine->workers), product,
                          rn_thread_scratch(ctx->scratch, plan->own.size, thread));
    }
}

static void run_kernel(const rn_run *ctx)
{
    const matmul_plan *plan = ctx->plan;
    size_t products = rn_walk_count(&plan->batch);
    if (products == 1) {
        multiply_matrices(ctx, ctx->machine->workers, 0, ctx->scratch);
        return;
    }

    size_t work = rn_size_mul(plan->m, plan->k * plan->n);
    rn_workers_for(ctx->machine->workers, products,
                   rn_workers_grain(RN_QUANT_WORK_PER_THREAD, work), multiply_products,
                   (void *)ctx);
}

static rn_status quant_matmul_run(const rn_run *ctx)
{
    const matmul_plan *plan = ctx->plan;
    if (plan->has_floats) {
        rn_float8_matmul_run(ctx, (rn_float8_products){plan->m, plan->n, plan->k, &plan->batch});
        return RN_OK;
    }
    if (plan->has_kernel) {
        run_kernel(ctx);
        return RN_OK;
    }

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
    RN_OP_INPUTS(
        RN_QLINEAR_PRODUCT_INPUTS(RN_QUANT_BYTES | RN_FLOAT8S, RN_FLOATS & ~RN_SET(RN_F64))),
    QUANT_MATMUL,
};
