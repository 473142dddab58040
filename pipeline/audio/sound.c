/* Reads sound to its end, and shapes it for a model. */
#include "runnel/sound.h"

#include "loaders/base/try.h"
#include "pipeline/audio/whole_sound.h"

#include <stdlib.h>

enum {
    FIRST_FRAMES = 8192,
    MAX_AUDIO_RANK = 8,
    MAX_SAMPLES = 1 << 28,
};

typedef struct {
    float *samples; /* interleaved */
    size_t frames;
    size_t channels;
} audio_clip;

static rn_status check_length(double samples)
{
    if (samples > MAX_SAMPLES) {
        return STATUS_FAIL(
            RN_LIMIT, "the sound is past the limit of %d samples for one run; a stream has none",
            MAX_SAMPLES);
    }
    return RN_OK;
}

/* Goes by the end, since the length in a header is only a guess for piped or lossy sound. */
static rn_status read_samples(rn_sound_reader *reader, audio_clip *clip)
{
    size_t past_limit = MAX_SAMPLES / clip->channels + 1;
    STATUS_TRY(check_length((double)rn_sound_reader_length(reader) * (double)clip->channels));

    for (size_t capacity = FIRST_FRAMES;; capacity *= 2) {
        capacity = capacity < past_limit ? capacity : past_limit;
        float *grown = reallocarray(clip->samples, capacity * clip->channels, sizeof *grown);
        if (!grown) {
            return STATUS_FAIL_MEMORY();
        }
        clip->samples = grown;

        size_t count = 0;
        float *rest = grown + clip->frames * clip->channels;
        STATUS_TRY(rn_sound_reader_read(reader, rest, capacity - clip->frames, &count));
        clip->frames += count;
        STATUS_TRY(check_length((double)(clip->frames * clip->channels)));
        if (clip->frames < capacity) {
            return clip->frames > 0 ? RN_OK : STATUS_REFUSE("the sound holds no samples");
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
        if (shape->channel_axis < 0) {
            return false;
        }
    }

    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t size = axis == shape->channel_axis ? channels : 1;
        size = axis == shape->time_axis ? frames : size;
        if (shape->sizes[axis] >= 0 && shape->sizes[axis] != size) {
            return false;
        }
        shape->sizes[axis] = size;
    }
    return shape->time_axis >= 0 || frames == 1;
}

static bool shape_for(const rn_port *input, int64_t channels, int64_t frames, audio_shape *shape)
{
    if (!input) {
        *shape = (audio_shape){.sizes = {frames, channels}, .rank = 2, .channel_axis = 1};
        return true;
    }

    /* Without a rank, a batch stands before the sound. */
    *shape = (audio_shape){.sizes = {-1, -1, -1}, .rank = channels > 1 ? 3 : 2};
    if (rn_port_rank(input) > MAX_AUDIO_RANK) {
        return false;
    }

    if (rn_port_rank(input) >= 0) {
        shape->rank = rn_port_rank(input);
        for (int axis = 0; axis < shape->rank; axis++) {
            shape->sizes[axis] = rn_port_size(input, axis);
        }
    }
    return place_sound(channels, frames, shape);
}

static rn_status make_tensor(const audio_clip *clip, const rn_port *input, rn_tensor **tensor)
{
    size_t channels = clip->channels;
    size_t frames = clip->frames;

    audio_shape shape;
    if (!shape_for(input, (int64_t)channels, (int64_t)frames, &shape)) {
        return STATUS_REFUSE("%s of %zu samples does not fit input \"%s\", whose shape is %s; "
                             "if it takes a spectrum, describe that with \"features\" in a card",
                             channels == 1 ? "one channel" : "the card's number of channels",
                             frames, rn_port_name(input), rn_port_shape_text(input));
    }
    STATUS_TRY(rn_tensor_create(RN_F32, shape.sizes, shape.rank, tensor));

    float *samples = rn_tensor_mutable_data(*tensor);
    bool is_planar = shape.channel_axis < shape.time_axis;
    for (size_t i = 0; i < frames * channels; i++) {
        samples[is_planar ? i % channels * frames + i / channels : i] = clip->samples[i];
    }
    return RN_OK;
}

rn_status rn_sound_reader_read_all(rn_sound_reader *reader, const rn_port *input,
                                   rn_tensor **tensor)
{
    *tensor = NULL;

    audio_clip clip = {.channels = (size_t)rn_sound_reader_format(reader)->channels};
    rn_status status = read_samples(reader, &clip);
    if (status == RN_OK) {
        status = make_tensor(&clip, input, tensor);
    }

    free(clip.samples);
    return status;
}

/* A source whose one block is the whole of the sound at `context`. */
static rn_status give_all(void *context, size_t wanted, rn_sound *block)
{
    (void)wanted;

    rn_sound *rest = context;
    *block = *rest;
    rest->frames = 0;
    return RN_OK;
}

rn_sound_source rn_sound_as_source(rn_sound *rest)
{
    return (rn_sound_source){
        .read = give_all,
        .context = rest,
        .sample_rate = rest->sample_rate,
        .channels = rest->channels,
        .seconds = rest->sample_rate > 0 ? (double)rest->frames / rest->sample_rate : 0,
    };
}

rn_status rn_sound_prepare(const rn_sound *sound, const rn_audio_section *section,
                           const rn_port *input, rn_tensor **tensor)
{
    *tensor = NULL;

    rn_sound rest = *sound;
    rn_sound_source source = rn_sound_as_source(&rest);

    rn_sound_reader *reader = NULL;
    STATUS_TRY(rn_sound_reader_create(&source, section, &reader));

    rn_status status = rn_sound_reader_read_all(reader, input, tensor);
    rn_sound_reader_free(reader);
    return status;
}
