/* Shares the packing of a matrix among threads, and undoes it. */
#include "ops/kernels/pack.h"

#include "ops/kernels/frozen.h"
#include "runtime/base/integer.h"

#include <string.h>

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

rn_weights rn_pack(const rn_kernels *kernels, rn_workers *workers, const rn_matrix *matrix,
                   void *memory)
{
    rn_weights weights = {memory, matrix->k, matrix->n, RN_MAX(matrix->groups, 1), false};

    if (matrix->k > 0) {
        size_t width = kernels->pack->panel_width;
        pack_job job = {kernels->pack, matrix, rn_size_pieces(matrix->n, width), memory};
        size_t grain = rn_size_pieces(FLOATS_PER_TASK, matrix->k * width);
        rn_workers_for(workers, weights.groups * job.group_panels, grain, pack_panels, &job);
    }
    return weights;
}

typedef struct {
    const rn_matrix *matrix;
    size_t width;
    const float *panels;
    char *target;
} unpack_job;

static void unpack_panel(void *context, size_t panel, int thread)
{
    (void)thread;
    const unpack_job job = *(const unpack_job *)context;
    const rn_matrix matrix = *job.matrix;
    size_t taps = RN_MAX(matrix.taps, 1);
    size_t channels = matrix.k / taps;

    size_t group_panels = rn_size_pieces(matrix.n, job.width);
    size_t column = panel % group_panels * job.width;
    size_t columns = RN_MIN(matrix.n - column, job.width);
    size_t first = panel / group_panels * matrix.group_stride + column * matrix.column_stride;

    for (size_t channel = 0; channel < channels; channel++) {
        for (size_t tap = 0; tap < taps; tap++) {
            const float *row =
                job.panels + (panel * matrix.k + tap * channels + channel) * job.width;
            size_t index = first + (channel * taps + tap) * matrix.row_stride;

            for (size_t i = 0; i < columns; i++, index += matrix.column_stride) {
                memcpy(job.target + index * sizeof(float), &row[i], sizeof(float));
            }
        }
    }
}

void rn_unpack(const rn_kernels *kernels, rn_workers *workers, const rn_matrix *matrix,
               const float *panels, void *target)
{
    unpack_job job = {matrix, kernels->pack->panel_width, panels, target};
    size_t panel_count = RN_MAX(matrix->groups, 1) * rn_size_pieces(matrix->n, job.width);
    rn_workers_run(workers, panel_count, unpack_panel, &job);
}

static void list_weights(rn_members *members, const void *object)
{
    const rn_weights *weights = object;
    RN_LIST_PACKED(members, weights, panels);
    RN_LIST_NUMBER(members, weights, k);
    RN_LIST_NUMBER(members, weights, n);
    RN_LIST_NUMBER(members, weights, groups);
    RN_LIST_NUMBER(members, weights, depthwise);
}

const rn_type rn_weights_type = RN_STRUCT_TYPE(rn_weights, list_weights);
