/* Runs two convolutions band by band. A *row* is all of one index of the first spatial axis. */
#include "ops/kernels/conv_pair.h"

#include <string.h>

enum {
    BAND_BYTES = 256 * 1024,

    /* A thread computes again the rows that it shares with the next, so needs many of its own. */
    LEAST_ROWS_PER_THREAD = 12,
};

/* The floats in a row of the first's input, of what lies between, and of the second's output. */
typedef struct {
    size_t input;
    size_t middle;
    size_t output;
} row_lengths;

typedef struct {
    const rn_conv_pair *pair;
    row_lengths lengths;
    int64_t extent; /* the middle rows that one output row spans */
    int64_t band;   /* output rows */
    size_t rows;    /* of all the images' outputs */

    /* A thread's scratch has room for a band's middle rows, and then what a convolution needs. */
    size_t threads;
    size_t band_size;
    size_t thread_size;
    char *scratch;
    rn_workers *alone; /* for the work within a share */
} pair_job;

static size_t row_length(const int64_t *sizes, const rn_conv_shape *shape, size_t channels)
{
    return rn_size_mul(rn_box_volume(sizes + 1, shape->taps.rank - 1), channels);
}

static size_t conv_scratch_size(const rn_conv_pair *pair, int threads)
{
    return RN_MAX(rn_conv_scratch_size(&pair->shapes[0], RN_GEMM_BLOCK_ROWS, threads),
                  rn_conv_scratch_size(&pair->shapes[1], RN_GEMM_BLOCK_ROWS, threads));
}

static pair_job describe(const rn_conv_pair *pair, int threads)
{
    const rn_conv_shape *first = &pair->shapes[0];
    const rn_conv_shape *second = &pair->shapes[1];
    pair_job job = {
        .pair = pair,
        .lengths.input = row_length(pair->problems[0].input_size, first, first->in_channels),
        .lengths.middle = row_length(pair->problems[0].output_size, first, first->out_channels),
        .lengths.output = row_length(pair->problems[1].output_size, second, second->out_channels),
        .extent = (second->taps.kernel[0] - 1) * second->taps.dilations[0] + 1,
        .rows = pair->problems[1].batch * (size_t)pair->problems[1].output_size[0],
        .threads = (size_t)threads,
    };

    size_t row_size = rn_size_mul(job.lengths.middle, sizeof(float));
    size_t step_size = rn_size_mul(row_size, rn_size_of(second->taps.strides[0]));
    job.band = (int64_t)RN_MAX(BAND_BYTES / RN_MAX(step_size, 1), 1);

    /* What the extent has beyond the rows that there are is padding, which takes no room. */
    size_t held = (size_t)RN_MIN(job.extent, pair->problems[0].output_size[0]);
    job.band_size =
        rn_size_round_up(rn_size_add(rn_size_mul(row_size, held), BAND_BYTES), RN_ALIGNMENT);
    job.thread_size = rn_size_add(job.band_size, conv_scratch_size(pair, 1));
    return job;
}

static size_t middle_size(const pair_job *job, size_t images)
{
    size_t rows = rn_size_mul(images, (size_t)job->pair->problems[0].output_size[0]);
    return rn_size_round_up(rn_size_mul(rn_size_mul(rows, job->lengths.middle), sizeof(float)),
                            RN_ALIGNMENT);
}

static bool takes_bands(const pair_job *job)
{
    return middle_size(job, job->pair->problems[0].batch) > RN_PAIR_LEAST_BYTES &&
           (job->threads == 1 || job->rows >= job->threads * LEAST_ROWS_PER_THREAD);
}

/* Smaller problems must not need more, so there is room for either way. Unused pages are free. */
size_t rn_conv_pair_scratch_size(const rn_conv_pair *pair, int threads)
{
    pair_job job = describe(pair, threads);
    size_t whole =
        rn_size_add(middle_size(&job, pair->problems[0].batch), conv_scratch_size(pair, threads));
    return RN_MAX(whole, rn_size_mul(job.thread_size, job.threads));
}

/* The part of one image's problem that gives the output rows in `rows`. */
static rn_window_problem part_of(const rn_conv_pair *pair, int index, rn_tap_range rows)
{
    rn_window_problem part = pair->problems[index];
    part.batch = 1;
    part.output_size[0] = rows.end - rows.first;
    part.pads[0] -= rows.first * pair->shapes[index].taps.strides[0];
    return part;
}

