/*
 * Cuts the lines of a depthwise convolution into runs that have the same taps. Padding is never
 * read.
 */
#include "ops/kernels/depthwise.h"

#include "ops/kernels/conv_lines.h"
#include "ops/kernels/summation.h"
#include "runtime/base/part.h"

enum {
    /* Multiply-adds that are worth waking a thread for: about two microseconds. */
    WORK_PER_TASK = 1 << 15,

    /* Shorter lines would leave most of a sliding window empty. */
    SHORTEST_SLIDE = 4,
};

typedef struct {
    const rn_gemm *gemm;
    const rn_conv_rows *rows;
    char *scratch;
    size_t scratch_size;

    /* What the kernel is told of the epilogue, and what is left for afterwards. */
    rn_depthwise_run run;
    rn_epilogue rest;
    size_t first_row; /* of the workers' part */
} depthwise_job;

/*
 * Lists those taps of the last axis, from `start` on, with each of the other axes' that is within
 * the input.
 */
static size_t list_taps(const rn_conv_rows *rows, const rn_row_line *line, int64_t start,
                        rn_tap_range inside, rn_depthwise_tap *list)
{
    const rn_taps *taps = &rows->pass->taps;
    int last = taps->rank - 1;
    int64_t dilation = taps->dilations[last];
    int64_t channels = (int64_t)rows->shape->in_channels;

    size_t count = 0;
    int64_t outer_tap[RN_MAX_WINDOW_RANK] = {0};
    for (size_t row = 0; row < rows->pass->weights.k; row += (size_t)taps->kernel[last]) {
        const float *input = rn_conv_input_line(rows, line, outer_tap);
        for (int64_t tap = inside.first; input != NULL && tap < inside.end; tap++) {
            list[count++] =
                (rn_depthwise_tap){input + (start + tap * dilation) * channels, row + (size_t)tap};
        }
        rn_box_step(outer_tap, taps->kernel, last);
    }
    return count;
}

/* Outputs that adjoin are finished as one array. */
static void finish_line(const depthwise_job *job, const rn_row_line *line, size_t offset,
                        size_t step)
{
    const rn_window_problem *problem = line->problem;
    size_t channels = job->rows->shape->out_channels;
    size_t length = (size_t)line->length;
    size_t together = step == channels ? length : 1;

    for (size_t i = 0; i < length; i += together, offset += step) {
        float *output = problem->output + offset;
        const float *residual = problem->residual != NULL ? problem->residual + offset : NULL;
        job->gemm->kernels->epilogue->apply(&job->rest, output, residual, output,
                                            together * channels);
    }
}

/* Blocks count the taps in the padding too, so they do not depend on where a signal was cut. */
static void convolve_in_blocks(const depthwise_job *job, const rn_depthwise_run *run)
{
    const rn_depthwise_tap *end = run->taps + run->tap_count;
    size_t rows = run->weights->k;
    size_t block_length = rn_sum_block_length(rows);

    rn_depthwise_run block = *run;
    block.bias = NULL;
    block.activation.kind = RN_ACTIVATION_NONE;

    for (size_t end_row = block_length; end_row < rows; end_row += block_length) {
        block.tap_count = 0;
        while (block.taps + block.tap_count < end && block.taps[block.tap_count].row < end_row) {
            block.tap_count++;
        }

        job->gemm->kernels->depthwise->convolve(&block);
        block.taps += block.tap_count;
        block.resumes = true;
    }

    block.tap_count = (size_t)(end - block.taps);
    block.bias = run->bias;
    block.activation = run->activation;
    job->gemm->kernels->depthwise->convolve(&block);
}

static void convolve_runs(const depthwise_job *job, const rn_row_line *line, int64_t start,
                          rn_depthwise_run run, rn_depthwise_tap *list)
{
    const rn_taps *taps = &job->rows->pass->taps;
    int last = taps->rank - 1;
    int64_t size = line->problem->input_size[last];
    int64_t stride = taps->strides[last];
    int64_t dilation = taps->dilations[last];

    for (int64_t i = 0; i < line->length; i += (int64_t)run.positions) {
        int64_t first = start + i * stride;
        rn_tap_range inside = rn_tap_range_inside(first, dilation, taps->kernel[last], size);

        /* The run lasts until a tap comes into the input, or one leaves it. */
        int64_t room = (line->length - i) * stride;
        if (inside.first > 0) {
            room = RN_MIN(room, -first - (inside.first - 1) * dilation);
        }
        if (inside.end > inside.first) {
            room = RN_MIN(room, size - first - (inside.end - 1) * dilation);
        }
        run.positions = (size_t)(stride == 1 ? room : rn_ceil_div(room, stride));
        run.tap_count = list_taps(job->rows, line, first, inside, list);

        convolve_in_blocks(job, &run);
        run.output += run.positions * run.output_step;
    }
}

