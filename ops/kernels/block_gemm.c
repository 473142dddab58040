/* Packs weights that come in blocks, and shares their product among threads. */
#include "ops/kernels/block_gemm.h"

#include <string.h>

enum {
    FLOATS_PER_TASK = 1 << 13,
    BLOCKS_PER_READ = 64,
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

void rn_block_pack(const rn_kernels *kernels, rn_pool *pool, const rn_block_shape *shape,
                   const rn_block_weights *source, float *panels)
{
    pack_job job = {kernels, shape, source, NULL};
    job.panels = panels;

    size_t grain = FLOATS_PER_TASK / RN_MAX(panel_length(kernels, shape), 1);
    rn_pool_for(pool, rn_size_pieces(shape->n, kernels->pack->panel_width), grain, pack_panels,
                &job);
}

size_t rn_block_scratch_size(const rn_block_shape *shape, size_t rows)
{
    size_t row_length = rn_size_mul(rn_block_count(shape), rn_block_staged_length(shape));
    return rn_size_mul(rn_size_mul(rows, row_length), sizeof(float));
}

static void stage_rows(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_block_product *product = context;
    const rn_block_shape *shape = &product->shape;
    size_t row_length = rn_block_count(shape) * rn_block_staged_length(shape);

    for (size_t row = begin; row < end; row++) {
        product->kernels->block_gemm->stage(shape, product->input + row * shape->k,
                                            product->staged + row * row_length);
    }
}

void rn_block_multiply(const rn_block_product *product, rn_pool *pool)
{
    const rn_block_shape *shape = &product->shape;
    rn_pool_for(pool, product->rows, FLOATS_PER_TASK / RN_MAX(shape->k, 1), stage_rows,
                (void *)product);

    rn_gemm gemm = {product->kernels, pool, .weights = {.k = shape->k, .n = shape->n, .groups = 1}};
    rn_gemm_method method = {product->kernels->block_gemm->multiply, product};
    rn_gemm_run_source(&gemm, &(rn_gemm_source){.rows = product->rows, .method = &method});
}
