/* Packs a recurrent layer's weights of bytes, and multiplies floats by them. */
#include "ops/rnn/quantized.h"

#include "ops/kernels/integer_gemm.h"
#include "ops/quant/bytes.h"

enum {
    WEIGHT_INPUTS = 1U << RN_RECURRENT_INPUT_WEIGHTS | 1U << RN_RECURRENT_STATE_WEIGHTS,
    SCALING_INPUTS = (1U << RN_RECURRENT_INPUT_COUNT) - (1U << RN_RECURRENT_FIRST_SCALE),
    PACKED_INPUTS = WEIGHT_INPUTS | SCALING_INPUTS,
};

static rn_conv_shape shape_of(const rn_recurrent_matrix *matrix)
{
    return rn_integer_matrix_shape(matrix->packed.k, matrix->packed.n);
}

/* The size of an array with a float for each column. */
static size_t factors_size(const rn_recurrent_matrix *matrix)
{
    return rn_size_round_up(matrix->packed.n * sizeof(float), RN_ALIGNMENT);
}

/* A packed matrix is the scales of its columns, and then its integers. */
static size_t matrix_size(const rn_kernels *kernels, const rn_recurrent_matrix *matrix)
{
    rn_conv_shape shape = shape_of(matrix);
    return rn_size_add(factors_size(matrix), rn_integer_conv_packed_size(kernels, &shape));
}

size_t rn_quantized_packed_size(const rn_kernels *kernels, const rn_recurrent_weights *weights)
{
    size_t size = 0;
    for (size_t direction = 0; direction < RN_COUNT_OF(weights->at); direction++) {
        for (int product = RN_FROM_INPUT; product <= RN_FROM_STATE; product++) {
            size = rn_size_add(size, matrix_size(kernels, &weights->at[direction][product]));
        }
    }
    return size;
}

static void pack_matrix(rn_recurrent_matrix *matrix, const rn_machine *machine,
                        const rn_tensor *const *inputs, size_t direction, int product, char *memory)
{
    const rn_tensor *weights = inputs[RN_RECURRENT_INPUT_WEIGHTS + product];
    const rn_tensor *scales = inputs[RN_RECURRENT_FIRST_SCALE + 2 * product];
    const rn_tensor *zero_points = inputs[RN_RECURRENT_FIRST_SCALE + 2 * product + 1];
    size_t n = matrix->packed.n;

    float *column_scales = (float *)memory;
    size_t step = scales->rank == 2 ? 1 : 0;
    size_t first = scales->rank == 2 ? direction * n : direction;
    for (size_t column = 0; column < n; column++) {
        column_scales[column] = (float)rn_tensor_real(scales, first + column * step);
    }

    rn_conv_shape shape = shape_of(matrix);
    rn_byte_weights source = {
        .data = (const uint8_t *)weights->data + direction * matrix->packed.k * n,
        .is_signed = weights->dtype == RN_I8,
        .output_stride = 1,
        .input_stride = n,
        .zero_points = (const uint8_t *)zero_points->data + first,
        .zero_point_step = step,
    };
    matrix->scales = column_scales;
    matrix->integers = rn_integer_conv_pack(machine->kernels, machine->workers, &shape, &source,
                                            memory + factors_size(matrix));
}

void rn_quantized_bind(rn_recurrent_weights *weights, const rn_machine *machine,
                       const rn_tensor *const *inputs, char *memory)
{
    size_t directions = (size_t)inputs[RN_RECURRENT_INPUT_WEIGHTS]->shape[0];

    for (size_t direction = 0; direction < directions; direction++) {
        for (int product = RN_FROM_INPUT; product <= RN_FROM_STATE; product++) {
            rn_recurrent_matrix *matrix = &weights->at[direction][product];
            pack_matrix(matrix, machine, inputs, direction, product, memory);
            memory += matrix_size(machine->kernels, matrix);
        }
    }
}

