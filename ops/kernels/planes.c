/* Cuts planes into patches, and shares those among threads. */
#include "ops/kernels/planes.h"

enum {
    DOWN,
    ACROSS,
    AXES,
};

enum {
    TAPS_PER_TASK = 1 << 16
};

bool rn_planes_take(const rn_taps *taps)
{
    bool fits = taps->rank <= AXES;
    for (int axis = 0; fits && axis < taps->rank; axis++) {
        fits = taps->strides[axis] <= RN_PATCH_STRIDE && taps->kernel[axis] >= 1 &&
               taps->kernel[axis] - 1 <= RN_PATCH_REACH / taps->dilations[axis];
    }
    return fits;
}

bool rn_planes_can_pool(const rn_pooling *pooling, const rn_window_problem *problem)
{
    const rn_taps *taps = &pooling->taps;
    bool fits = pooling->kind != RN_POOLING_L1 && pooling->kind != RN_POOLING_L2;

    for (int axis = 0; fits && axis < taps->rank; axis++) {
        int64_t last = (problem->output_size[axis] - 1) * taps->strides[axis] - problem->pads[axis];
        fits = taps->dilations[axis] == 1 && problem->pads[axis] < taps->kernel[axis] &&
               problem->input_size[axis] > RN_MAX(last, 0);
    }
    return fits;
}

size_t rn_planes_scratch_size(int threads)
{
    return (size_t)threads * RN_PATCH_BUFFER * sizeof(float);
}

/* An axis of the whole plane. A signal is a plane of one line. */
typedef struct {
    rn_patch_axis whole;
    int64_t counted_end; /* of the padding that an average may count */
    size_t patch_size;
} plane_axis;

typedef struct {
    const rn_kernels *kernels;
    const rn_plane_filter *filter;
    const rn_window_problem *problem;
    float *buffers;

    plane_axis axes[AXES];
    int64_t patches[AXES];
} plane_job;

static plane_axis describe_axis(const plane_job *job, int index)
{
    const rn_taps *taps = &job->filter->taps;
    const rn_window_problem *problem = job->problem;
    int axis = index - (AXES - taps->rank);
    if (axis < 0) {
        return (plane_axis){{1, 1, 1, 1, 0, 1}, 1, 1};
    }

    return (plane_axis){
        .whole = {taps->kernel[axis], taps->strides[axis], taps->dilations[axis],
                  problem->input_size[axis], -problem->pads[axis],
                  (size_t)problem->output_size[axis]},
        .counted_end = problem->input_size[axis] + problem->pads_after[axis],
        .patch_size = index == DOWN ? RN_PATCH_LINES : RN_PATCH_COLUMNS,
    };
}

static rn_patch_axis part_of(const plane_axis *axis, size_t first)
{
    rn_patch_axis part = axis->whole;
    part.start += (int64_t)first * part.stride;
    part.count = RN_MIN(part.count - first, axis->patch_size);
    return part;
}

static void find_divisors(const plane_job *job, int index, rn_patch_axis part, float *divisors)
{
    bool counts_padding = job->filter->pooling == RN_POOLING_PADDED_AVERAGE;
    int64_t first = counts_padding ? job->axes[index].whole.start : 0;
    int64_t end = counts_padding ? job->axes[index].counted_end : part.input_size;

    for (size_t i = 0; i < part.count; i++) {
        int64_t start = part.start + (int64_t)i * part.stride;
        divisors[i] = (float)(RN_MIN(start + part.kernel, end) - RN_MAX(start, first));
    }
}

static void average_patch(const plane_job *job, rn_patch patch)
{
    float line_divisors[RN_PATCH_LINES];
    float column_divisors[RN_PATCH_COLUMNS];
    find_divisors(job, DOWN, patch.down, line_divisors);
    find_divisors(job, ACROSS, patch.across, column_divisors);

    patch.line_divisors = line_divisors;
    patch.column_divisors = column_divisors;
    job->kernels->planes->average(&patch);
}

static void convolve_patch(const plane_job *job, rn_patch patch, size_t channel)
{
    const rn_epilogue *epilogue = &job->filter->epilogue;
    size_t taps = (size_t)(patch.down.kernel * patch.across.kernel);
    patch.weights = (const char *)job->filter->weights + channel * taps * sizeof(float);
    patch.bias = epilogue->bias != NULL ? epilogue->bias + channel : NULL;
    job->kernels->planes->convolve(&patch);

    for (size_t i = 0; epilogue->activation.kind != RN_ACTIVATION_NONE && i < patch.down.count;
         i++) {
        float *line = patch.output + i * patch.output_stride;
        job->kernels->activation->apply(&epilogue->activation, line, line, patch.across.count);
    }
}

static void run_patches(void *context, size_t begin, size_t end, int thread)
{
    const plane_job *job = context;
    const rn_patch_axis *down = &job->axes[DOWN].whole;
    const rn_patch_axis *across = &job->axes[ACROSS].whole;

    for (size_t i = begin; i < end; i++) {
        int64_t place[AXES];
        size_t plane = rn_box_point(i, job->patches, AXES, place);
        size_t line = (size_t)place[DOWN] * RN_PATCH_LINES;
        size_t column = (size_t)place[ACROSS] * RN_PATCH_COLUMNS;

        rn_patch patch = {
            .down = part_of(&job->axes[DOWN], line),
            .across = part_of(&job->axes[ACROSS], column),
            .input = job->problem->input + plane * (size_t)(down->input_size * across->input_size),
            .output = job->problem->output + (plane * down->count + line) * across->count + column,
            .output_stride = across->count,
            .buffer = job->buffers + (size_t)thread * RN_PATCH_BUFFER,
        };

        if (job->filter->weights != NULL) {
            convolve_patch(job, patch, plane % job->filter->channels);
        } else if (job->filter->pooling == RN_POOLING_MAX) {
            job->kernels->planes->maximize(&patch);
        } else {
            average_patch(job, patch);
        }
    }
}

void rn_planes_run(const rn_kernels *kernels, rn_workers *workers, const rn_plane_filter *filter,
                   const rn_window_problem *problem, void *scratch)
{
    plane_job job = {kernels, filter, problem, .buffers = scratch};
    size_t count = problem->batch * filter->channels;
    size_t patch_taps = 1;

    for (int i = 0; i < AXES; i++) {
        job.axes[i] = describe_axis(&job, i);
        job.patches[i] = (int64_t)rn_size_pieces(job.axes[i].whole.count, job.axes[i].patch_size);
        count *= (size_t)job.patches[i];
        patch_taps *= part_of(&job.axes[i], 0).count * (size_t)job.axes[i].whole.kernel;
    }
    rn_workers_for(workers, count, TAPS_PER_TASK / RN_MAX(patch_taps, 1), run_patches, &job);
}
