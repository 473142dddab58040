/* Reads sound to its end, and shapes it for a model. */
#include "loaders/data/audio.h"

#include "loaders/data/failure.h"

#include <stdlib.h>

enum {
    FIRST_FRAMES = 8192,
    MAX_AUDIO_RANK = 8,
    MAX_SAMPLES = 1 << 28,
};

typedef struct {
    float *samples; /* interleaved */
    size_t count;
    int channels;
} audio_clip;

static bool check_length(double samples)
{
    return samples <= MAX_SAMPLES ||
           FAIL("the sound is past the limit of %d samples for one run; a stream has none",
                MAX_SAMPLES);
}

/* Goes by the end, since the length in a header is only a guess for piped or lossy sound. */
static bool read_samples(sound_reader *reader, audio_clip *clip)
{
    size_t channels = (size_t)clip->channels;
    size_t past_limit = (MAX_SAMPLES / channels + 1) * channels;
    TRY(check_length((double)sound_length(reader) * clip->channels));

    for (size_t capacity = FIRST_FRAMES * channels;; capacity *= 2) {
        capacity = capacity < past_limit ? capacity : past_limit;
        float *grown = reallocarray(clip->samples, capacity, sizeof *grown);
        TRY(grown || FAIL_MEMORY());
        clip->samples = grown;

        size_t count = 0;
        TRY(sound_read(reader, grown + clip->count, capacity - clip->count, &count));
        clip->count += count;
        TRY(check_length((double)clip->count));
        if (clip->count < capacity) {
            return clip->count > 0 || FAIL("the file holds no samples");
        }
    }
}

typedef struct {
    int64_t sizes[MAX_AUDIO_RANK];
    int rank;
    int channel_axis; /* -1 for one channel */
    int time_axis;
} audio_shape;

/* Starts from the input's own sizes, with -1 where they vary. */
static bool place_sound(int64_t channels, int64_t frames, audio_shape *shape)
{
    shape->channel_axis = -1;
    shape->time_axis = -1;
    for (int axis = shape->rank - 1; channels > 1 && axis >= 0; axis--) {
        shape->channel_axis = shape->sizes[axis] == channels ? axis : shape->channel_axis;
    }
    for (int axis = 0; axis < shape->rank; axis++) {
        bool may_be_time = shape->sizes[axis] != 1 && axis != shape->channel_axis;
        shape->time_axis = may_be_time ? axis : shape->time_axis;
    }
    if (channels > 1 && shape->channel_axis < 0) {
        shape->channel_axis = shape->time_axis - 1;
        TRY(shape->channel_axis >= 0);
    }

    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t size = axis == shape->channel_axis ? channels : 1;
        size = axis == shape->time_axis ? frames : size;
        TRY(shape->sizes[axis] < 0 || shape->sizes[axis] == size);
        shape->sizes[axis] = size;
    }
    return shape->time_axis >= 0 || frames == 1;
}

static bool shape_for(const rn_port *input, int64_t channels, int64_t frames, audio_shape *shape)
{
    /* Without a rank, a batch stands before the sound. */
    *shape = (audio_shape){.sizes = {-1, -1, -1}, .rank = channels > 1 ? 3 : 2};
    TRY(rn_port_rank(input) <= MAX_AUDIO_RANK);

    if (rn_port_rank(input) >= 0) {
        shape->rank = rn_port_rank(input);
        for (int axis = 0; axis < shape->rank; axis++) {
            shape->sizes[axis] = rn_port_size(input, axis);
        }
    }
    return place_sound(channels, frames, shape);
}

static bool make_tensor(const audio_clip *clip, const rn_port *input, rn_tensor **tensor)
{
    size_t channels = (size_t)clip->channels;
    size_t frames = clip->count / channels;

    audio_shape shape;
    TRY(shape_for(input, clip->channels, (int64_t)frames, &shape) ||
        FAIL("%s of %zu samples does not fit input \"%s\", whose shape is %s",
             channels == 1 ? "one channel" : "the card's number of channels", frames,
             rn_port_name(input), rn_port_shape_text(input)));
    TRY(succeeded(rn_tensor_create(RN_F32, shape.sizes, shape.rank, tensor)));

    float *samples = rn_tensor_mutable_data(*tensor);
    bool is_planar = shape.channel_axis < shape.time_axis;
    for (size_t i = 0; i < clip->count; i++) {
        samples[is_planar ? i % channels * frames + i / channels : i] = clip->samples[i];
    }
    return true;
}

bool audio_read(sound_reader *reader, const rn_port *input, rn_tensor **tensor)
{
    audio_clip clip = {.channels = sound_channels(reader)};
    bool ok = read_samples(reader, &clip) && make_tensor(&clip, input, tensor);
    free(clip.samples);
    return ok;
}