rn_status rn_quantized_prepare(rn_prepare *ctx)
{
    rn_tensor constants[RN_RECURRENT_INPUT_COUNT];
    const rn_tensor *inputs[RN_RECURRENT_INPUT_COUNT] = {0};

    for (int i = RN_RECURRENT_INPUT_WEIGHTS; i < RN_RECURRENT_INPUT_COUNT; i++) {
        if ((PACKED_INPUTS >> i & 1) != 0) {
            if (ctx->inputs[i]->data == NULL) {
                return RN_OK;
            }
            RN_TRY(rn_fact_to_tensor(ctx->inputs[i], &constants[i]));
            inputs[i] = &constants[i];
        }
    }

    rn_recurrent_weights *weights = RN_ARENA_NEW(ctx->arena, rn_recurrent_weights, 1);
    if (weights == NULL) {
        return RN_FAIL_MEMORY();
    }
    rn_recurrent_describe(ctx->op->data, ctx->params,
                          (size_t)inputs[RN_RECURRENT_INPUT_WEIGHTS]->shape[1],
                          (size_t)inputs[RN_RECURRENT_STATE_WEIGHTS]->shape[1], weights);

    char *memory = rn_arena_allocate_bulk(ctx->arena,
                                          rn_quantized_packed_size(ctx->machine->kernels, weights));
    if (memory == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_quantized_bind(weights, ctx->machine, inputs, memory);
    ctx->prepared = weights;
    ctx->packed_inputs = PACKED_INPUTS;
    return RN_OK;
}

const rn_packer rn_quantized_packer = {PACKED_INPUTS, .clear_unread = rn_recurrent_clear_unread};

/* The scratch holds the factors of the columns, then the quantized rows, then the kernel's own. */
static size_t own_size(const rn_recurrent_matrix *matrix, size_t rows)
{
    return factors_size(matrix) + rn_size_round_up(rows * matrix->packed.k, RN_ALIGNMENT);
}

size_t rn_quantized_scratch_size(const rn_kernels *kernels, const rn_recurrent_weights *weights,
                                 size_t rows, int threads)
{
    rn_window_problem window = rn_integer_matrix_window(rows);

    size_t size = 0;
    for (int product = RN_FROM_INPUT; product <= RN_FROM_STATE; product++) {
        const rn_recurrent_matrix *matrix = &weights->at[0][product];
        rn_conv_shape shape = shape_of(matrix);
        size_t workspace = rn_integer_conv_scratch_size(kernels, &shape, &window, threads);
        size = RN_MAX(size, own_size(matrix, rows) + workspace);
    }
    return rn_size_round_up(size, RN_ALIGNMENT);
}

void rn_quantized_multiply(rn_workers *workers, const rn_recurrent_matrix *matrix,
                           const float *bias, const rn_recurrent_rows *rows,
                           const rn_interval *range, char *scratch)
{
    const struct rn_quantization_kernels *kernels = matrix->integers->kernels->quantization;
    size_t count = rows->steps * rows->sequences;
    size_t k = matrix->packed.k;

    rn_interval own_range = {0, 0};
    for (size_t row = 0; range == NULL && row < count; row++) {
        kernels->measure(rn_recurrent_row(rows, row), k, &own_range);
    }
    rn_quantization quantization = rn_quantization_fit(range != NULL ? *range : own_range);

    uint8_t *bytes = (uint8_t *)scratch + factors_size(matrix);
    for (size_t row = 0; row < count; row++) {
        kernels->quantize(&quantization, rn_recurrent_row(rows, row), bytes + row * k, k);
    }

    float *factors = (float *)scratch;
    for (size_t column = 0; column < matrix->packed.n; column++) {
        factors[column] = quantization.scale * matrix->scales[column];
    }

    rn_integer_epilogue epilogue = {
        .factors = factors,
        .factor_step = 1,
        .real.bias = bias != NULL ? bias + matrix->bias_offset : NULL,
    };
    rn_integer_problem problem = {
        .window = rn_integer_matrix_window(count),
        .input = bytes,
        .input_zero_point = (uint8_t)quantization.zero_point,
        .output = rows->output,
    };
    rn_integer_conv_run(matrix->integers, workers, &epilogue, &problem,
                        scratch + own_size(matrix, count));
}
