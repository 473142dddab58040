/* Hands out draws, and turns them into tensors. */
#include "ops/random/sampler.h"

#include <string.h>

enum {
    BLOCK = 256,

    /* The fewest elements that are worth handing to another thread. */
    THREAD_GRAIN = 8 * BLOCK,
};

rn_draw rn_sampler_draw(const rn_run *ctx, double seed, uint64_t number)
{
    rn_draw draw = {ctx->machine->draws->seed, number};

    /* ONNX's seeds are floats, and 0.5 is not to be the same seed as 0. */
    if (!isnan(seed)) {
        memcpy(&draw.seed, &seed, sizeof draw.seed);
    }
    return draw;
}

rn_draw rn_sampler_next_draw(const rn_run *ctx, double seed)
{
    return rn_sampler_draw(ctx, seed, ctx->machine->draws->count++);
}

/* What would round up to `high` goes round to `low`. */
double rn_sampler_between(rn_dtype dtype, double low, double high, double fraction)
{
    double width = high - low;
    double value = low + width * fraction;

    uint64_t rounded = 0;
    rn_convert(&rounded, dtype, &value, RN_F64, 1);
    rn_convert(&value, RN_F64, &rounded, dtype, 1);
    return width > 0 && value >= high ? low : value;
}

typedef struct {
    const rn_run *ctx;
    rn_draw draw;
    rn_sample_fn *sample;
    const rn_tensor *output;
} filling;

static void fill_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const filling *job = context;
    rn_dtype dtype = job->output->dtype;

    for (size_t first = begin; first < end; first += BLOCK) {
        double block[BLOCK];
        size_t count = RN_MIN(end - first, BLOCK);
        for (size_t i = 0; i < count; i++) {
            block[i] = job->sample(job->ctx, job->draw, first + i);
        }
        rn_convert((char *)job->output->data + first * rn_dtype_size(dtype), dtype, block, RN_F64,
                   count);
    }
}

void rn_sampler_fill(const rn_run *ctx, rn_draw draw, rn_sample_fn *sample, const rn_tensor *output)
{
    filling job = {ctx, draw, sample, output};
    rn_workers_for(ctx->machine->workers, rn_tensor_count(output), THREAD_GRAIN, fill_range, &job);
}
