/* Making room in a frame buffer, and copying between its layout and the model's. */
#include "runtime/stream/stream.h"

#include <string.h>

int64_t rn_frame_buffer_make_room(rn_stream *stream, const rn_frame_buffer *buffer, int64_t wanted)
{
    rn_counter *counter = rn_frame_buffer_counter(stream->position, buffer);

    if (wanted > buffer->capacity - buffer->reserve - (counter->count - counter->base)) {
        int64_t oldest = rn_frame_buffer_oldest(stream->plan, stream->position, buffer);
        if (oldest > counter->base) {
            memmove(rn_frame_at(stream, buffer, counter->base), rn_frame_at(stream, buffer, oldest),
                    (size_t)(counter->count - oldest) * buffer->frame_size);
            counter->base = oldest;
        }
    }
    return RN_MIN(wanted, buffer->capacity - (counter->count - counter->base));
}

/* A grid of runs, with the bytes from one to the next along each of its two sides. */
typedef struct {
    size_t frame_stride;
    size_t run_stride;
} grid;

static void copy_grid(const rn_frame_view *view, int64_t count, char *target, grid to,
                      const char *source, grid from)
{
    for (size_t run = 0; run < view->runs; run++) {
        char *next = target + run * to.run_stride;
        const char *piece = source + run * from.run_stride;

        for (int64_t frame = 0; frame < count; frame++) {
            /* A size that the compiler can see makes the usual case one move instead of a call. */
            if (view->run_size == sizeof(float)) {
                memcpy(next, piece, sizeof(float));
            } else {
                memcpy(next, piece, view->run_size);
            }
            next += to.frame_stride;
            piece += from.frame_stride;
        }
    }
}

static grid in_buffer(const rn_frame_view *view)
{
    return (grid){view->runs * view->run_size, view->run_size};
}

static grid in_tensor(const rn_frame_view *view, int64_t size)
{
    return (grid){view->run_size, (size_t)size * view->run_size};
}

void rn_frames_to_tensor(const rn_frame_view *view, char *tensor, int64_t size, const char *frames,
                         int64_t count)
{
    /* A whole value that is read in pieces lies in the model's layout already. */
    bool is_whole = view->buffer == NULL || view->buffer->is_whole;
    grid from = is_whole ? in_tensor(view, view->shape.shape[view->axis]) : in_buffer(view);
    copy_grid(view, count, tensor, in_tensor(view, size), frames, from);
}

void rn_tensor_to_frames(const rn_frame_view *view, char *frames, const char *tensor, int64_t size,
                         int64_t count)
{
    copy_grid(view, count, frames, in_buffer(view), tensor, in_tensor(view, size));
}
