/*
 * Convolution through OpenBLAS. One side of it is dense, with a row for each position; the other is
 * unfolded, with a column for each channel and tap. Conv gathers its input into the unfolded side,
 * and ConvTranspose scatters its output from it.
 */
#include "ops/conv/unfolded.h"

#include "ops/conv/window.h"
#include "ops/kernels/blas.h"

#include <string.h>

enum {
    CHUNK_ROWS = 256
};

/* One side, for one group. */
typedef struct {
    size_t channels;
    size_t stride; /* channels of all the groups */
    size_t taps;
    int64_t *positions; /* [row][tap] for a chunk; -1 in the padding */
    char *matrix;       /* [row][channel][tap] */
} side;

typedef struct {
    size_t element_size;
    side input;
    side output;
    size_t scratch_size;
} unfolding;

static unfolding describe(const rn_conv_shape *shape, rn_dtype dtype)
{
    size_t taps = rn_box_volume(shape->taps.kernel, shape->taps.rank);
    unfolding job = {
        .element_size = rn_dtype_size(dtype),
        .input = {shape->in_channels / shape->groups, shape->in_channels,
                  .taps = shape->transposed ? 1 : taps},
        .output = {shape->out_channels / shape->groups, shape->out_channels,
                   .taps = shape->transposed ? taps : 1},
    };

    size_t columns = job.input.channels * job.input.taps + job.output.channels * job.output.taps;
    size_t row_size =
        rn_size_add(rn_size_mul(taps + 1, sizeof(int64_t)), rn_size_mul(columns, job.element_size));
    job.scratch_size = rn_size_mul(row_size, CHUNK_ROWS);
    return job;
}

size_t rn_unfolded_scratch_size(const rn_conv_shape *shape, rn_dtype dtype)
{
    return describe(shape, dtype).scratch_size;
}

/* The positions of the unfolded side that the taps join to one position of the dense side. */
static void find_taps(const rn_conv_shape *shape, const rn_window_problem *problem, size_t position,
                      int64_t *positions)
{
    const rn_taps *taps = &shape->taps;
    const int64_t *dense = shape->transposed ? problem->input_size : problem->output_size;
    const int64_t *unfolded = shape->transposed ? problem->output_size : problem->input_size;

    int64_t point[RN_MAX_WINDOW_RANK];
    size_t image = rn_box_point(position, dense, taps->rank, point);
    int64_t image_start = (int64_t)(image * rn_box_volume(unfolded, taps->rank));

    int64_t tap[RN_MAX_WINDOW_RANK] = {0};
    do {
        int64_t index = rn_window_locate(taps, unfolded, problem->pads, point, tap);
        *positions++ = index >= 0 ? image_start + index : -1;
    } while (rn_box_step(tap, taps->kernel, taps->rank));
}

/* Adds `count` elements to as many others. The steps count elements. */
static void add_run(size_t element_size, void *target, size_t target_step, const void *source,
                    size_t source_step, size_t count)
{
    for (size_t i = 0; element_size == sizeof(float) && i < count; i++) {
        ((float *)target)[i * target_step] += ((const float *)source)[i * source_step];
    }
    for (size_t i = 0; element_size == sizeof(double) && i < count; i++) {
        ((double *)target)[i * target_step] += ((const double *)source)[i * source_step];
    }
}

/* Adds a group's channels from `input` to the side's matrix, or else from that to `output`. */
static void exchange(const side *of, size_t size, size_t rows, size_t group, const char *input,
                     char *output)
{
    for (size_t row = 0; row < rows; row++) {
        for (size_t tap = 0; tap < of->taps; tap++) {
            int64_t position = of->positions[row * of->taps + tap];
            if (position < 0) {
                continue;
            }

            size_t offset = ((size_t)position * of->stride + group * of->channels) * size;
            char *column = of->matrix + (row * of->channels * of->taps + tap) * size;
            if (output == NULL) {
                add_run(size, column, of->taps, input + offset, 1, of->channels);
            } else {
                add_run(size, output + offset, 1, column, of->taps, of->channels);
            }
        }
    }
}

static void multiply_chunk(const unfolding *job, const rn_machine *machine,
                           const rn_conv_shape *shape, const char *weights,
                           const rn_window_problem *problem, size_t rows)
{
    size_t size = job->element_size;
    rn_blas_product product = {
        .is_double = size == sizeof(double),
        .m = rows,
        .n = job->output.channels * job->output.taps,
        .k = job->input.channels * job->input.taps,
        .left = job->input.matrix,
        .output = job->output.matrix,
        .right_transposed = !shape->transposed,
        .is_batch_invariant = machine->is_batch_invariant,
    };

    for (size_t group = 0; group < shape->groups; group++) {
        memset(job->input.matrix, 0, rows * product.k * size);
        exchange(&job->input, size, rows, group, (const char *)problem->input, NULL);

        product.right = weights + group * product.k * product.n * size;
        rn_blas_multiply(machine->workers, &product);
        exchange(&job->output, size, rows, group, NULL, (char *)problem->output);
    }
}

void rn_unfolded_run(const rn_machine *machine, const rn_conv_shape *shape,
                     const rn_tensor *weights, const rn_epilogue *epilogue,
                     const rn_window_problem *problem, char *scratch)
{
    unfolding job = describe(shape, weights->dtype);
    size_t size = job.element_size;
    job.input.positions = (int64_t *)scratch;
    job.output.positions = job.input.positions + CHUNK_ROWS * job.input.taps;
    job.input.matrix = (char *)(job.output.positions + CHUNK_ROWS * job.output.taps);
    job.output.matrix = job.input.matrix + CHUNK_ROWS * job.input.channels * job.input.taps * size;

    size_t inputs = problem->batch * rn_box_volume(problem->input_size, shape->taps.rank);
    size_t outputs = problem->batch * rn_box_volume(problem->output_size, shape->taps.rank);
    size_t dense_count = shape->transposed ? inputs : outputs;
    const side *dense = shape->transposed ? &job.input : &job.output;
    const side *unfolded = shape->transposed ? &job.output : &job.input;
    memset(problem->output, 0, outputs * shape->out_channels * size);

    /* An input without channels may have any number of positions. */
    for (size_t first = 0; shape->in_channels > 0 && first < dense_count; first += CHUNK_ROWS) {
        if (rn_workers_are_interrupted(machine->workers)) {
            return;
        }

        size_t rows = RN_MIN(dense_count - first, CHUNK_ROWS);
        for (size_t row = 0; row < rows; row++) {
            dense->positions[row] = (int64_t)(first + row);
            find_taps(shape, problem, first + row, unfolded->positions + row * unfolded->taps);
        }
        multiply_chunk(&job, machine, shape, weights->data, problem, rows);
    }

    if (weights->dtype == RN_F32) {
        rn_epilogue_apply(machine->kernels, epilogue, problem->output, problem->residual, outputs,
                          shape->out_channels);
        return;
    }
    for (size_t i = 0; epilogue->bias != NULL && i < outputs; i++) {
        add_run(size, (char *)problem->output + i * shape->out_channels * size, 1, epilogue->bias,
                1, shape->out_channels);
    }
}
