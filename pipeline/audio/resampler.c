/* Keeps each channel's recent frames in a row, and slides the filter along them. */
#include "pipeline/audio/resampler.h"

#include "loaders/base/try.h"

#include <stdlib.h>
#include <string.h>

/* Where an output frame's taps start among the kept frames, and its phase there. */
typedef struct {
    size_t start;
    int64_t phase;
} place;

struct rn_resampler {
    rn_resampling resampling;
    rn_filter filter;
    size_t channels;
    size_t limit;    /* the most frames that are kept from `next` on */
    size_t capacity; /* of each channel's row; twice that, so that frames are seldom moved */

    size_t filled;
    place next;

    int64_t written;
    int64_t read;
    int64_t total; /* to be read, or -1 before the end */

    float rows[];
};

static size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

static size_t size_of(size_t channels, size_t capacity)
{
    return sizeof(rn_resampler) + channels * capacity * sizeof(float);
}

rn_status rn_resampler_create(rn_resampling resampling, size_t channels, size_t room,
                              rn_resampler **resampler)
{
    *resampler = NULL;
    resampling = rn_resampling_reduced(resampling);

    rn_filter filter;
    STATUS_TRY(rn_filter_design(resampling, &filter));

    size_t limit = filter.taps + room;
    bool fits = limit < PTRDIFF_MAX / (4 * sizeof(float)) / (channels + 1);
    rn_resampler *made = fits ? malloc(size_of(channels, 2 * limit)) : NULL;
    if (!made) {
        free(filter.table);
        return STATUS_FAIL_MEMORY();
    }

    *made = (rn_resampler){resampling, filter, channels, limit, .capacity = 2 * limit};
    rn_resampler_reset(made);
    *resampler = made;
    return RN_OK;
}

rn_status rn_resampler_clone(const rn_resampler *source, rn_resampler **resampler)
{
    size_t size = size_of(source->channels, source->capacity);
    size_t table_size = source->filter.rows * source->filter.taps * sizeof(float);

    rn_resampler *made = malloc(size);
    float *table = source->filter.table ? malloc(table_size) : NULL;
    if (!made || (source->filter.table && !table)) {
        free(made);
        free(table);
        *resampler = NULL;
        return STATUS_FAIL_MEMORY();
    }

    *resampler = memcpy(made, source, size);
    made->filter.table = table ? memcpy(table, source->filter.table, table_size) : NULL;
    return RN_OK;
}

void rn_resampler_free(rn_resampler *resampler)
{
    if (resampler) {
        free(resampler->filter.table);
        free(resampler);
    }
}

/* Clearing all of the rows also brings their pages into memory. */
void rn_resampler_reset(rn_resampler *resampler)
{
    memset(resampler->rows, 0, resampler->channels * resampler->capacity * sizeof(float));
    resampler->filled = resampler->filter.taps - resampler->filter.ahead - 1;
    resampler->next = (place){0};
    resampler->written = 0;
    resampler->read = 0;
    resampler->total = -1;
}

size_t rn_resampler_room(const rn_resampler *resampler)
{
    size_t kept = resampler->filled - smaller(resampler->next.start, resampler->filled);
    return resampler->limit - kept;
}

static place place_after(const rn_resampler *resampler, size_t count)
{
    int64_t phase = resampler->next.phase + (int64_t)count * resampler->resampling.from;
    return (place){resampler->next.start + (size_t)(phase / resampler->resampling.to),
                   phase % resampler->resampling.to};
}

size_t rn_resampler_lacks(const rn_resampler *resampler, size_t wanted)
{
    size_t end = wanted > 0 ? place_after(resampler, wanted - 1).start + resampler->filter.taps : 0;
    return end - smaller(end, resampler->filled);
}

static void drop_old_frames(rn_resampler *resampler)
{
    size_t dropped = smaller(resampler->next.start, resampler->filled);
    resampler->filled -= dropped;
    resampler->next.start -= dropped;

    for (size_t channel = 0; channel < resampler->channels; channel++) {
        float *row = resampler->rows + channel * resampler->capacity;
        memmove(row, row + dropped, resampler->filled * sizeof *row);
    }
}

