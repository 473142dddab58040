/* Runs a convolution by telling the product where each row's taps lie. */
#include "ops/kernels/conv_pass.h"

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
    const rn_conv_shape *shape;
    const rn_conv_padding *padding;
    const rn_conv_pass *pass;
    const rn_window_problem *problems;
    scratch_layout layout;
    char *workspaces;
} conv_job;

/* The rows that one problem gives a pass. Along each axis they form a range. */
typedef struct {
    size_t total;
    int64_t count[RN_MAX_WINDOW_RANK];
    int64_t first_input[RN_MAX_WINDOW_RANK];
    int64_t first_output[RN_MAX_WINDOW_RANK];
} row_grid;

/* Rows that follow one another along the last axis. */
typedef struct {
    const rn_window_problem *problem;
    row_grid grid;
    size_t image;
    int64_t point[RN_MAX_WINDOW_RANK];
    int64_t length;
    size_t first_row; /* within the block */
} row_line;

static scratch_layout lay_out(const rn_conv_shape *shape, size_t positions)
{
    size_t rows = RN_MIN(positions, RN_GEMM_BLOCK_ROWS);
    size_t taps = rn_box_volume(shape->taps.kernel, shape->taps.rank);
    size_t row_floats = rn_conv_merges_taps(shape) ? rn_size_mul(taps, shape->in_channels) : 0;
    scratch_layout layout = {.pointers_offset = sizeof(workspace)};

    if (rn_conv_merges_phases(shape)) {
        size_t columns =
            rn_size_mul((size_t)shape->taps.strides[shape->taps.rank - 1], shape->out_channels);
        layout.bias = rn_size_round_up(rn_size_mul(columns, sizeof(float)), RN_ALIGNMENT);
        layout.pointers_offset += rows * sizeof(cropped_row);

        /* An output and a residual. */
        row_floats = rn_size_add(row_floats, rn_size_mul(columns, 2));
    }

    layout.floats_offset =
        rn_size_add(layout.pointers_offset, rn_size_mul(taps, rows * sizeof(float *)));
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

static void find_grid(const conv_job *job, const rn_window_problem *problem, row_grid *grid)
{
    const rn_conv_shape *shape = job->shape;
    grid->total = problem->batch;

    for (int axis = 0; axis < shape->taps.rank; axis++) {
        int64_t pad = problem->pads[axis];
        int64_t size = problem->output_size[axis];
        grid->count[axis] = size;
        grid->first_input[axis] = -pad;
        grid->first_output[axis] = 0;

        /* Row q starts at output q * stride + offset. Keep those that reach into the output. */
        if (shape->transposed && size > 0) {
            int64_t stride = shape->taps.strides[axis];
            int64_t offset = job->pass->phase[axis] - pad;
            int64_t width = axis == shape->taps.rank - 1 ? job->pass->phases : 1;
            int64_t first = rn_ceil_div(1 - width - offset, stride);

            grid->count[axis] = rn_ceil_div(size - offset, stride) - first;
            grid->first_input[axis] = first - job->pass->reach[axis];
            grid->first_output[axis] = first * stride + offset;
        }
        grid->total *= (size_t)grid->count[axis];
    }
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
    size_t channels = job->shape->in_channels;
    int64_t first = RN_MAX(start, 0);
    int64_t end = RN_MIN(start + span, size);

    if (first >= end) {
        return job->padding->segment;
    }
    return patch(job, space, (size_t)span * channels, (size_t)(first - start) * channels,
                 line + (size_t)first * channels, (size_t)(end - first) * channels);
}

/* The input line that the rows read through one tap of the outer axes, or NULL in the padding. */
static const float *input_line(const conv_job *job, const row_line *line, const int64_t *tap)
{
    const rn_taps *taps = &job->pass->taps;
    const int64_t *sizes = line->problem->input_size;

    size_t index = line->image;
    for (int axis = 0; axis < taps->rank - 1; axis++) {
        int64_t position = line->grid.first_input[axis] + line->point[axis] * taps->strides[axis] +
                           tap[axis] * taps->dilations[axis];
        if (position < 0 || position >= sizes[axis]) {
            return NULL;
        }
        index = index * (size_t)sizes[axis] + (size_t)position;
    }
    return line->problem->input + index * (size_t)sizes[taps->rank - 1] * job->shape->in_channels;
}

/* How many taps of the last axis make a segment. */
static int64_t segment_span(const conv_job *job)
{
    const rn_taps *taps = &job->pass->taps;
    return rn_conv_merges_taps(job->shape) ? taps->kernel[taps->rank - 1] : 1;
}

static void locate_inputs(const conv_job *job, workspace *space, const row_line *line,
                          rn_gemm_rows *rows)
{
    const rn_taps *taps = &job->pass->taps;
    int last = taps->rank - 1;
    int64_t channels = (int64_t)job->shape->in_channels;
    int64_t stride = taps->strides[last];
    int64_t span = segment_span(job);
    int64_t length = line->length;

    const float **segments = rows->inputs + line->first_row;
    int64_t outer_tap[RN_MAX_WINDOW_RANK] = {0};
    do {
        const float *input = input_line(job, line, outer_tap);
        int64_t size = input != NULL ? line->problem->input_size[last] : 0;

        for (int64_t tap = 0; tap < taps->kernel[last]; tap += span) {
            int64_t start = line->grid.first_input[last] + line->point[last] * stride +
                            tap * taps->dilations[last];
            rn_steps inside = rn_steps_inside(start, stride, length, size - span + 1);

            for (int64_t i = 0; i < inside.first; i++) {
                segments[i] = border_segment(job, space, input, size, start + i * stride, span);
            }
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
                     rn_steps columns, size_t offset, rn_gemm_rows *rows, size_t row)
{
    size_t width = job->pass->weights.n;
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

static void locate_outputs(const conv_job *job, workspace *space, const row_line *line,
                           rn_gemm_rows *rows)
{
    const rn_conv_shape *shape = job->shape;
    const rn_window_problem *problem = line->problem;
    int64_t channels = (int64_t)shape->out_channels;
    int64_t phases = job->pass->phases;

    int64_t index = (int64_t)line->image;
    int64_t position = 0;
    int64_t step = 1;
    for (int axis = 0; axis < shape->taps.rank; axis++) {
        index = (index + position) * problem->output_size[axis];
        step = shape->transposed ? shape->taps.strides[axis] : 1;
        position = line->grid.first_output[axis] + line->point[axis] * step;
    }

    int64_t size = problem->output_size[shape->taps.rank - 1];
    size_t end_row = line->first_row + (size_t)line->length;
    for (size_t row = line->first_row; row < end_row; row++, position += step) {
        if (position >= 0 && position + phases <= size) {
            int64_t offset = (index + position) * channels;
            rows->outputs[row] = problem->output + offset;
            rows->residuals[row] = problem->residual != NULL ? problem->residual + offset : NULL;
        } else {
            rn_steps kept =
                rn_steps_inside(position * channels, 1, phases * channels, size * channels);
            crop_row(job, space, problem, kept,
                     (size_t)((index + position) * channels + kept.first), rows, row);
        }
    }
}

static void locate(const void *context, rn_gemm_rows *rows, int thread)
{
    const conv_job *job = context;
    const rn_conv_shape *shape = job->shape;
    int last = shape->taps.rank - 1;

    workspace *space = workspace_of(job, thread);
    space->free_floats = (float *)((char *)space + job->layout.floats_offset);
    space->cropped_count = 0;
    rows->inputs = (const float **)((char *)space + job->layout.pointers_offset);
    rows->segment_length = (size_t)segment_span(job) * (shape->in_channels / shape->groups);

    size_t first = rows->first;
    row_line line = {.problem = job->problems};
    find_grid(job, line.problem, &line.grid);

    for (line.first_row = 0; line.first_row < rows->count; line.first_row += (size_t)line.length) {
        while (first >= line.grid.total) {
            first -= line.grid.total;
            find_grid(job, ++line.problem, &line.grid);
        }

        line.image = rn_box_point(first, line.grid.count, shape->taps.rank, line.point);
        line.length = RN_MIN(line.grid.count[last] - line.point[last],
                             (int64_t)(rows->count - line.first_row));
        first += (size_t)line.length;

        if (job->pass->weights.k > 0) {
            locate_inputs(job, space, &line, rows);
        }
        if (line.problem->output != NULL) {
            locate_outputs(job, space, &line, rows);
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

void rn_conv_run(const rn_conv *conv, rn_pool *pool, const rn_epilogue *epilogue,
                 const rn_window_problem *problems, size_t count, void *scratch)
{
    const rn_conv_shape *shape = &conv->shape;

    size_t positions = 0;
    for (size_t i = 0; i < count; i++) {
        positions += problems[i].batch * rn_box_volume(problems[i].output_size, shape->taps.rank);
    }

    conv_job job = {shape, &conv->padding, .problems = problems,
                    .layout = lay_out(shape, positions)};
    job.workspaces = (char *)scratch + job.layout.bias;

    rn_gemm gemm = {.kernels = conv->kernels, .pool = pool, .epilogue = *epilogue};
    if (rn_conv_merges_phases(shape) && epilogue->bias != NULL) {
        gemm.epilogue.bias = repeat_bias(shape, epilogue->bias, scratch);
    }

    for (job.pass = conv->passes; job.pass < conv->passes + conv->pass_count; job.pass++) {
        rn_gemm_source source = {0, &job, locate, .deliver = job.pass->phases > 1 ? deliver : NULL};
        for (size_t i = 0; i < count; i++) {
            row_grid grid;
            find_grid(&job, &problems[i], &grid);
            source.rows += grid.total;
        }

        gemm.weights = job.pass->weights;
        rn_gemm_run_source(&gemm, &source);
    }
}

void rn_conv_run_method(const rn_gemm *gemm, const rn_gemm_method *method,
                        const rn_conv_shape *shape, const rn_conv_padding *padding,
                        const rn_window_problem *problem, void *scratch)
{
    size_t positions = problem->batch * rn_box_volume(problem->output_size, shape->taps.rank);
    rn_conv_pass pass = {gemm->weights, shape->taps, .phases = 1};
    conv_job job = {shape, padding, &pass, problem, lay_out(shape, positions), scratch};

    rn_gemm_run_source(gemm, &(rn_gemm_source){positions, &job, locate, .method = method});
}
