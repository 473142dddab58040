/* Runs a convolution by telling the product where each row's taps lie. */
#include "ops/kernels/conv_lines.h"
#include "ops/kernels/depthwise.h"
#include "ops/kernels/narrow_gemm.h"
#include "ops/kernels/quad_gemm.h"

#include <string.h>

/* A row of merged phases that crosses the border, and so is computed aside. */
typedef struct {
    const float *computed;
    float *target; /* where its first column goes */
    size_t first_column;
    size_t end_column;
} cropped_row;

/* The start of a thread's scratch. Segment pointers follow it, and then floats. */
typedef struct {
    float *free_floats;
    size_t cropped_count;
    cropped_row cropped[];
} workspace;

/* In bytes. */
typedef struct {
    size_t bias; /* comes first, and is shared */
    size_t pointers_offset;
    size_t floats_offset;
    size_t per_thread;
} scratch_layout;

typedef struct {
    rn_conv_rows rows;
    const rn_conv_padding *padding;
    scratch_layout layout;
    char *workspaces;
    bool skips_padding;
    rn_conv_kernel kernel;
} conv_job;

static scratch_layout lay_out(const rn_conv_shape *shape, size_t positions)
{
    size_t rows = RN_MIN(positions, RN_GEMM_BLOCK_ROWS);
    size_t taps = rn_box_volume(shape->taps.kernel, shape->taps.rank);
    bool merges_taps = rn_conv_merges_taps(shape);
    size_t segments = rn_box_volume(shape->taps.kernel, shape->taps.rank - merges_taps);
    size_t row_floats = merges_taps ? rn_size_mul(taps, shape->in_channels) : 0;
    scratch_layout layout = {.pointers_offset = sizeof(workspace)};

    if (rn_conv_merges_phases(shape)) {
        size_t columns =
            rn_size_mul(rn_size_of(shape->taps.strides[shape->taps.rank - 1]), shape->out_channels);
        layout.bias = rn_size_round_up(rn_size_mul(columns, sizeof(float)), RN_ALIGNMENT);
        layout.pointers_offset += rows * sizeof(cropped_row);

        /* An output and a residual. */
        row_floats = rn_size_add(row_floats, rn_size_mul(columns, 2));
    }

    size_t segment_size = RN_MAX(rows * sizeof(float *), sizeof(rn_depthwise_tap));
    layout.floats_offset = rn_size_add(layout.pointers_offset, rn_size_mul(segments, segment_size));
    size_t end = rn_size_add(layout.floats_offset, rn_size_mul(row_floats, rows * sizeof(float)));
    layout.per_thread = rn_size_round_up(end, RN_ALIGNMENT);
    return layout;
}

size_t rn_conv_scratch_size(const rn_conv_shape *shape, size_t positions, int threads)
{
    scratch_layout layout = lay_out(shape, positions);
    return rn_size_add(layout.bias, rn_size_mul(layout.per_thread, (size_t)threads));
}

static workspace *workspace_of(const conv_job *job, int thread)
{
    return (workspace *)(job->workspaces + (size_t)thread * job->layout.per_thread);
}

/* Copies part of a segment into `length` floats of padding. */
static float *patch(const conv_job *job, workspace *space, size_t length, size_t offset,
                    const float *part, size_t count)
{
    float *floats = space->free_floats;
    space->free_floats += length;

    memset(floats, job->padding->byte, length * sizeof(float));
    memcpy(floats + offset, part, count * sizeof(float));
    return floats;
}

/* The segment of `span` positions from `start` on, which is not wholly within the line. */
static const float *border_segment(const conv_job *job, workspace *space, const float *line,
                                   int64_t size, int64_t start, int64_t span)
{
    size_t channels = job->rows.shape->in_channels;
    int64_t first = RN_MAX(start, 0);
    int64_t end = RN_MIN(start + span, size);

    if (first >= end) {
        return job->padding->segment;
    }
    return patch(job, space, (size_t)span * channels, (size_t)(first - start) * channels,
                 line + (size_t)first * channels, (size_t)(end - first) * channels);
}

/* How many taps of the last axis make a segment. */
static int64_t segment_span(const conv_job *job)
{
    const rn_taps *taps = &job->rows.pass->taps;
    return rn_conv_merges_taps(job->rows.shape) ? taps->kernel[taps->rank - 1] : 1;
}

