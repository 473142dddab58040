/* The rows of a convolution's pass, a line at a time. Inline, as a stream's lines have one row. */
#ifndef RN_KERNELS_CONV_LINES_H
#define RN_KERNELS_CONV_LINES_H

#include "ops/kernels/conv_pass.h"

/* The rows of one pass, over a list of problems. */
typedef struct {
    const rn_conv_shape *shape;
    const rn_conv_pass *pass;
    const rn_window_problem *problems;
    rn_tap_range strip; /* of the outputs along the last axis; all of them if it is empty */
} rn_conv_rows;

/* The rows that one problem gives a pass. Along each axis they form a range. */
typedef struct {
    size_t total;
    int64_t count[RN_MAX_WINDOW_RANK];
    int64_t first_input[RN_MAX_WINDOW_RANK];
    int64_t first_output[RN_MAX_WINDOW_RANK];
} rn_row_grid;

/* Rows that follow one another along the last axis. */
typedef struct {
    const rn_window_problem *problem;
    rn_row_grid grid;
    size_t image;
    int64_t point[RN_MAX_WINDOW_RANK];
    int64_t length;
    size_t next; /* the row after it, among its problem's */
} rn_row_line;

static inline void rn_conv_find_grid(const rn_conv_rows *rows, const rn_window_problem *problem,
                                     rn_row_grid *grid)
{
    const rn_conv_shape *shape = rows->shape;
    grid->total = problem->batch;

    for (int axis = 0; axis < shape->taps.rank; axis++) {
        int64_t pad = problem->pads[axis];
        int64_t size = problem->output_size[axis];
        grid->count[axis] = size;
        grid->first_input[axis] = -pad;
        grid->first_output[axis] = 0;

        if (axis == shape->taps.rank - 1 && rows->strip.end > 0) {
            grid->count[axis] = rows->strip.end - rows->strip.first;
            grid->first_input[axis] += rows->strip.first * shape->taps.strides[axis];
            grid->first_output[axis] = rows->strip.first;
        }

        /* Row q starts at output q * stride + offset. Keep those that reach into the output. */
        if (shape->transposed && size > 0) {
            int64_t stride = shape->taps.strides[axis];
            int64_t offset = rows->pass->phase[axis] - pad;
            int64_t width = axis == shape->taps.rank - 1 ? rows->pass->phases : 1;
            int64_t first = rn_ceil_div(1 - width - offset, stride);

            grid->count[axis] = rn_ceil_div(size - offset, stride) - first;
            grid->first_input[axis] = first - rows->pass->reach[axis];
            grid->first_output[axis] = first * stride + offset;
        }
        grid->total *= (size_t)grid->count[axis];
    }
}

static inline size_t rn_conv_count_rows(const rn_conv_rows *rows, size_t problem_count)
{
    size_t total = 0;
    for (size_t i = 0; i < problem_count; i++) {
        rn_row_grid grid;
        rn_conv_find_grid(rows, &rows->problems[i], &grid);
        total += grid.total;
    }
    return total;
}

/* Readies `line` for the next line to begin at a row. */
static inline void rn_conv_seek(const rn_conv_rows *rows, size_t row, rn_row_line *line)
{
    line->problem = rows->problems;
    line->next = row;
    rn_conv_find_grid(rows, line->problem, &line->grid);
}

/* Moves on to the next line, of `longest` rows at most. There must be one. */
static inline void rn_conv_next_line(const rn_conv_rows *rows, size_t longest, rn_row_line *line)
{
    int last = rows->shape->taps.rank - 1;
    while (line->next >= line->grid.total) {
        line->next -= line->grid.total;
        rn_conv_find_grid(rows, ++line->problem, &line->grid);
    }

    line->image = rn_box_point(line->next, line->grid.count, last + 1, line->point);
    line->length = RN_MIN(line->grid.count[last] - line->point[last], (int64_t)longest);
    line->next += (size_t)line->length;
}

/* The input line that the rows read through one tap of the outer axes, or NULL in the padding. */
static inline const float *rn_conv_input_line(const rn_conv_rows *rows, const rn_row_line *line,
                                              const int64_t *tap)
{
    const rn_taps *taps = &rows->pass->taps;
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
    return line->problem->input + index * (size_t)sizes[taps->rank - 1] * rows->shape->in_channels;
}

/* Where a line's outputs lie, in positions. With merged phases, the first may precede its line. */
typedef struct {
    int64_t line_start;
    int64_t first;
    int64_t step;
} rn_line_outputs;

static inline rn_line_outputs rn_conv_line_outputs(const rn_conv_shape *shape,
                                                   const rn_row_line *line)
{
    rn_line_outputs outputs = {.line_start = (int64_t)line->image, .step = 1};

    for (int axis = 0; axis < shape->taps.rank; axis++) {
        outputs.line_start =
            (outputs.line_start + outputs.first) * line->problem->output_size[axis];
        outputs.step = shape->transposed ? shape->taps.strides[axis] : 1;
        outputs.first = line->grid.first_output[axis] + line->point[axis] * outputs.step;
    }
    return outputs;
}

/* Runs a pass whose weights are depthwise. Each thread has `scratch_size` bytes, for its taps. */
void rn_depthwise_run_pass(const rn_gemm *gemm, const rn_conv_rows *rows, size_t row_count,
                           char *scratch, size_t scratch_size);

#endif
