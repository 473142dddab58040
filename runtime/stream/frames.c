/* Frames in memory: room on a line, and copies between its layout and the model's. */
#include "runtime/stream/stream.h"

#include <string.h>

int64_t rn_line_make_room(rn_stream *stream, const rn_line *line, int64_t wanted)
{
    rn_counter *counter = rn_line_counter(stream->position, line);

    if (wanted > line->capacity - (counter->count - counter->base)) {
        int64_t oldest = rn_line_oldest(stream->route, stream->position, line);
        if (oldest > counter->base) {
            memmove(rn_line_frame(stream, line, counter->base), rn_line_frame(stream, line, oldest),
                    (size_t)(counter->count - oldest) * line->frame_size);
            counter->base = oldest;
        }
    }
    return RN_MIN(wanted, line->capacity - (counter->count - counter->base));
}

/* A grid of runs, with the bytes from one to the next along each of its two sides. */
typedef struct {
    size_t frame_stride;
    size_t run_stride;
} grid;

static void copy_grid(const rn_track *track, int64_t count, char *target, grid to,
                      const char *source, grid from)
{
    for (size_t run = 0; run < track->runs; run++) {
        char *next = target + run * to.run_stride;
        const char *piece = source + run * from.run_stride;

        for (int64_t frame = 0; frame < count; frame++) {
            /* A size that the compiler can see makes the usual case one move instead of a call. */
            if (track->run_size == sizeof(float)) {
                memcpy(next, piece, sizeof(float));
            } else {
                memcpy(next, piece, track->run_size);
            }
            next += to.frame_stride;
            piece += from.frame_stride;
        }
    }
}

static grid on_line(const rn_track *track)
{
    return (grid){track->runs * track->run_size, track->run_size};
}

static grid in_tensor(const rn_track *track, int64_t size)
{
    return (grid){track->run_size, (size_t)size * track->run_size};
}

void rn_frames_to_tensor(const rn_track *track, char *tensor, int64_t size, const char *frames,
                         int64_t count)
{
    /* A whole value that is read in pieces lies in the model's layout already. */
    bool is_whole = track->line == NULL || track->line->is_whole;
    grid from = is_whole ? in_tensor(track, track->shape.shape[track->axis]) : on_line(track);
    copy_grid(track, count, tensor, in_tensor(track, size), frames, from);
}

void rn_tensor_to_frames(const rn_track *track, char *frames, const char *tensor, int64_t size,
                         int64_t count)
{
    copy_grid(track, count, frames, on_line(track), tensor, in_tensor(track, size));
}