static void run_first(const pair_job *job, size_t image, rn_tap_range rows, float *output,
                      void *scratch)
{
    const rn_conv_pair *pair = job->pair;
    rn_window_problem part = part_of(pair, 0, rows);
    part.input += image * (size_t)part.input_size[0] * job->lengths.input;
    part.output = output;

    /* Cut down to the rows that it reads, a pointwise convolution is still seen to be one. */
    const rn_taps *taps = &pair->shapes[0].taps;
    int64_t skipped = rn_clamp(-part.pads[0], 0, part.input_size[0]);
    int64_t span = (part.output_size[0] - 1) * taps->strides[0] +
                   (taps->kernel[0] - 1) * taps->dilations[0] + 1;
    part.input += (size_t)skipped * job->lengths.input;
    part.pads[0] += skipped;
    part.input_size[0] = RN_MIN(part.input_size[0] - skipped, span);

    rn_conv_run(pair->convs[0], job->alone, &pair->epilogues[0], &part, 1, scratch);
}

static void run_bands(const pair_job *job, size_t image, rn_tap_range rows, char *scratch)
{
    const rn_conv_pair *pair = job->pair;
    const rn_window_problem *whole = &pair->problems[1];
    size_t length = job->lengths.middle;
    float *middle = (float *)scratch;
    rn_tap_range held = {0, 0};

    for (int64_t row = rows.first; row < rows.end && !rn_workers_are_interrupted(job->alone);
         row += job->band) {
        rn_window_problem part =
            part_of(pair, 1, (rn_tap_range){row, RN_MIN(row + job->band, rows.end)});
        int64_t span = (part.output_size[0] - 1) * pair->shapes[1].taps.strides[0] + job->extent;
        rn_tap_range needed = {rn_clamp(-part.pads[0], 0, whole->input_size[0]),
                               rn_clamp(span - part.pads[0], 0, whole->input_size[0])};

        size_t kept = (size_t)RN_MAX(held.end - needed.first, 0);
        if (kept > 0) {
            memmove(middle, middle + (size_t)(needed.first - held.first) * length,
                    kept * length * sizeof(float));
        }
        if (needed.first + (int64_t)kept < needed.end) {
            run_first(job, image, (rn_tap_range){needed.first + (int64_t)kept, needed.end},
                      middle + kept * length, scratch + job->band_size);
        }
        held = needed;

        part.input = middle;
        part.input_size[0] = held.end - held.first;
        part.pads[0] += held.first;
        part.output += (image * (size_t)whole->output_size[0] + (size_t)row) * job->lengths.output;
        rn_conv_run(pair->convs[1], job->alone, &pair->epilogues[1], &part, 1,
                    scratch + job->band_size);
    }
}

static void run_share(void *context, size_t share, int thread)
{
    const pair_job *job = context;
    size_t height = (size_t)job->pair->problems[1].output_size[0];
    size_t end = job->rows * (share + 1) / job->threads;

    for (size_t row = job->rows * share / job->threads; row < end;) {
        size_t first = row % height;
        size_t count = RN_MIN(end - row, height - first);
        run_bands(job, row / height, (rn_tap_range){(int64_t)first, (int64_t)(first + count)},
                  job->scratch + (size_t)thread * job->thread_size);
        row += count;
    }
}

void rn_conv_pair_run(const rn_conv_pair *pair, rn_workers *workers, void *scratch)
{
    pair_job job = describe(pair, rn_workers_count(workers));
    job.scratch = scratch;
    job.alone = rn_workers_alone(workers);
    if (takes_bands(&job)) {
        rn_workers_run(workers, job.threads, run_share, &job);
        return;
    }

    rn_window_problem problems[] = {pair->problems[0], pair->problems[1]};
    problems[0].output = scratch;
    problems[1].input = scratch;
    for (size_t i = 0; i < RN_COUNT_OF(problems); i++) {
        rn_conv_run(pair->convs[i], workers, &pair->epilogues[i], &problems[i], 1,
                    job.scratch + middle_size(&job, problems[0].batch));
    }
}
