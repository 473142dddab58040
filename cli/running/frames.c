/* Moves the time axis of a tensor to the front, and back. */
#include "cli/running/frames.h"

#include "cli/base/memory.h"

#include <stdlib.h>
#include <string.h>

/* A tensor seen as [rows, time] runs of bytes. */
typedef struct {
    size_t rows;
    size_t time;
    size_t run_size;
} run_layout;

static run_layout layout_of(const rn_tensor *tensor, int time_axis)
{
    const int64_t *shape = rn_tensor_shape(tensor);
    run_layout layout = {1, (size_t)shape[time_axis], rn_dtype_size(rn_tensor_dtype(tensor))};

    for (int axis = 0; axis < time_axis; axis++) {
        layout.rows *= (size_t)shape[axis];
    }
    for (int axis = time_axis + 1; axis < rn_tensor_rank(tensor); axis++) {
        layout.run_size *= (size_t)shape[axis];
    }
    return layout;
}

static void transpose(char *target, const char *source, size_t rows, size_t columns,
                      size_t run_size)
{
    for (size_t i = 0; i < rows && run_size > 0; i++) {
        for (size_t j = 0; j < columns; j++) {
            memcpy(target + (j * rows + i) * run_size, source + (i * columns + j) * run_size,
                   run_size);
        }
    }
}

char *frames_from_tensor(const rn_tensor *tensor, int axis)
{
    run_layout layout = layout_of(tensor, axis);
    char *frames = allocate_array(rn_tensor_bytes(tensor), 1);
    transpose(frames, rn_tensor_data(tensor), layout.rows, layout.time, layout.run_size);
    return frames;
}

bool frames_to_tensor(const char *frames, size_t count, const rn_tensor *frame, int axis,
                      rn_tensor **tensor)
{
    int rank = rn_tensor_rank(frame) + 1;
    int64_t *shape = allocate_array((size_t)rank, sizeof *shape);
    for (int i = 0; i < rank; i++) {
        shape[i] = i == axis ? (int64_t)count : rn_tensor_shape(frame)[i - (i > axis)];
    }

    bool ok = succeeded(rn_tensor_create(rn_tensor_dtype(frame), shape, rank, tensor));
    free(shape);
    TRY(ok);

    run_layout layout = layout_of(*tensor, axis);
    transpose(rn_tensor_mutable_data(*tensor), frames, layout.time, layout.rows, layout.run_size);
    return true;
}
