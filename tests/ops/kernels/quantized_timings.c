/* A typical call of every kernel that reads bytes or fewer bits. */
#include "ops/kernels/block_gemm.h"
#include "ops/kernels/byte_pooling.h"
#include "ops/kernels/integer_winograd.h"
#include "tests/ops/kernels/stopwatch.h"
#include "tests/ops/kernels/timings.h"

enum {
    COUNT = 2048,
    ROWS = 96,
    SIDE = 256,
    MAP_SIDE = 16,
    CHANNELS = 64,
    MAP_SIZE = MAP_SIDE * MAP_SIDE * CHANNELS,
    TAPS = 9,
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

    const uint8_t *entries = random_bytes(RN_BYTE_LEVELS, UINT8_MAX);
    TIMED (kernels, "look up bytes", COUNT) {
        kernels->quantization->look_up(entries, bytes, bytes, COUNT);
    }

    rn_byte_arithmetic sum = {quantization, quantization, .result = quantization};
    TIMED (kernels, "add bytes", COUNT) {
        kernels->quantization->combine(&sum, bytes, bytes, COUNT, bytes, COUNT);
    }
    TIMED (kernels, "truncate to bytes", COUNT) {
        kernels->quantization->truncate(reals, bytes, COUNT);
    }

    const ptrdiff_t rows = COUNT / CHANNELS;
    TIMED (kernels, "transpose bytes, 32x64", COUNT) {
        kernels->quantization->transpose((uint8_t *)reals, CHANNELS, bytes, rows, rows, CHANNELS);
    }
}

static const rn_taps three_by_three = {2, {3, 3}, {1, 1}, {1, 1}};

static const rn_window_problem padded_map = {
    .batch = 1,
    .input_size = {MAP_SIDE, MAP_SIDE},
    .output_size = {MAP_SIDE, MAP_SIDE},
    .pads = {1, 1},
};

static void time_byte_pools(const rn_kernels *kernels)
{
    rn_byte_pooling job = {{RN_POOLING_AVERAGE, three_by_three, CHANNELS},
                           {.scale = 1},
                           random_bytes(MAP_SIZE, UINT8_MAX),
                           test_guarded_floats(MAP_SIZE)};

    TIMED (kernels, "int8 max pooling 3x3, 16x16x64", TAPS * MAP_SIZE) {
        rn_pooling_walk(NULL, &job.pooling, &padded_map, kernels->byte_pooling->maximize, &job);
    }
    TIMED (kernels, "int8 average pooling 3x3", TAPS * MAP_SIZE) {
        rn_pooling_walk(NULL, &job.pooling, &padded_map, kernels->byte_pooling->average, &job);
    }
}

static const rn_integer_conv *pack_filters(const rn_kernels *kernels, size_t groups)
{
    rn_conv_shape shape = {three_by_three, groups, CHANNELS, CHANNELS, false};
    size_t depth = TAPS * CHANNELS / groups;
    rn_byte_weights weights = {random_bytes(depth * CHANNELS, UINT8_MAX), true, depth,
                               .input_stride = 1};
    void *memory = test_guarded(rn_integer_conv_packed_size(kernels, &shape));
    return rn_integer_conv_pack(kernels, NULL, &shape, &weights, memory);
}

static void time_byte_filters(const rn_kernels *kernels)
{
    rn_integer_epilogue epilogue = {.factors = &(float){1e-4F}, .quantization.output.scale = 1};
    rn_integer_problem problem = {padded_map, random_bytes(MAP_SIZE, UINT8_MAX),
                                  .output = test_guarded(MAP_SIZE)};

    const rn_integer_conv *conv = pack_filters(kernels, CHANNELS);
    void *scratch =
        test_guarded(rn_integer_conv_scratch_size(kernels, &conv->shape, &padded_map, 1));
    TIMED (kernels, "int8 depthwise 3x3, 16x16x64", 2 * TAPS * MAP_SIZE) {
        rn_integer_conv_run(conv, NULL, &epilogue, &problem, scratch);
    }

    conv = pack_filters(kernels, 1);
    void *weights = test_guarded(rn_integer_winograd_packed_size(kernels, &conv->shape));
    TIMED (kernels, "int8 Winograd's weights, 64x64", TAPS * CHANNELS * CHANNELS) {
        rn_integer_winograd_pack(conv, NULL, weights);
    }

    scratch = test_guarded(rn_integer_winograd_scratch_size(kernels, &conv->shape, &padded_map, 1));
    TIMED (kernels, "int8 Winograd 3x3, 16x16x64", 2 * TAPS * CHANNELS * MAP_SIZE) {
        rn_integer_winograd_run(conv, weights, NULL, &epilogue, &problem, scratch);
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
    void *scratch = test_guarded(rn_integer_conv_scratch_size(kernels, &shape, &problem.window, 1));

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
    time_byte_pools(kernels);
    time_byte_filters(kernels);
    time_bytes(kernels, "int8 product, 96x256 by 256x256", INT8_MAX);
    time_bytes(kernels, "int8 product, all inputs large", UINT8_MAX);
    time_blocks(kernels, "int4 product, 1x256 by 256x256", 1, false);
    time_blocks(kernels, "int4 product, 96 rows", ROWS, false);
    time_blocks(kernels, "int4 product, 1 row of bytes", 1, true);
    time_blocks(kernels, "int4 product, 96 rows of bytes", ROWS, true);
}