static void locate_inputs(const conv_job *job, workspace *space, const rn_row_line *line,
                          size_t first_row, rn_gemm_rows *rows)
{
    const rn_taps *taps = &job->rows.pass->taps;
    int last = taps->rank - 1;
    int64_t channels = (int64_t)job->rows.shape->in_channels;
    int64_t stride = taps->strides[last];
    int64_t span = segment_span(job);
    int64_t length = line->length;

    const float **segments = rows->inputs + first_row;
    int64_t outer_tap[RN_MAX_WINDOW_RANK] = {0};
    do {
        const float *input = rn_conv_input_line(&job->rows, line, outer_tap);
        int64_t size = input != NULL ? line->problem->input_size[last] : 0;

        for (int64_t tap = 0; tap < taps->kernel[last]; tap += span) {
            int64_t start = line->grid.first_input[last] + line->point[last] * stride +
                            tap * taps->dilations[last];
            rn_tap_range inside = rn_tap_range_inside(start, stride, length, size - span + 1);

            for (int64_t i = 0; i < inside.first; i++) {
                segments[i] = border_segment(job, space, input, size, start + i * stride, span);
            }
#pragma GCC unroll 4
            for (int64_t i = inside.first; i < inside.end; i++) {
                segments[i] = input + (start + i * stride) * channels;
            }
            for (int64_t i = inside.end; i < length; i++) {
                segments[i] = border_segment(job, space, input, size, start + i * stride, span);
            }
            segments += rows->count;
        }
    } while (rn_box_step(outer_tap, taps->kernel, last));
}

/* Sends a row aside. Its columns from `first` up to `end` belong at `offset` in the output. */
static void crop_row(const conv_job *job, workspace *space, const rn_window_problem *problem,
                     rn_tap_range columns, size_t offset, rn_gemm_rows *rows, size_t row)
{
    size_t width = job->rows.pass->weights.n;
    size_t first = (size_t)columns.first;
    size_t end = (size_t)columns.end;

    rows->residuals[row] =
        problem->residual != NULL
            ? patch(job, space, width, first, problem->residual + offset, end - first)
            : NULL;
    rows->outputs[row] = space->free_floats;
    space->free_floats += width;
    space->cropped[space->cropped_count++] =
        (cropped_row){rows->outputs[row], problem->output + offset, first, end};
}

static void locate_outputs(const conv_job *job, workspace *space, const rn_row_line *line,
                           size_t first_row, rn_gemm_rows *rows)
{
    const rn_conv_shape *shape = job->rows.shape;
    const rn_window_problem *problem = line->problem;
    int64_t channels = (int64_t)shape->out_channels;
    int64_t phases = job->rows.pass->phases;

    rn_line_outputs outputs = rn_conv_line_outputs(shape, line);
    int64_t index = outputs.line_start;
    int64_t position = outputs.first;

    int64_t size = problem->output_size[shape->taps.rank - 1];
    rn_tap_range whole = {0, line->length};
    if (phases > 1) {
        whole = rn_tap_range_inside(position, outputs.step, line->length, size - phases + 1);
    }

    /* Copies, which no store can change. */
    float *output = problem->output;
    const float *residual = problem->residual;
    int64_t offset = (index + position + whole.first * outputs.step) * channels;

    for (int64_t i = whole.first; i < whole.end; i++, offset += outputs.step * channels) {
        rows->outputs[first_row + (size_t)i] = output + offset;
        rows->residuals[first_row + (size_t)i] = residual != NULL ? residual + offset : NULL;
    }

    for (int64_t i = 0; phases > 1 && i < line->length; i++, position += outputs.step) {
        if (i < whole.first || i >= whole.end) {
            rn_tap_range kept =
                rn_tap_range_inside(position * channels, 1, phases * channels, size * channels);
            crop_row(job, space, problem, kept,
                     (size_t)((index + position) * channels + kept.first), rows,
                     first_row + (size_t)i);
        }
    }
}

