/* Tells the kinds of picture file apart. */
#include "loaders/data/picture.h"

#include "loaders/data/codecs.h"
#include "loaders/data/failure.h"
#include "loaders/data/orientation.h"
#include "loaders/data/save.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define PNG_SIGNATURE "\x89PNG"
#define JPEG_SIGNATURE "\xff\xd8\xff"

enum {
    MAX_FILE_MIB = 512
};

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

static bool decode(byte_buffer contents, rgb_bitmap *picture)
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

bool picture_read(const char *path, rgb_bitmap *picture)
{
    *picture = (rgb_bitmap){0};

    byte_buffer contents;
    TRY(file_read_up_to(path, MAX_FILE_MIB, &contents));

    bool ok = decode(contents, picture) || FAIL_WITHIN("%s", path);
    free(contents.data);
    return ok;
}

bool picture_write(const char *path, const rgb_bitmap *picture)
{
    byte_buffer contents = {0};
    bool ok = (codec_encode_png(picture, &contents) || FAIL_WITHIN("%s", path)) &&
              save_bytes(path, contents);
    free(contents.data);
    return ok;
}