static void append(rn_resampler *resampler, rn_samples samples, size_t count)
{
    if (resampler->filled + count > resampler->capacity) {
        drop_old_frames(resampler);
    }

    for (size_t channel = 0; channel < resampler->channels; channel++) {
        float *target = resampler->rows + channel * resampler->capacity + resampler->filled;
        const float *source = rn_samples_channel(&samples, channel);

        if (!source) {
            memset(target, 0, count * sizeof *target);
        } else if (samples.stride == 1) {
            memcpy(target, source, count * sizeof *target);
        } else {
            for (size_t i = 0; i < count; i++) {
                target[i] = source[i * samples.stride];
            }
        }
    }
    resampler->filled += count;
}

void rn_resampler_write(rn_resampler *resampler, rn_samples samples, size_t count)
{
    append(resampler, samples, count);
    resampler->written += (int64_t)count;
}

void rn_resampler_end(rn_resampler *resampler)
{
    int64_t from = resampler->resampling.from;
    int64_t to = resampler->resampling.to;
    int64_t written = resampler->written;

    /* A hold waits for nothing, so it may have given each frame that starts within the signal. */
    int64_t rounding = resampler->resampling.method == RESAMPLE_HOLD ? from - 1 : from / 2;
    resampler->total = written / from * to + (written % from * to + rounding) / from;
}

bool rn_resampler_has_ended(const rn_resampler *resampler)
{
    return resampler->total >= 0;
}

static size_t count_ready(const rn_resampler *resampler)
{
    size_t end = resampler->next.start + resampler->filter.taps;
    if (end > resampler->filled) {
        return 0;
    }

    int64_t phases = (int64_t)(resampler->filled - end + 1) * resampler->resampling.to;
    return (size_t)((phases - resampler->next.phase - 1) / resampler->resampling.from + 1);
}

static void read_channel(const rn_resampler *resampler, const float *row, float *target,
                         size_t stride, size_t count)
{
    const rn_filter *filter = &resampler->filter;
    int64_t to = resampler->resampling.to;
    size_t whole_step = (size_t)(resampler->resampling.from / to);
    int64_t phase_step = resampler->resampling.from % to;

    const float *inputs = row + resampler->next.start;
    if (whole_step == 1 && phase_step == 0 && stride == 1) {
        memcpy(target, inputs, count * sizeof *target);
        return;
    }

    size_t offset = 0;
    int64_t phase = resampler->next.phase;
    for (size_t i = 0; i < count; i++) {
        target[i * stride] =
            filter->table ? rn_filter_apply(filter, inputs + offset, phase) : inputs[offset];

        phase += phase_step;
        offset += whole_step + (phase >= to);
        phase -= phase >= to ? to : 0;
    }
}

static size_t read_ready(rn_resampler *resampler, rn_samples samples, size_t wanted)
{
    size_t count = smaller(wanted, count_ready(resampler));

    for (size_t channel = 0; channel < resampler->channels && count > 0; channel++) {
        float *target = rn_samples_channel(&samples, channel);
        if (target) {
            read_channel(resampler, resampler->rows + channel * resampler->capacity, target,
                         samples.stride, count);
        }
    }

    resampler->next = place_after(resampler, count);
    resampler->read += (int64_t)count;
    return count;
}

size_t rn_resampler_read(rn_resampler *resampler, rn_samples samples, size_t wanted)
{
    if (!rn_resampler_has_ended(resampler)) {
        return read_ready(resampler, samples, wanted);
    }

    int64_t left = resampler->total - resampler->read;
    wanted = left < (int64_t)wanted ? (size_t)(left > 0 ? left : 0) : wanted;

    for (size_t count = 0; count < wanted;) {
        size_t lacking = rn_resampler_lacks(resampler, wanted - count);
        append(resampler, (rn_samples){0}, smaller(lacking, rn_resampler_room(resampler)));
        count += read_ready(resampler, rn_samples_skip(samples, 0, count), wanted - count);
    }
    return wanted;
}
