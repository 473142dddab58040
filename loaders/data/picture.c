/* Tells the kinds of picture file apart, and holds pictures to the limits. */
#include "loaders/data/picture.h"

#include "loaders/data/codecs.h"
#include "loaders/data/failure.h"
#include "loaders/data/orientation.h"
#include "loaders/data/save.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define PNG_SIGNATURE "\x89PNG"
#define JPEG_SIGNATURE "\xff\xd8\xff"

enum {
    MAX_PIXELS = 1 << 27,
    MAX_FILE_MIB = 512,
};

bool picture_create(int64_t width, int64_t height, rgb_picture *picture)
{
    TRY((width > 0 && height > 0) || FAIL("the picture has no pixels"));
    TRY(width <= MAX_PIXELS / height ||
        FAIL("a picture of %" PRId64 " by %" PRId64 " is past the limit of %d pixels", width,
             height, MAX_PIXELS));

    *picture = (rgb_picture){width, height, calloc((size_t)(width * height), PICTURE_CHANNELS)};
    return picture->pixels || FAIL_MEMORY();
}

void picture_replace(rgb_picture *picture, rgb_picture successor)
{
    free(picture->pixels);
    *picture = successor;
}

static bool begins_with(const char *contents, const char *signature)
{
    return strncmp(contents, signature, strlen(signature)) == 0;
}

bool picture_is_in(const char *path)
{
    if (file_has_extension(path, ".png") || file_has_extension(path, ".jpg") ||
        file_has_extension(path, ".jpeg")) {
        return true;
    }

    /* Looking into a pipe would take its first bytes away. */
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    TRY(file);

    char start[sizeof PNG_SIGNATURE] = "";
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
    return begins_with(start, PNG_SIGNATURE) || begins_with(start, JPEG_SIGNATURE);
}

static bool decode(byte_buffer contents, rgb_picture *picture)
{
    int orientation = ORIENTATION_UPRIGHT;

    if (begins_with(contents.data, PNG_SIGNATURE)) {
        TRY(codec_decode_png(contents, picture, &orientation));
    } else if (begins_with(contents.data, JPEG_SIGNATURE)) {
        TRY(codec_decode_jpeg(contents, picture, &orientation));
    } else {
        return FAIL("this is neither a PNG nor a JPEG picture");
    }
    return orientation_undo(orientation, picture);
}

bool picture_read(const char *path, rgb_picture *picture)
{
    *picture = (rgb_picture){0};

    byte_buffer contents;
    TRY(file_read_up_to(path, MAX_FILE_MIB, &contents));

    bool ok = decode(contents, picture) || FAIL_WITHIN("%s", path);
    free(contents.data);
    return ok;
}

bool picture_write(const char *path, const rgb_picture *picture)
{
    byte_buffer contents = {0};
    bool ok = (codec_encode_png(picture, &contents) || FAIL_WITHIN("%s", path)) &&
              save_bytes(path, contents);
    free(contents.data);
    return ok;
}
