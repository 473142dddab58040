/* Shares the packing of a matrix among threads. */
#include "ops/kernels/pack.h"

#include "runtime/base/integer.h"

enum {
    FLOATS_PER_TASK = 1 << 14
};

typedef struct {
    const struct rn_pack_kernels *kernels;
    const rn_matrix *matrix;
    size_t group_panels;
    float *panels;
} pack_job;

static void pack_panels(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const pack_job *job = context;
    const rn_matrix *matrix = job->matrix;
    size_t width = job->kernels->panel_width;

    while (begin < end) {
        size_t group = begin / job->group_panels;
        size_t panel = begin % job->group_panels;
        size_t count = RN_MIN(end - begin, job->group_panels - panel);
        size_t offset = group * matrix->group_stride + panel * width * matrix->column_stride;

        rn_matrix part = *matrix;
        part.data = (const char *)matrix->data + offset * sizeof(float);
        part.n = RN_MIN(count * width, matrix->n - panel * width);
        part.taps = RN_MAX(matrix->taps, 1);

        job->kernels->pack(&part, job->panels + begin * matrix->k * width);
        begin += count;
    }
}

size_t rn_pack_size(const rn_kernels *kernels, const rn_matrix *matrix)
{
    size_t columns = rn_size_round_up(matrix->n, kernels->pack->panel_width);
    size_t floats = rn_size_mul(rn_size_mul(columns, matrix->k), RN_MAX(matrix->groups, 1));
    return rn_size_round_up(rn_size_mul(floats, sizeof(float)), RN_ALIGNMENT);
}

rn_weights rn_pack(const rn_kernels *kernels, rn_pool *pool, const rn_matrix *matrix, void *memory)
{
    rn_weights weights = {memory, matrix->k, matrix->n, RN_MAX(matrix->groups, 1), false};

    if (matrix->k > 0) {
        size_t width = kernels->pack->panel_width;
        pack_job job = {kernels->pack, matrix, rn_size_pieces(matrix->n, width), memory};
        size_t grain = rn_size_pieces(FLOATS_PER_TASK, matrix->k * width);
        rn_pool_for(pool, weights.groups * job.group_panels, grain, pack_panels, &job);
    }
    return weights;
}
