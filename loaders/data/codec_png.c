/* Reads and writes PNG with libpng. */
#include "loaders/data/codecs.h"
#include "loaders/data/failure.h"
#include "loaders/data/orientation.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

static void stop(png_structp decoder, const char *reason)
{
    failure_set("the PNG cannot be read: %s", reason);
    png_longjmp(decoder, 1);
}

/* Warnings concern chunks that do not affect the pixels. */
static void ignore_warning(png_structp decoder, const char *reason)
{
    (void)decoder;
    (void)reason;
}

static void supply(png_structp decoder, png_bytep target, size_t size)
{
    byte_buffer *rest = png_get_io_ptr(decoder);
    if (size > rest->size) {
        png_error(decoder, "the file is cut short");
    }

    memcpy(target, rest->data, size);
    rest->data += size;
    rest->size -= size;
}

/* libpng's simplified reader would convert gamma, and so change the numbers of a 16-bit file. */
static bool read_pixels(png_structp decoder, png_infop info, rgb_bitmap *picture, int *orientation)
{
    /* Text and colour profiles are compressed, and a small file could unpack to gigabytes. */
    const int every_optional_chunk = -1;
    png_set_keep_unknown_chunks(decoder, PNG_HANDLE_CHUNK_NEVER, NULL, every_optional_chunk);
    png_set_keep_unknown_chunks(decoder, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);

    png_read_info(decoder, info);
    TRY(succeeded(rn_bitmap_create(png_get_image_width(decoder, info),
                                   png_get_image_height(decoder, info), picture)));

    png_set_expand(decoder);
    png_set_strip_16(decoder);
    png_set_strip_alpha(decoder);
    png_set_gray_to_rgb(decoder);
    int passes = png_set_interlace_handling(decoder);
    png_read_update_info(decoder, info);

    for (int64_t i = 0; i < passes * picture->height; i++) {
        png_read_row(decoder, rn_bitmap_at(picture, 0, i % picture->height), NULL);
    }
    png_read_end(decoder, info);

    png_uint_32 size = 0;
    png_bytep exif = NULL;
    if (png_get_eXIf_1(decoder, info, &size, &exif)) {
        *orientation = orientation_from_exif(exif, size);
    }
    return true;
}

static bool read_or_stop(png_structp decoder, png_infop info, rgb_bitmap *picture, int *orientation)
{
    if (setjmp(png_jmpbuf(decoder))) {
        return false;
    }
    return read_pixels(decoder, info, picture, orientation);
}

bool codec_decode_png(byte_buffer contents, rgb_bitmap *picture, int *orientation)
{
    png_structp decoder = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, stop, ignore_warning);
    png_infop info = png_create_info_struct(decoder);
    png_set_read_fn(decoder, &contents, supply);

    bool ok = (info || FAIL_MEMORY()) && read_or_stop(decoder, info, picture, orientation);
    png_destroy_read_struct(&decoder, &info, NULL);
    return ok;
}

bool codec_encode_png(const rgb_bitmap *picture, byte_buffer *contents)
{
    png_image image = {
        .version = PNG_IMAGE_VERSION,
        .width = (png_uint_32)picture->width,
        .height = (png_uint_32)picture->height,
        .format = PNG_FORMAT_RGB,
    };

    contents->size = PNG_IMAGE_PNG_SIZE_MAX(image);
    contents->data = malloc(contents->size);
    TRY(contents->data || FAIL_MEMORY());

    return png_image_write_to_memory(&image, contents->data, &contents->size, 0, picture->pixels, 0,
                                     NULL) ||
           FAIL("%s", image.message);
}