/* The outputs that lie a dilation apart read inputs that do, and so make a line without one. */
static void slide_phases(const depthwise_job *job, const rn_row_line *line, int64_t start,
                         rn_depthwise_run run, rn_depthwise_tap *list)
{
    const rn_taps *taps = &job->rows->pass->taps;
    int last = taps->rank - 1;
    int64_t dilation = taps->dilations[last];
    rn_depthwise_line sizes = {(size_t)taps->kernel[last], (size_t)taps->strides[last],
                               (size_t)dilation * run.weights->n, start,
                               line->problem->input_size[last]};

    if (dilation == 1) {
        run.tap_count = list_taps(job->rows, line, 0, (rn_tap_range){0, 1}, list);
        job->gemm->kernels->depthwise->slide(&run, &sizes);
        return;
    }

    size_t step = run.output_step;
    run.output_step *= (size_t)dilation;

    for (int64_t phase = 0; phase < dilation; phase++, run.output += step) {
        sizes.start = rn_floor_div(start + phase, dilation);
        int64_t first = start + phase - sizes.start * dilation;
        sizes.size = rn_ceil_div(line->problem->input_size[last] - first, dilation);

        run.positions = (size_t)rn_ceil_div(line->length - phase, dilation);
        run.tap_count = list_taps(job->rows, line, first, (rn_tap_range){0, sizes.size > 0}, list);
        job->gemm->kernels->depthwise->slide(&run, &sizes);
    }
}

static void convolve_line(const depthwise_job *job, const rn_row_line *line, rn_depthwise_tap *list)
{
    const rn_conv_rows *rows = job->rows;
    const rn_taps *taps = &rows->pass->taps;
    int last = taps->rank - 1;
    size_t channels = rows->shape->in_channels;
    int64_t stride = taps->strides[last];
    int64_t start = line->grid.first_input[last] + line->point[last] * stride;

    rn_line_outputs outputs = rn_conv_line_outputs(rows->shape, line);
    size_t offset = (size_t)(outputs.line_start + outputs.first) * channels;

    rn_depthwise_run run = job->run;
    run.taps = list;
    run.positions = (size_t)line->length;
    run.input_step = (size_t)stride * channels;
    run.output = line->problem->output + offset;
    run.output_step = (size_t)outputs.step * channels;

    if (line->length >= SHORTEST_SLIDE * taps->dilations[last] && run.weights->k <= RN_SUM_BLOCK &&
        rn_depthwise_can_slide(taps->kernel[last], stride, taps->dilations[last])) {
        slide_phases(job, line, start, run, list);
    } else {
        convolve_runs(job, line, start, run, list);
    }

    if (line->problem->residual != NULL || job->rest.activation.kind != RN_ACTIVATION_NONE) {
        finish_line(job, line, offset, run.output_step);
    }
}

static void convolve_rows(void *context, size_t begin, size_t end, int thread)
{
    const depthwise_job *job = context;
    rn_depthwise_tap *list =
        (rn_depthwise_tap *)(job->scratch + (size_t)thread * job->scratch_size);

    begin += job->first_row;
    end += job->first_row;

    rn_row_line line = {0};
    rn_conv_seek(job->rows, begin, &line);
    for (size_t row = begin; row < end; row += (size_t)line.length) {
        rn_conv_next_line(job->rows, end - row, &line);
        convolve_line(job, &line, list);
    }
}

void rn_depthwise_run_pass(const rn_gemm *gemm, const rn_conv_rows *rows, size_t row_count,
                           char *scratch, size_t scratch_size)
{
    const rn_epilogue *epilogue = &gemm->epilogue;
    depthwise_job job = {
        .gemm = gemm,
        .rows = rows,
        .scratch_size = scratch_size,
        .run = {.weights = &gemm->weights, .bias = epilogue->bias},
        .rest = *epilogue,
    };
    job.scratch = scratch;
    job.rest.bias = NULL;

    bool adds_first = rows->problems->residual != NULL && !epilogue->residual_last;
    if (!adds_first && rn_activation_is_light(epilogue->activation.kind)) {
        job.run.activation = epilogue->activation;
        job.rest.activation.kind = RN_ACTIVATION_NONE;
    }

    /* Ranges of whole lines have the fewest borders. */
    size_t line = (size_t)RN_MAX(rows->problems->output_size[rows->shape->taps.rank - 1], 1);
    size_t grain = WORK_PER_TASK / RN_MAX(gemm->weights.k * gemm->weights.n, 1) + 1;
    grain = rows->shape->taps.rank > 1 && line <= RN_GEMM_BLOCK_ROWS ? rn_size_round_up(grain, line)
                                                                     : grain;

    rn_part_bounds own = rn_part_of(rn_workers_part(gemm->workers), row_count, 1);
    job.first_row = own.begin;
    rn_workers_for(gemm->workers, own.end - own.begin, grain, convolve_rows, &job);
}