static void locate(const void *context, rn_gemm_rows *rows, int thread)
{
    const conv_job *job = context;
    const rn_conv_shape *shape = job->rows.shape;

    workspace *space = workspace_of(job, thread);
    space->free_floats = (float *)((char *)space + job->layout.floats_offset);
    space->cropped_count = 0;
    rows->inputs = (const float **)((char *)space + job->layout.pointers_offset);
    rows->segment_length = (size_t)segment_span(job) * (shape->in_channels / shape->groups);
    rows->padding = job->skips_padding ? job->padding->segment : NULL;

    rn_row_line line = {0};
    rn_conv_seek(&job->rows, rows->first, &line);

    for (size_t row = 0; row < rows->count; row += (size_t)line.length) {
        rn_conv_next_line(&job->rows, rows->count - row, &line);

        if (job->rows.pass->weights.k > 0) {
            locate_inputs(job, space, &line, row, rows);
        }
        if (line.problem->output != NULL) {
            locate_outputs(job, space, &line, row, rows);
        }
    }
}

static void deliver(const void *context, size_t first_column, size_t end_column, int thread)
{
    const workspace *space = workspace_of(context, thread);

    for (size_t i = 0; i < space->cropped_count; i++) {
        const cropped_row *row = &space->cropped[i];
        size_t first = RN_MAX(first_column, row->first_column);
        size_t end = RN_MIN(end_column, row->end_column);
        if (first < end) {
            memcpy(row->target + (first - row->first_column), row->computed + first,
                   (end - first) * sizeof(float));
        }
    }
}

static const float *repeat_bias(const rn_conv_shape *shape, const float *bias, float *repeated)
{
    for (size_t i = 0; i < (size_t)shape->taps.strides[shape->taps.rank - 1]; i++) {
        memcpy(repeated + i * shape->out_channels, bias, shape->out_channels * sizeof(float));
    }
    return repeated;
}

/* Whether each output position reads just the input at the same place. */
static bool is_pointwise(const rn_conv_shape *shape, const rn_window_problem *problem)
{
    bool fits = !rn_conv_is_depthwise(shape);
    for (int axis = 0; fits && axis < shape->taps.rank; axis++) {
        fits = shape->taps.kernel[axis] == 1 && shape->taps.strides[axis] == 1 &&
               problem->pads[axis] == 0 && problem->input_size[axis] == problem->output_size[axis];
    }
    return fits;
}

/* Runs a dense convolution along one line whose windows all lie in the input, if it is small. */
static bool run_as_windows(const rn_gemm *gemm, const rn_conv_shape *shape,
                           const rn_window_problem *problem)
{
    const rn_taps *taps = &shape->taps;
    int64_t last_read = (problem->output_size[0] - 1) * taps->strides[0] +
                        (taps->kernel[0] - 1) * taps->dilations[0];
    if (taps->rank != 1 || problem->batch != 1 || shape->transposed || gemm->weights.depthwise ||
        problem->pads[0] != 0 || last_read >= problem->input_size[0]) {
        return false;
    }

    size_t channels = shape->in_channels;
    size_t width = shape->out_channels;
    bool taps_adjoin = taps->dilations[0] == 1;
    rn_gemm_windows windows = {
        .rows = {(size_t)problem->output_size[0], problem->input,
                 (size_t)taps->strides[0] * channels, problem->output, width, problem->residual,
                 width},
        .taps = taps_adjoin ? 1 : (size_t)taps->kernel[0],
        .tap_length = taps_adjoin ? gemm->weights.k : channels,
        .tap_stride = (size_t)taps->dilations[0] * channels,
    };
    return rn_gemm_run_small(gemm, &windows);
}

/*
 * A tile skips a tap only if all its rows find padding there. So where taps lie far apart on a
 * short line, the outputs go in strips, within each of which the same taps of the last axis are
 * inside.
 */
static bool pays_for_strips(const conv_job *job, size_t count)
{
    const int64_t least_dilation = 3;
    const int64_t most_dilations = 16;
    const rn_taps *taps = &job->rows.shape->taps;
    int last = taps->rank - 1;
    int64_t dilation = taps->dilations[last];

    return job->skips_padding && count == 1 && last > 0 && dilation >= least_dilation &&
           job->rows.problems->input_size[last] <= most_dilations * dilation;
}

