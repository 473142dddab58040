/* Gives libsndfile its callbacks, and learns from it what length a header states. */
#include "loaders/data/sndfile_view.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define MIB (INT64_C(1) << 20)

/* A length that no header states, and that libsndfile can still compute with. */
#define ENDLESS (INT64_C(1) << 50)

/* Placeholders are the largest signed or unsigned 32-bit number, less some room. */
#define SIGNED_LIMIT (INT64_C(1) << 31)
#define UNSIGNED_LIMIT (INT64_C(1) << 32)
#define PLACEHOLDER_ROOM (32 * MIB)

#define SPHERE_COUNT_FIELD "\nsample_count -i "

enum {
    SPHERE_HEADER_BYTES = 1024,
    WAVE64_SIZE_AT = 16,
};

static sf_count_t view_length(void *user)
{
    return ((sndfile_view *)user)->length;
}

static sf_count_t view_tell(void *user)
{
    return ((sndfile_view *)user)->position;
}

static sf_count_t view_seek(sf_count_t offset, int whence, void *user)
{
    sndfile_view *view = user;
    int64_t origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? view->position : view->length;
    if (offset < -origin || offset > 2 * ENDLESS - origin) {
        return -1;
    }

    view->position = origin + offset;
    return view->position;
}

static sf_count_t view_read(void *bytes, sf_count_t wanted, void *user)
{
    sndfile_view *view = user;
    int64_t offset = view->start + view->position;
    size_t size = wanted > 0 ? (size_t)wanted : 0;
    size_t count = view->takes_any_count ? byte_source_read_some(view->source, offset, bytes, size)
                                         : byte_source_read(view->source, offset, bytes, size);

    /* Some of the parsers ignore the count: they read on until the position is at the end. */
    memset((char *)bytes + count, 0, size - count);
    view->has_run_out |= count < size;
    view->position = count > 0 || size == 0 ? view->position + (int64_t)count : view->length;
    return (sf_count_t)count;
}

static SNDFILE *open_view(sndfile_view *view, SF_INFO *info)
{
    SF_VIRTUAL_IO access = {
        .get_filelen = view_length, .seek = view_seek, .read = view_read, .tell = view_tell};
    return sf_open_virtual(&access, SFM_READ, info, view);
}

SNDFILE *sndfile_view_open(sndfile_view *view, byte_source *source, int64_t start, SF_INFO *info)
{
    *view =
        (sndfile_view){source, start, .length = source->is_pipe ? ENDLESS : source->size - start};
    return open_view(view, info);
}

/* The frames that libsndfile would find if the source had `length` bytes, or -1. */
static int64_t frames_within(byte_source *source, int64_t length)
{
    SF_INFO info = {0};
    sndfile_view view = {source, .length = length};
    SNDFILE *file = open_view(&view, &info);
    if (!file) {
        return -1;
    }

    sf_close(file);
    return info.frames;
}

static bool ends_near(byte_source *source, int64_t frames, int64_t limit)
{
    return frames_within(source, limit - PLACEHOLDER_ROOM) < frames &&
           frames_within(source, limit + MIB) == frames;
}

/*
 * libsndfile gives the smaller of the header's length and the file's, and does not say which. So
 * it is asked about longer files: a stated length is one that stops growing with the file.
 */
static int64_t ask_for_length(byte_source *source)
{
    int64_t frames = frames_within(source, ENDLESS);
    if (frames < 0 || frames != frames_within(source, ENDLESS - MIB)) {
        return LENGTH_UNSTATED;
    }

    bool is_placeholder = frames == 0 || ends_near(source, frames, SIGNED_LIMIT) ||
                          ends_near(source, frames, UNSIGNED_LIMIT);
    return is_placeholder ? LENGTH_PLACEHOLDER : frames;
}

static int64_t sphere_length(byte_source *source)
{
    char header[SPHERE_HEADER_BYTES + 1] = "";
    byte_source_read(source, 0, header, SPHERE_HEADER_BYTES);

    const char *field = strstr(header, SPHERE_COUNT_FIELD);
    int64_t frames = field ? strtoll(field + strlen(SPHERE_COUNT_FIELD), NULL, 10) : 0;
    return frames > 0 ? frames : LENGTH_UNSTATED;
}

static int64_t wave64_length(byte_source *source)
{
    uint64_t size = 0;
    byte_source_read(source, WAVE64_SIZE_AT, &size, sizeof size);
    return le64toh(size) < ENDLESS ? frames_within(source, (int64_t)le64toh(size))
                                   : LENGTH_UNSTATED;
}

int64_t sndfile_stated_length(byte_source *source, const SF_INFO *info)
{
    if ((info->format & SF_FORMAT_SUBMASK) == SF_FORMAT_MPEG_LAYER_III) {
        return LENGTH_UNSTATED;
    }

    /* Of SPHERE and Wave64, libsndfile ignores the header's length. */
    switch (info->format & SF_FORMAT_TYPEMASK) {
    case SF_FORMAT_FLAC:
        return info->frames == SF_COUNT_MAX ? LENGTH_UNSTATED : info->frames;
    case SF_FORMAT_NIST:
        return sphere_length(source);
    case SF_FORMAT_W64:
        return wave64_length(source);
    default:
        return ask_for_length(source);
    }
}
