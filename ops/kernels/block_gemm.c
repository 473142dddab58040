/* Packs weights that come in blocks, and shares their product among threads. */
#include "ops/kernels/block_gemm.h"

#include <math.h>
#include <string.h>

enum {
    FLOATS_PER_TASK = 1 << 13,
    BLOCKS_PER_READ = 64,
    WORD_BITS = 32,
};

static size_t panel_length(const rn_kernels *kernels, const rn_block_shape *shape)
{
    size_t rows = rn_size_mul(rn_block_count(shape), rn_block_packed_rows(shape));
    return rn_size_mul(rows, kernels->pack->panel_width);
}

size_t rn_block_packed_size(const rn_kernels *kernels, const rn_block_shape *shape)
{
    size_t panels = rn_size_pieces(shape->n, kernels->pack->panel_width);
    size_t floats = rn_size_mul(panels, panel_length(kernels, shape));
    return rn_size_round_up(rn_size_mul(floats, sizeof(float)), RN_ALIGNMENT);
}

typedef struct {
    const rn_kernels *kernels;
    const rn_block_shape *shape;
    const rn_block_weights *source;
    float *panels;
} pack_job;

/* `target` is the column's place in the first row of its panel. */
static void pack_column(const pack_job *job, size_t column, float *target)
{
    const rn_block_shape shape = *job->shape;
    size_t width = job->kernels->pack->panel_width;
    size_t block_count = rn_block_count(&shape);
    size_t words = rn_block_words(&shape);
    const uint8_t *levels = job->source->levels + column * block_count * words * sizeof(float);

    for (size_t first = 0; first < block_count; first += BLOCKS_PER_READ) {
        size_t count = RN_MIN(block_count - first, BLOCKS_PER_READ);
        float scales[BLOCKS_PER_READ];
        float zero_points[BLOCKS_PER_READ];
        job->source->read(job->source->context, column, first, count, scales, zero_points);

        for (size_t block = 0; block < count; block++) {
            *target = scales[block];
            target += width;
            if (shape.has_zero_points) {
                *target = zero_points[block];
                target += width;
            }

            for (size_t word = 0; word < words; word++, target += width, levels += sizeof(float)) {
                memcpy(target, levels, sizeof(float));
            }
        }
    }
}

static void pack_panels(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const pack_job *job = context;
    size_t width = job->kernels->pack->panel_width;
    size_t length = panel_length(job->kernels, job->shape);

    for (size_t index = begin; index < end; index++) {
        float *panel = job->panels + index * length;
        size_t columns = RN_MIN(job->shape->n - index * width, width);
        if (columns < width) {
            memset(panel, 0, length * sizeof(float));
        }

        for (size_t column = 0; column < columns; column++) {
            pack_column(job, index * width + column, panel + column);
        }
    }
}

void rn_block_pack(const rn_kernels *kernels, rn_workers *workers, const rn_block_shape *shape,
                   const rn_block_weights *source, float *panels)
{
    pack_job job = {kernels, shape, source, NULL};
    job.panels = panels;

    size_t grain = FLOATS_PER_TASK / RN_MAX(panel_length(kernels, shape), 1);
    rn_workers_for(workers, rn_size_pieces(shape->n, kernels->pack->panel_width), grain,
                   pack_panels, &job);
}

/* Copies some of the rows that each block has in a panel, as 32-bit words. */
typedef struct {
    const rn_kernels *kernels;
    const rn_block_shape *shape;
    const float *panels;
    size_t first_row;
    size_t row_count;
    char *target;
} unpack_job;

static void unpack_columns(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const unpack_job job = *(const unpack_job *)context;
    size_t width = job.kernels->pack->panel_width;
    size_t block_count = rn_block_count(job.shape);
    size_t block_length = rn_block_packed_rows(job.shape) * width;
    char *target = job.target + begin * block_count * job.row_count * sizeof(float);

    for (size_t column = begin; column < end; column++) {
        const float *rows = job.panels + column / width * panel_length(job.kernels, job.shape) +
                            job.first_row * width + column % width;

        for (size_t block = 0; block < block_count; block++, rows += block_length) {
            for (size_t row = 0; row < job.row_count; row++, target += sizeof(float)) {
                memcpy(target, rows + row * width, sizeof(float));
            }
        }
    }
}

