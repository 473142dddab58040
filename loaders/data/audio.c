/* Reads sound to its end, and shapes it for a model. */
#include "loaders/data/audio.h"

#include "loaders/data/failure.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 8192,
    MAX_AUDIO_RANK = 8,
};

typedef struct {
    float *samples;
    size_t count;
} audio_clip;

/* Goes by the end, since the length in a header is only a guess for piped or lossy sound. */
static bool read_samples(sound_reader *reader, audio_clip *clip)
{
    for (size_t capacity = FIRST_CAPACITY;; capacity *= 2) {
        float *grown = reallocarray(clip->samples, capacity, sizeof *grown);
        TRY(grown || FAIL_MEMORY());
        clip->samples = grown;

        size_t count = 0;
        TRY(sound_read(reader, grown + clip->count, capacity - clip->count, &count));
        clip->count += count;
        if (clip->count < capacity) {
            return clip->count > 0 || FAIL("the file holds no samples");
        }
    }
}

/* Returns the rank, or 0 when no shape of this input holds one channel of `count` samples. */
static int shape_for(const rn_port *input, int64_t count, int64_t shape[MAX_AUDIO_RANK])
{
    int rank = rn_port_rank(input);
    if (rank < 0) {
        shape[0] = 1;
        shape[1] = count;
        return 2;
    }
    if (rank > MAX_AUDIO_RANK) {
        return 0;
    }

    int64_t unplaced = count;
    for (int axis = rank - 1; axis >= 0; axis--) {
        int64_t size = rn_port_size(input, axis);
        shape[axis] = size == 1 ? 1 : unplaced;
        if (size >= 0 && size != shape[axis]) {
            return 0;
        }
        unplaced /= shape[axis];
    }
    return unplaced == 1 ? rank : 0;
}

static bool make_tensor(const audio_clip *clip, const rn_port *input, rn_tensor **tensor)
{
    int64_t shape[MAX_AUDIO_RANK];
    int rank = shape_for(input, (int64_t)clip->count, shape);
    if (rank == 0) {
        return FAIL("one channel of %zu samples does not fit input \"%s\", whose shape is %s",
                    clip->count, rn_port_name(input), rn_port_shape_text(input));
    }

    TRY(succeeded(rn_tensor_create(RN_F32, shape, rank, tensor)));
    memcpy(rn_tensor_mutable_data(*tensor), clip->samples, clip->count * sizeof(float));
    return true;
}

bool audio_read(sound_reader *reader, const rn_port *input, rn_tensor **tensor)
{
    audio_clip clip = {0};
    bool ok = read_samples(reader, &clip) && make_tensor(&clip, input, tensor);
    free(clip.samples);
    return ok;
}
