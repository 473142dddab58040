/* Products of 8-bit floats. Both operands are dequantized into the scratch, and summed in float64.
 */
#include "ops/quant/float8_matmul.h"

#include "ops/quant/product.h"
#include "ops/shared/running.h"

typedef struct {
    const rn_run *ctx;
    rn_float8_products products;
    const double *left;
    const double *right;
} float8_job;

static size_t count_of(const rn_op *op, const rn_tensor *const *inputs, int side)
{
    return rn_tensor_count(inputs[rn_quant_operand_of(op, side).data]);
}

bool rn_float8_matmul_suits(const rn_plan *ctx)
{
    rn_dtype_set dtypes = RN_SET(ctx->outputs[0]->dtype);
    for (int side = RN_QUANT_LEFT; side <= RN_QUANT_RIGHT; side++) {
        dtypes |= RN_SET(ctx->inputs[rn_quant_operand_of(ctx->op, side).data]->dtype);
    }
    return (dtypes & RN_FLOAT8S) != 0;
}

void rn_float8_matmul_plan(rn_plan *ctx)
{
    size_t count = rn_size_add(count_of(ctx->op, ctx->inputs, RN_QUANT_LEFT),
                               count_of(ctx->op, ctx->inputs, RN_QUANT_RIGHT));
    rn_plan_scratch(ctx, rn_size_mul(count, sizeof(double)));
}

/* The operand is a stack of matrices of `k` by `width`. Each column has a scale and a zero point.
 */
static void dequantize(const rn_run *ctx, int side, size_t k, size_t width, double *reals)
{
    rn_quant_operand operand = rn_quant_operand_of(ctx->op, side);
    const rn_tensor *data = ctx->inputs[operand.data];
    const rn_tensor *zero_points = ctx->inputs[operand.zero_point];
    size_t count = rn_tensor_count(data);
    if (count == 0) {
        return;
    }

    rn_convert(reals, RN_F64, data->data, data->dtype, count);
    for (size_t line = 0; line < count / k; line++) {
        double zero_point = rn_tensor_real(zero_points, line % rn_tensor_count(zero_points));
        double scale = rn_quant_scale(ctx, side, line);
        double *column = reals + line / width * k * width + line % width;
        for (size_t i = 0; i < k; i++) {
            column[i * width] = (column[i * width] - zero_point) * scale;
        }
    }
}

static void quantize(const rn_run *ctx, const double *sums, size_t first, size_t count)
{
    const rn_tensor *output = ctx->outputs[0];
    double scale = rn_tensor_real(ctx->inputs[RN_QUANT_OUTPUT_SCALE], 0);
    float zero_point = (float)rn_tensor_real(ctx->inputs[RN_QUANT_OUTPUT_ZERO_POINT], 0);
    bool is_float = rn_dtype_is_float(output->dtype);

    /* An integer is rounded before its zero point is added, and a float after. */
    float values[RN_QUANT_SPAN];
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)(sums[i] / scale) + (is_float ? zero_point : 0);
    }

    char *target = (char *)output->data + first;
    if (is_float) {
        rn_convert(target, output->dtype, values, RN_F32, count);
        return;
    }

    float zero_points[RN_QUANT_SPAN];
    rn_quant_fill(zero_points, zero_point, count);
    rn_quant_round(target, output->dtype, values, zero_points, count);
}

static void multiply_rows(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const float8_job *job = context;
    size_t m = job->products.m;
    size_t n = job->products.n;
    size_t k = job->products.k;

    for (size_t row = begin; row < end && rn_run_goes_on(job->ctx); row++) {
        rn_cursor matrices;
        rn_cursor_start(&matrices, job->products.batch, row / m, row / m + 1);
        const double *left =
            job->left + ((size_t)matrices.offsets[RN_QUANT_LEFT] * m + row % m) * k;
        const double *right = job->right + (size_t)matrices.offsets[RN_QUANT_RIGHT] * k * n;

        for (size_t first = 0; first < n; first += RN_QUANT_SPAN) {
            size_t count = RN_MIN(n - first, RN_QUANT_SPAN);
            double sums[RN_QUANT_SPAN] = {0};
            for (size_t i = 0; i < k; i++) {
                for (size_t j = 0; j < count; j++) {
                    sums[j] += left[i] * right[i * n + first + j];
                }
            }
            quantize(job->ctx, sums, row * n + first, count);
        }
    }
}

void rn_float8_matmul_run(const rn_run *ctx, rn_float8_products products)
{
    double *left = (double *)ctx->scratch;
    double *right = left + count_of(ctx->op, ctx->inputs, RN_QUANT_LEFT);
    dequantize(ctx, RN_QUANT_LEFT, products.k, 1, left);
    dequantize(ctx, RN_QUANT_RIGHT, products.k, products.n, right);

    float8_job job = {ctx, products, left, right};
    rn_workers_for(ctx->machine->workers, rn_walk_count(products.batch) * products.m,
                   rn_workers_grain(RN_QUANT_WORK_PER_THREAD, products.k * products.n),
                   multiply_rows, &job);
}
