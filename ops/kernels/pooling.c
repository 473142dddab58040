/* Walks a pooling's output positions, and clips each one's window to the input. */
#include "ops/kernels/pooling.h"

enum {
    FLOATS_PER_TASK = 1 << 15
};

typedef struct {
    const rn_pooling *pooling;
    const rn_window_problem *problem;
    rn_pooling_fn *reduce;
    const void *context;
} pooling_job;

void rn_pooling_find_box(const rn_pooling *pooling, const rn_window_problem *problem,
                         const int64_t *point, rn_pooling_box *box)
{
    const rn_taps *taps = &pooling->taps;
    box->rank = taps->rank;
    box->is_empty = false;
    box->first = 0;
    box->divisor = 1;

    int64_t axis_step = 1;
    for (int axis = taps->rank; axis-- > 0;) {
        int64_t start = point[axis] * taps->strides[axis] - problem->pads[axis];
        int64_t dilation = taps->dilations[axis];
        int64_t size = problem->input_size[axis];
        rn_tap_range inside = rn_tap_range_inside(start, dilation, taps->kernel[axis], size);

        box->sizes[axis] = inside.end - inside.first;

        /* A place or a step that is never taken may lie too far outside the input to be counted. */
        box->steps[axis] = box->sizes[axis] > 1 ? dilation * axis_step : 0;
        box->first += box->sizes[axis] > 0 ? (start + inside.first * dilation) * axis_step : 0;
        box->is_empty |= box->sizes[axis] == 0;
        axis_step *= size;

        int64_t counted = box->sizes[axis];
        if (pooling->kind == RN_POOLING_PADDED_AVERAGE) {
            int64_t room = size + problem->pads_after[axis] - start;
            counted = rn_tap_range_inside(0, dilation, taps->kernel[axis], room).end;
        }
        box->divisor *= (double)RN_MAX(counted, 1);
    }
}

/* How many of the positions from `point` on, along the last axis, have a box like the first's. */
static int64_t run_length(const rn_taps *taps, const rn_window_problem *problem,
                          const int64_t *point)
{
    int last = taps->rank - 1;
    int64_t stride = taps->strides[last];
    int64_t reach = (taps->kernel[last] - 1) * taps->dilations[last];

    rn_tap_range whole = rn_tap_range_inside(point[last] * stride - problem->pads[last], stride,
                                             problem->output_size[last] - point[last],
                                             problem->input_size[last] - reach);
    return whole.first == 0 ? RN_MAX(whole.end, 1) : 1;
}

static void pool_positions(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const pooling_job *job = context;
    const rn_window_problem *problem = job->problem;
    int rank = job->pooling->taps.rank;
    size_t channels = job->pooling->channels;
    size_t image_size = rn_box_volume(problem->input_size, rank) * channels;

    int64_t point[RN_MAX_WINDOW_RANK] = {0};
    size_t image = rn_box_point(begin, problem->output_size, rank, point);

    for (size_t i = begin; i < end;) {
        size_t count = RN_MIN((size_t)run_length(&job->pooling->taps, problem, point), end - i);
        rn_pooling_box box;
        rn_pooling_find_box(job->pooling, problem, point, &box);
        job->reduce(job->context, &box, image * image_size, i * channels, count);

        i += count;
        point[rank - 1] += (int64_t)count - 1;
        image += !rn_box_step(point, problem->output_size, rank);
    }
}

void rn_pooling_walk(rn_workers *workers, const rn_pooling *pooling,
                     const rn_window_problem *problem, rn_pooling_fn *reduce, const void *context)
{
    const rn_taps *taps = &pooling->taps;
    size_t positions = problem->batch * rn_box_volume(problem->output_size, taps->rank);
    size_t work = rn_size_mul(rn_box_volume(taps->kernel, taps->rank), pooling->channels);

    pooling_job job = {pooling, problem, reduce, context};
    rn_workers_for(workers, positions, FLOATS_PER_TASK / RN_MAX(work, 1), pool_positions, &job);
}

typedef struct {
    const struct rn_pooling_kernels *kernels;
    const rn_pooling *pooling;
    const rn_window_problem *problem;
} float_pooling;

static void reduce_floats(const void *context, const rn_pooling_box *box, size_t image,
                          size_t output, size_t count)
{
    const float_pooling *job = context;
    job->kernels->reduce(job->pooling, box, job->problem->input + image,
                         job->problem->output + output, count);
}

void rn_pooling_run(const rn_kernels *kernels, rn_workers *workers, const rn_pooling *pooling,
                    const rn_window_problem *problem)
{
    rn_pooling_walk(workers, pooling, problem, reduce_floats,
                    &(float_pooling){kernels->pooling, pooling, problem});
}
