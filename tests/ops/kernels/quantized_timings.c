/* A typical call of every kernel that reads bytes or fewer bits. */
#include "ops/kernels/block_gemm.h"
#include "ops/kernels/integer_gemm.h"
#include "tests/ops/kernels/stopwatch.h"
#include "tests/ops/kernels/timings.h"

enum {
    COUNT = 2048,
    ROWS = 96,
    SIDE = 256,
};

static uint8_t *random_bytes(size_t count, int64_t highest)
{
    uint8_t *bytes = test_guarded(count);
    for (size_t i = 0; i < count; i++) {
        bytes[i] = (uint8_t)test_random_int(0, highest);
    }
    return bytes;
}

static void time_levels(const rn_kernels *kernels)
{
    rn_quantization quantization = {0.01F, INT8_MAX, 0};
    float *reals = test_guarded_floats(COUNT);
    uint8_t *bytes = test_guarded(COUNT);

    TIMED (kernels, "quantize", COUNT) {
        kernels->quantization->quantize(&quantization, reals, bytes, COUNT);
    }
    TIMED (kernels, "dequantize", COUNT) {
        kernels->quantization->dequantize(&quantization, bytes, reals, COUNT);
    }
    TIMED (kernels, "measure", COUNT) {
        kernels->quantization->measure(reals, COUNT, &(rn_interval){0, 0});
    }
}

static void time_bytes(const rn_kernels *kernels, const char *name, int64_t largest_input)
{
    rn_conv_shape shape = {{1, {1}, {1}, {1}}, 1, SIDE, SIDE, false};
    rn_byte_weights weights = {random_bytes(SIDE * SIDE, UINT8_MAX), true, SIDE, .input_stride = 1};
    void *memory = test_guarded(rn_integer_conv_packed_size(kernels, &shape));
    const rn_integer_conv *conv = rn_integer_conv_pack(kernels, NULL, &shape, &weights, memory);

    rn_integer_epilogue epilogue = {.factors = &(float){1e-4F}, .quantization.output.scale = 1};
    rn_integer_problem problem = {
        .window = {.batch = 1, .input_size = {ROWS}, .output_size = {ROWS}},
        .input = random_bytes(ROWS * SIDE, largest_input),
        .output = test_guarded(ROWS * SIDE),
    };
    void *scratch = test_guarded(rn_integer_conv_scratch_size(&shape, &problem.window, 1));

    TIMED (kernels, name, 2 * ROWS * SIDE * SIDE) {
        rn_integer_conv_run(conv, NULL, &epilogue, &problem, scratch);
    }
}

static void read_ones(const void *context, size_t column, size_t first, size_t count, float *scales,
                      float *zero_points)
{
    (void)context;
    (void)column;
    (void)first;
    for (size_t i = 0; i < count; i++) {
        scales[i] = zero_points[i] = 1;
    }
}

static void time_blocks(const rn_kernels *kernels, const char *name, size_t rows, bool rounds_input)
{
    rn_block_shape shape = {SIDE, SIDE, .block_size = 32, .bits = 4, .rounds_input = rounds_input};
    rn_block_weights weights = {random_bytes(SIDE * SIDE / 2, UINT8_MAX), read_ones, NULL};
    float *panels = test_guarded(rn_block_packed_size(kernels, &shape));
    rn_block_pack(kernels, NULL, &shape, &weights, panels);

    rn_block_product product = {
        .kernels = kernels,
        .shape = shape,
        .panels = panels,
        .rows = rows,
        .input = test_guarded_floats(rows * SIDE),
        .output = test_guarded_floats(rows * SIDE),
        .arranged = test_guarded(rn_block_scratch_size(&shape, rows)),
    };
    TIMED (kernels, name, 2 * rows * SIDE * SIDE) {
        rn_block_multiply(&product, NULL);
    }
}

void time_quantized_kernels(const rn_kernels *kernels)
{
    time_levels(kernels);
    time_bytes(kernels, "int8 product, 96x256 by 256x256", INT8_MAX);
    time_bytes(kernels, "int8 product, all inputs large", UINT8_MAX);
    time_blocks(kernels, "int4 product, 1x256 by 256x256", 1, false);
    time_blocks(kernels, "int4 product, 96 rows", ROWS, false);
    time_blocks(kernels, "int4 product, 1 row of bytes", 1, true);
    time_blocks(kernels, "int4 product, 96 rows of bytes", ROWS, true);
}