void rn_block_unpack_levels(const rn_kernels *kernels, rn_workers *workers,
                            const rn_block_shape *shape, const float *panels, void *target)
{
    unpack_job job = {kernels, shape, panels, 1 + shape->has_zero_points, rn_block_words(shape),
                      target};
    rn_workers_for(workers, shape->n, kernels->pack->panel_width, unpack_columns, &job);
}

void rn_block_unpack_scales(const rn_kernels *kernels, rn_workers *workers,
                            const rn_block_shape *shape, const float *panels, void *target)
{
    unpack_job job = {kernels, shape, panels, .row_count = 1, .target = target};
    rn_workers_for(workers, shape->n, kernels->pack->panel_width, unpack_columns, &job);
}

size_t rn_block_scratch_size(const rn_block_shape *shape, size_t rows)
{
    size_t row_length = rn_size_mul(rn_block_count(shape), rn_block_arranged_length(shape));
    return rn_size_mul(rn_size_mul(rows, rn_size_add(row_length, 1)), sizeof(float));
}

/* The arranged rows are followed by a float for each: the size above which an input is an outlier.
 */
static float *limit_of(const rn_block_product *product, size_t row)
{
    size_t row_length = rn_block_count(&product->shape) * rn_block_arranged_length(&product->shape);
    return product->arranged + product->rows * row_length + row;
}

static void arrange_rows(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_block_product *product = context;
    const rn_block_shape *shape = &product->shape;
    size_t row_length = rn_block_count(shape) * rn_block_arranged_length(shape);

    for (size_t row = begin; row < end; row++) {
        *limit_of(product, row) = product->kernels->block_gemm->arrange(
            shape, product->input + row * shape->k, product->arranged + row * row_length);
    }
}

static float unpack_weight(const rn_block_product *product, size_t k, size_t column)
{
    const rn_block_shape *shape = &product->shape;
    size_t width = product->kernels->pack->panel_width;
    const float *panel = product->panels + column / width * panel_length(product->kernels, shape);
    const float *block =
        panel + k / shape->block_size * rn_block_packed_rows(shape) * width + column % width;

    size_t bit = k % shape->block_size * shape->bits;
    uint32_t word = 0;
    memcpy(&word, block + (1 + shape->has_zero_points + bit / WORD_BITS) * width, sizeof word);

    uint32_t level = word >> bit % WORD_BITS & ((1U << shape->bits) - 1);
    float zero_point = shape->has_zero_points ? block[width] : (float)(1U << (shape->bits - 1));
    return ((float)level - zero_point) * block[0];
}

void rn_block_add_outliers(const rn_block_product *product, size_t row, size_t first_column,
                           size_t end_column)
{
    const rn_block_shape *shape = &product->shape;
    const float *input = product->input + row * shape->k;
    float *output = product->output + row * shape->n;
    float limit = *limit_of(product, row);

    for (size_t k = 0; k < shape->k && limit < INFINITY; k++) {
        for (size_t column = first_column; column < end_column && fabsf(input[k]) > limit;
             column++) {
            output[column] += input[k] * unpack_weight(product, k, column);
        }
    }
}

void rn_block_multiply(const rn_block_product *product, rn_workers *workers)
{
    const rn_block_shape *shape = &product->shape;
    rn_workers_for(workers, product->rows, FLOATS_PER_TASK / RN_MAX(shape->k, 1), arrange_rows,
                   (void *)product);

    rn_gemm gemm = {product->kernels, workers,
                    .weights = {.k = shape->k, .n = shape->n, .groups = 1}};
    rn_gemm_method method = {product->kernels->block_gemm->multiply, product};
    rn_gemm_run_source(&gemm, &(rn_gemm_source){.rows = product->rows, .method = &method});
}