static rn_tap_range taps_inside(const conv_job *job, int64_t output)
{
    const rn_taps *taps = &job->rows.shape->taps;
    const rn_window_problem *problem = job->rows.problems;
    int last = taps->rank - 1;
    return rn_tap_range_inside(output * taps->strides[last] - problem->pads[last],
                               taps->dilations[last], taps->kernel[last],
                               problem->input_size[last]);
}

static void run_in_strips(const rn_gemm *gemm, conv_job job)
{
    int64_t length = job.rows.problems->output_size[job.rows.shape->taps.rank - 1];

    for (rn_tap_range *strip = &job.rows.strip; strip->end < length; strip->first = strip->end) {
        rn_tap_range inside = taps_inside(&job, strip->first);
        while (strip->end < length && rn_tap_range_same(taps_inside(&job, strip->end), inside)) {
            strip->end++;
        }
        rn_gemm_run_source(
            gemm, &(rn_gemm_source){rn_conv_count_rows(&job.rows, 1), &job, .locate = locate});
    }
}

static void run_pass(const rn_gemm *gemm, const conv_job *job, size_t count, size_t rows)
{
    const rn_kernels *kernels = gemm->kernels;
    rn_gemm_method method = {job->kernel == RN_CONV_BY_DOTS ? kernels->narrow_gemm->multiply
                                                            : kernels->quad_gemm->multiply,
                             gemm};

    if (gemm->weights.depthwise) {
        rn_depthwise_run_pass(gemm, &job->rows, rows, job->workspaces, job->layout.per_thread);
    } else if (pays_for_strips(job, count)) {
        run_in_strips(gemm, *job);
    } else {
        rn_gemm_source source = {
            .rows = rows,
            .context = job,
            .locate = locate,
            .deliver = job->rows.pass->phases > 1 ? deliver : NULL,
            .method = job->kernel != RN_CONV_BY_TILES ? &method : NULL,
        };
        rn_gemm_run_source(gemm, &source);
    }
}

void rn_conv_run(const rn_packed_conv *conv, rn_workers *workers, const rn_epilogue *epilogue,
                 const rn_window_problem *problems, size_t count, void *scratch)
{
    const rn_conv_shape *shape = &conv->shape;

    size_t positions = 0;
    for (size_t i = 0; i < count; i++) {
        positions += problems[i].batch * rn_box_volume(problems[i].output_size, shape->taps.rank);
    }

    rn_gemm gemm = {conv->kernels, workers, conv->passes[0].weights, *epilogue};
    if (count == 1 && is_pointwise(shape, problems)) {
        size_t width = shape->out_channels;
        rn_gemm_run(&gemm,
                    &(rn_gemm_problem){positions, problems->input, shape->in_channels,
                                       problems->output, width, problems->residual, width},
                    1);
        return;
    }
    if (count == 1 && conv->kernel == RN_CONV_BY_TILES && run_as_windows(&gemm, shape, problems)) {
        return;
    }

    conv_job job = {
        .rows = {.shape = shape, .problems = problems},
        .padding = &conv->padding,
        .layout = lay_out(shape, positions),
        .skips_padding = conv->skips_padding,
        .kernel = conv->kernel,
    };
    job.workspaces = (char *)scratch + job.layout.bias;

    if (rn_conv_merges_phases(shape) && epilogue->bias != NULL) {
        gemm.epilogue.bias = repeat_bias(shape, epilogue->bias, scratch);
    }

    for (const rn_conv_pass *pass = conv->passes; pass < conv->passes + conv->pass_count; pass++) {
        job.rows.pass = pass;
        gemm.weights = pass->weights;
        size_t rows = shape->transposed ? rn_conv_count_rows(&job.rows, count) : positions;
        run_pass(&gemm, &job, count, rows);
    }
}

void rn_conv_run_method(const rn_gemm *gemm, const rn_gemm_method *method,
                        const rn_conv_shape *shape, const rn_conv_padding *padding,
                        const rn_window_problem *problem, void *scratch)
{
    size_t positions = problem->batch * rn_box_volume(problem->output_size, shape->taps.rank);
    rn_conv_pass pass = {gemm->weights, shape->taps, .phases = 1};
    conv_job job = {{shape, &pass, .problems = problem},
                    padding,
                    lay_out(shape, positions),
                    .workspaces = scratch};

    rn_gemm_run_source(gemm, &(rn_gemm_source){positions, &job, locate, .method = method});
}
