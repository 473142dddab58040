/* Tells the kinds of picture file apart. */
#include "loaders/data/picture.h"

#include "loaders/data/codecs.h"
#include "loaders/data/failure.h"
#include "loaders/data/orientation.h"
#include "loaders/data/save.h"
#include "loaders/data/video.h"
#include "loaders/os/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIGNATURE(bytes) bytes, sizeof(bytes) - 1
#define ANY_BYTE '?'

enum {
    MAX_FILE_MIB = 512,
    LONGEST_SIGNATURE = 12,
    FIRST_READ_BYTES = 1 << 16,
};

typedef struct {
    const char *signature;
    size_t length;

    /* NULL for what is read as a video. */
    bool (*decode)(byte_buffer contents, rgb_bitmap *picture, int *orientation);
} picture_format;

static const picture_format formats[] = {
    {SIGNATURE("\x89PNG"), codec_decode_png},
    {SIGNATURE("\xff\xd8\xff"), codec_decode_jpeg},
    {SIGNATURE("RIFF????WEBP"), codec_decode_webp},
    {SIGNATURE("BM????\0\0\0\0"), codec_decode_bmp},
    {SIGNATURE("II*\0"), codec_decode_tiff},
    {SIGNATURE("MM\0*"), codec_decode_tiff},
    {SIGNATURE("II+\0"), codec_decode_tiff},
    {SIGNATURE("MM\0+"), codec_decode_tiff},
    {SIGNATURE("GIF8?a"), NULL},
};

struct picture_file {
    char *path;
    byte_source source;
    video_reader *video; /* NULL for a single picture */
    picture_frame frame;
};

/* NULL if it is not known. */
static const picture_format *find_format(const char *start, size_t size)
{
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        const char *signature = formats[i].signature;
        size_t same = 0;
        while (same < size && same < formats[i].length &&
               (signature[same] == ANY_BYTE || signature[same] == start[same])) {
            same++;
        }
        if (same == formats[i].length) {
            return &formats[i];
        }
    }
    return NULL;
}

bool picture_is_in(const char *path)
{
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".webp",
                                             ".bmp", ".tif", ".tiff", ".gif"};
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++) {
        if (file_has_extension(path, extensions[i])) {
            return true;
        }
    }

    /* Looking into a pipe would take its first bytes away. */
    FILE *file = rn_path_target(path) == PATH_TO_FILE ? rn_open_to_read(path) : NULL;
    TRY(file);

    char start[LONGEST_SIGNATURE];
    size_t size = fread(start, 1, sizeof start, file);
    fclose(file);
    return find_format(start, size) != NULL;
}

/* The caller frees the contents either way. */
static bool read_whole(byte_source *source, byte_buffer *contents)
{
    const size_t limit = (size_t)MAX_FILE_MIB << 20;
    size_t known = source->is_pipe ? 0 : (size_t)source->size;
    byte_source_stop_keeping(source);

    for (size_t room = known > 0 ? known + 1 : FIRST_READ_BYTES;; room *= 2) {
        TRY((known <= limit && contents->size <= limit) ||
            FAIL("the file is past the limit of %d MiB", MAX_FILE_MIB));
        room = room > limit ? limit + 1 : room;

        char *grown = realloc(contents->data, room);
        TRY(grown || FAIL_MEMORY());
        contents->data = grown;
        contents->size += byte_source_read(source, (int64_t)contents->size, grown + contents->size,
                                           room - contents->size);
        if (contents->size < room) {
            return true;
        }
    }
}

static bool read_still(picture_file *file, const picture_format *format)
{
    int orientation = ORIENTATION_UPRIGHT;
    byte_buffer contents = {0};
    bool ok = read_whole(&file->source, &contents) &&
              format->decode(contents, &file->frame.bitmap, &orientation);
    free(contents.data);
    return ok && orientation_undo(orientation, &file->frame.bitmap);
}

static bool read_first(picture_file *file)
{
    char start[LONGEST_SIGNATURE];
    size_t size = byte_source_read(&file->source, 0, start, sizeof start);
    TRY(size > 0 || FAIL("the file is empty"));

    const picture_format *format = find_format(start, size);
    if (format && format->decode) {
        return read_still(file, format);
    }

    bool has_frame = false;
    return video_open(&file->source, &file->video) &&
           video_read(file->video, &file->frame, &has_frame) &&
           (has_frame || FAIL("the file is cut short, or has no frames"));
}

/* A read that fails looks like the file's end to a decoder, so it is the better cause. */
static bool check_source(const picture_file *file, bool ok)
{
    return file->source.error == 0 ? ok : FAIL("%s", strerror(file->source.error));
}

bool picture_open(const char *path, picture_file **opened)
{
    *opened = NULL;
    picture_file *file = calloc(1, sizeof *file);
    char *own_path = strdup(path);
    if (!file || !own_path) {
        free(file);
        free(own_path);
        return FAIL_MEMORY();
    }

    file->path = own_path;
    if (!byte_source_open(own_path, &file->source) ||
        !(check_source(file, read_first(file)) || FAIL_WITHIN("%s", path))) {
        picture_close(file);
        return false;
    }
    *opened = file;
    return true;
}

void picture_close(picture_file *file)
{
    if (file) {
        video_close(file->video);
        byte_source_close(&file->source);
        free(file->frame.bitmap.pixels);
        free(file->path);
        free(file);
    }
}

const picture_frame *picture_current(const picture_file *file)
{
    return &file->frame;
}

const char *picture_path(const picture_file *file)
{
    return file->path;
}

bool picture_advance(picture_file *file, bool *has_frame)
{
    *has_frame = false;
    return !file->frame.is_of_video ||
           check_source(file, video_read(file->video, &file->frame, has_frame));
}

bool picture_can_write(const char *path)
{
    return file_has_extension(path, ".png") || file_has_extension(path, ".jpg") ||
           file_has_extension(path, ".jpeg");
}

bool picture_write(const char *path, const rgb_bitmap *picture)
{
    byte_buffer contents = {0};
    bool ok = file_has_extension(path, ".png") ? codec_encode_png(picture, &contents)
                                               : codec_encode_jpeg(picture, &contents);
    ok = (ok || FAIL_WITHIN("%s", path)) && save_bytes(path, contents);
    free(contents.data);
    return ok;
}
