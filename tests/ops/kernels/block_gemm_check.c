/* The product with weights in blocks, against dequantizing them and summing in double precision. */
#include "ops/kernels/block_gemm.h"
#include "tests/support/kernels.h"

#include <math.h>
#include <string.h>

typedef struct {
    rn_block_shape shape;
    uint8_t *levels;
    const float *scales;
    float *zero_points;
} weights;

static void read_blocks(const void *context, size_t column, size_t first, size_t count,
                        float *scales, float *zero_points)
{
    const weights *source = context;
    size_t start = column * rn_block_count(&source->shape) + first;
    memcpy(scales, source->scales + start, count * sizeof(float));
    memcpy(zero_points, source->zero_points + start, count * sizeof(float));
}

static weights random_weights(int trial)
{
    rn_block_shape shape = {
        .k = (size_t)test_random_int(1, trial % 20 == 0 ? 1200 : 150),
        .n = (size_t)test_random_int(1, trial % 3 == 0 ? 280 : 40),
        .block_size = (size_t)RN_SMALLEST_BLOCK << test_random_int(0, 3),
        .bits = (size_t)2 << test_random_int(0, 2),
        .has_zero_points = test_random_int(0, 1),
        .rounds_input = test_random_int(0, 1),
    };
    size_t blocks = shape.n * rn_block_count(&shape);
    size_t bytes = blocks * shape.block_size * shape.bits / 8;
    weights result = {shape, test_guarded(bytes), test_guarded_floats(blocks),
                      test_guarded_floats(blocks)};

    for (size_t i = 0; i < bytes; i++) {
        result.levels[i] = (uint8_t)test_random_int(0, UINT8_MAX);
    }
    for (size_t i = 0; i < blocks; i++) {
        int64_t middle = 1 << (shape.bits - 1);
        result.zero_points[i] =
            (float)(shape.has_zero_points ? test_random_int(0, 2 * middle - 1) : middle);
    }
    return result;
}

static double plain_input(const rn_block_shape *shape, const float *row, size_t k)
{
    if (!shape->rounds_input) {
        return row[k];
    }

    size_t first = k - k % shape->block_size;
    float largest = 0;
    for (size_t i = first; i < RN_MIN(first + shape->block_size, shape->k); i++) {
        largest = fmaxf(largest, fabsf(row[i]));
    }
    return nearbyintf(row[k] * (INT8_MAX / largest)) * (double)largest / INT8_MAX;
}

static void check_row(const weights *source, const rn_block_product *product, size_t row)
{
    const rn_block_shape *shape = &source->shape;
    double *inputs = test_guarded(shape->k * sizeof(double));
    for (size_t k = 0; k < shape->k; k++) {
        inputs[k] = plain_input(shape, product->input + row * shape->k, k);
    }

    for (size_t column = 0; column < shape->n; column++) {
        double sum = 0;
        for (size_t k = 0; k < shape->k; k++) {
            size_t index = column * rn_block_count(shape) * shape->block_size + k;
            int level = source->levels[index * shape->bits / 8] >> index * shape->bits % 8 &
                        ((1 << shape->bits) - 1);
            size_t block = index / shape->block_size;
            sum += inputs[k] * ((double)level - source->zero_points[block]) * source->scales[block];
        }

        size_t place = row * shape->n + column;
        double expected = fmax(sum + product->epilogue.bias[column] + product->residual[place], 0);
        REQUIRE(test_is_close(product->output[place], expected,
                              2e-6 * sqrt((double)shape->k) * (1 << shape->bits)));
    }
}

static void check_trial(const rn_kernels *kernels, rn_workers *workers, int trial)
{
    weights source = random_weights(trial);
    const rn_block_shape *shape = &source.shape;
    float *panels = test_guarded(rn_block_packed_size(kernels, shape));
    rn_block_pack(kernels, workers, shape, &(rn_block_weights){source.levels, read_blocks, &source},
                  panels);

    size_t rows = (size_t)test_random_int(1, 9);
    rn_block_product product = {
        .kernels = kernels,
        .shape = *shape,
        .panels = panels,
        .epilogue = {.bias = test_guarded_floats(shape->n), .activation.kind = RN_ACTIVATION_RELU},
        .rows = rows,
        .input = test_guarded_floats(rows * shape->k),
        .residual = test_guarded_floats(rows * shape->n),
        .output = test_guarded_floats(rows * shape->n),
        .arranged = test_guarded(rn_block_scratch_size(shape, rows)),
    };
    rn_block_multiply(&product, workers);
    for (size_t row = 0; row < rows; row++) {
        check_row(&source, &product, row);
    }

    rn_block_product alone = product;
    alone.rows = 1;
    alone.output = test_guarded_floats(shape->n);
    rn_block_multiply(&alone, NULL);
    REQUIRE(test_same_bits(alone.output, product.output, shape->n));
    test_release_guarded();
}

static void check_trials(const rn_kernels *kernels)
{
    rn_workers *workers = NULL;
    rn_thread_pool pool = {0};
    REQUIRE_OK(rn_workers_create(&(rn_allocator){0}, &pool, 3, &workers));

    for (int trial = 0; trial < 120; trial++) {
        check_trial(kernels, workers, trial);
    }
    rn_workers_free(workers);
}

static void packed_blocks_give_the_dequantized_product_whatever_the_rows(void)
{
    test_each_table(check_trials);
}

const test_case block_gemm_checks[] = {
    TEST(packed_blocks_give_the_dequantized_product_whatever_the_rows),
    {0},
};
