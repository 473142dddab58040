/* The matrix products of a recurrent layer whose weights are bytes, and which quantizes as it goes.
 */
#include "ops/rnn/quantized.h"

#include "ops/kernels/integer_gemm.h"
#include "ops/quant/bytes.h"

static int scale_input(int product)
{
    return RN_RECURRENT_FIRST_SCALE + 2 * product;
}

static rn_status pack_matrix(rn_prepare *ctx, size_t direction, int product,
                             rn_recurrent_matrix *matrix)
{
    const rn_fact *weights = ctx->inputs[RN_RECURRENT_INPUT_WEIGHTS + product];
    const rn_fact *scales = ctx->inputs[scale_input(product)];
    const rn_fact *zero_points = ctx->inputs[scale_input(product) + 1];
    size_t k = matrix->packed.k;
    size_t n = matrix->packed.n;

    const rn_kernels *kernels = ctx->machine->kernels;
    rn_conv_shape shape = {{1, {1}, {1}, {1}}, .groups = 1, .in_channels = k, .out_channels = n};
    void *memory = rn_arena_allocate_bulk(ctx->arena, rn_integer_conv_packed_size(kernels, &shape));
    float *column_scales = RN_ARENA_NEW(ctx->arena, float, n);
    if (memory == NULL || column_scales == NULL) {
        return RN_FAIL_MEMORY();
    }

    size_t step = scales->rank == 2 ? 1 : 0;
    size_t first = scales->rank == 2 ? direction * n : direction;
    for (size_t column = 0; column < n; column++) {
        column_scales[column] = (float)rn_fact_real(scales, (int64_t)(first + column * step));
    }

    rn_byte_weights source = {
        .data = (const uint8_t *)weights->data + direction * k * n,
        .is_signed = weights->dtype == RN_I8,
        .output_stride = 1,
        .input_stride = n,
        .zero_points = (const uint8_t *)zero_points->data + first,
        .zero_point_step = step,
    };
    matrix->integers = rn_integer_conv_pack(kernels, ctx->machine->pool, &shape, &source, memory);
    matrix->scales = column_scales;
    return RN_OK;
}

rn_status rn_quantized_prepare(rn_prepare *ctx)
{
    uint32_t packed = 0;
    for (int i = RN_RECURRENT_INPUT_WEIGHTS; i < ctx->input_count; i++) {
        if (i <= RN_RECURRENT_STATE_WEIGHTS || i >= RN_RECURRENT_FIRST_SCALE) {
            if (ctx->inputs[i]->data == NULL) {
                return RN_OK;
            }
            packed |= 1U << i;
        }
    }

    rn_recurrent_weights *weights = RN_ARENA_NEW(ctx->arena, rn_recurrent_weights, 1);
    if (weights == NULL) {
        return RN_FAIL_MEMORY();
    }
    rn_recurrent_describe(ctx->op->data, ctx->params, ctx->machine->kernels,
                          (size_t)ctx->inputs[RN_RECURRENT_INPUT_WEIGHTS]->shape[1].constant,
                          (size_t)ctx->inputs[RN_RECURRENT_STATE_WEIGHTS]->shape[1].constant,
                          weights);

    for (size_t direction = 0; direction < (size_t)rn_direction_count(ctx->params); direction++) {
        for (int product = RN_FROM_INPUT; product <= RN_FROM_STATE; product++) {
            RN_TRY(pack_matrix(ctx, direction, product, &weights->at[direction][product]));
        }
    }

    ctx->prepared = weights;
    ctx->packed_inputs = packed;
    return RN_OK;
}

/* The scratch holds the factors of the columns, then the quantized rows, then the kernel's own. */
static size_t factors_size(const rn_recurrent_matrix *matrix)
{
    return rn_size_round_up(matrix->packed.n * sizeof(float), RN_ALIGNMENT);
}

static size_t own_size(const rn_recurrent_matrix *matrix, size_t rows)
{
    return factors_size(matrix) + rn_size_round_up(rows * matrix->packed.k, RN_ALIGNMENT);
}

static rn_window_problem window_of(size_t rows)
{
    return (rn_window_problem){
        .batch = 1, .input_size = {(int64_t)rows}, .output_size = {(int64_t)rows}};
}

size_t rn_quantized_scratch_size(const rn_plan *ctx, size_t rows)
{
    const rn_recurrent_weights *weights = ctx->prepared;
    rn_window_problem window = window_of(rows);

    size_t size = 0;
    for (int product = RN_FROM_INPUT; product <= RN_FROM_STATE; product++) {
        const rn_recurrent_matrix *matrix = &weights->at[0][product];
        size_t workspace = rn_integer_conv_scratch_size(&matrix->integers->shape, &window,
                                                        rn_pool_size(ctx->machine->pool));
        size = RN_MAX(size, own_size(matrix, rows) + workspace);
    }
    return rn_size_round_up(size, RN_ALIGNMENT);
}

void rn_quantized_multiply(rn_pool *pool, const rn_recurrent_matrix *matrix, const float *bias,
                           const rn_recurrent_rows *rows, const rn_interval *range, char *scratch)
{
    const struct rn_levels_kernels *kernels = matrix->integers->kernels->levels;
    size_t count = rows->steps * rows->sequences;
    size_t k = matrix->packed.k;

    rn_interval own_range = {0, 0};
    for (size_t row = 0; range == NULL && row < count; row++) {
        kernels->measure(rn_recurrent_row(rows, row), k, &own_range);
    }
    rn_levels levels = rn_levels_fit(range != NULL ? *range : own_range);

    uint8_t *bytes = (uint8_t *)scratch + factors_size(matrix);
    for (size_t row = 0; row < count; row++) {
        kernels->quantize(&levels, rn_recurrent_row(rows, row), bytes + row * k, k);
    }

    float *factors = (float *)scratch;
    for (size_t column = 0; column < matrix->packed.n; column++) {
        factors[column] = levels.scale * matrix->scales[column];
    }

    rn_integer_epilogue epilogue = {
        .factors = factors,
        .factor_step = 1,
        .real.bias = bias != NULL ? bias + matrix->bias_offset : NULL,
    };
    rn_integer_problem problem = {
        .window = window_of(count),
        .input = bytes,
        .input_zero_point = (uint8_t)levels.zero_point,
        .output = rows->output,
    };
    rn_integer_conv_run(matrix->integers, pool, &epilogue, &problem,
                        scratch + own_size(matrix, count));
}
