/*
 * Reads a TIFF's first page with libtiff, which is loaded on first use. FFmpeg's decoder will not
 * do: it gives a black picture for tiles and for JPEG compression, and reports nothing.
 */
#include "loaders/data/codecs.h"
#include "loaders/data/failure.h"
#include "loaders/data/orientation.h"
#include "loaders/data/os/late_library.h"

#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

#define TIFF_FUNCTIONS(X)        \
    X(TIFFClientOpen)            \
    X(TIFFClose)                 \
    X(TIFFGetFieldDefaulted)     \
    X(TIFFIsTiled)               \
    X(TIFFReadRGBAImageOriented) \
    X(TIFFSetErrorHandler)       \
    X(TIFFSetField)              \
    X(TIFFSetWarningHandler)     \
    X(TIFFStripSize64)           \
    X(TIFFTileSize64)

#define AND_FIND(name) &&rn_library_find(library, #name, &tiff.name)

enum {
    LIBRARY_VERSION = 6, /* that of release 4.5 and later */
    COMPLAINT_CAPACITY = 256,
    MAX_PIECE_MIB = 1024, /* of a strip or a tile, once it is unpacked */
};

static struct {
    TIFF_FUNCTIONS(LATE_DECLARE)
} tiff;

/* The first, or empty. */
static char complaint[COMPLAINT_CAPACITY];

typedef struct {
    byte_buffer contents;
    uint64_t position;
} memory_file;

__attribute__((format(printf, 2, 0))) static void keep_error(const char *part, const char *format,
                                                             va_list values)
{
    (void)part;
    if (!*complaint) {
        vsnprintf(complaint, sizeof complaint, format, values);
    }
}

static bool load_library(void)
{
    void *library = late_open("tiff", LIBRARY_VERSION);
    TRY((library TIFF_FUNCTIONS(AND_FIND)) || FAIL("a TIFF needs libtiff: %s", rn_library_error()));

    /* Warnings mostly concern tags that do not affect the pixels. */
    tiff.TIFFSetErrorHandler(keep_error);
    tiff.TIFFSetWarningHandler(NULL);
    return true;
}

static tmsize_t read_bytes(thandle_t handle, void *bytes, tmsize_t size)
{
    memory_file *file = handle;
    if (file->position >= file->contents.size) {
        return 0;
    }

    size_t left = file->contents.size - (size_t)file->position;
    size_t count = (size_t)size < left ? (size_t)size : left;
    memcpy(bytes, file->contents.data + file->position, count);
    file->position += count;
    return (tmsize_t)count;
}

static toff_t size_of(thandle_t handle)
{
    return ((memory_file *)handle)->contents.size;
}

static toff_t seek_to(thandle_t handle, toff_t offset, int whence)
{
    memory_file *file = handle;
    uint64_t origin = whence == SEEK_END ? size_of(handle) : file->position;
    file->position = whence == SEEK_SET ? offset : origin + offset;
    return file->position;
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

static bool check_form(TIFF *page)
{
    uint16_t format = SAMPLEFORMAT_UINT;
    tiff.TIFFGetFieldDefaulted(page, TIFFTAG_SAMPLEFORMAT, &format);
    TRY(format == SAMPLEFORMAT_UINT ||
        FAIL("the TIFF holds floats or signed numbers, which have no white; give them as a .npy"));

    uint64_t piece =
        tiff.TIFFIsTiled(page) ? tiff.TIFFTileSize64(page) : tiff.TIFFStripSize64(page);
    return piece <= (uint64_t)MAX_PIECE_MIB << 20 ||
           FAIL("the TIFF's strips or tiles are past the limit of %d MiB", MAX_PIECE_MIB);
}

/* libtiff multiplies colours by their alpha, unless it believes that done. */
static void keep_colours(TIFF *page)
{
    uint16_t count = 0;
    uint16_t *kinds = NULL;
    if (tiff.TIFFGetFieldDefaulted(page, TIFFTAG_EXTRASAMPLES, &count, &kinds) && count == 1) {
        tiff.TIFFSetField(page, TIFFTAG_EXTRASAMPLES, 1, (uint16_t[]){EXTRASAMPLE_ASSOCALPHA});
    }
}

static bool read_page(TIFF *page, rgb_bitmap *picture, int *orientation)
{
    uint32_t width = 0;
    uint32_t height = 0;
    uint16_t stored = ORIENTATION_TOPLEFT;
    tiff.TIFFGetFieldDefaulted(page, TIFFTAG_IMAGEWIDTH, &width);
    tiff.TIFFGetFieldDefaulted(page, TIFFTAG_IMAGELENGTH, &height);
    tiff.TIFFGetFieldDefaulted(page, TIFFTAG_ORIENTATION, &stored);
    TRY(succeeded(rn_bitmap_create(width, height, picture)) && check_form(page));
    keep_colours(page);

    size_t count = (size_t)width * height;
    uint32_t *pixels = calloc(count, sizeof *pixels);
    TRY(pixels || FAIL_MEMORY());

    /* libtiff cannot transpose, so it is asked for the rows as they are stored. */
    *complaint = '\0';
    bool ok =
        tiff.TIFFReadRGBAImageOriented(page, width, height, pixels, stored, true) && !*complaint;
    *orientation = stored <= ORIENTATION_LEFTBOT && stored > 0 ? stored : ORIENTATION_UPRIGHT;

    uint8_t *level = picture->pixels;
    for (size_t i = 0; ok && i < count; i++) {
        *level++ = (uint8_t)TIFFGetR(pixels[i]);
        *level++ = (uint8_t)TIFFGetG(pixels[i]);
        *level++ = (uint8_t)TIFFGetB(pixels[i]);
    }
    free(pixels);
    return ok || FAIL("the TIFF cannot be read: %s", complaint);
}

bool codec_decode_tiff(byte_buffer contents, rgb_bitmap *picture, int *orientation)
{
    TRY(load_library());
    *complaint = '\0';

    /* A file that is opened for reading is never written to. */
    memory_file file = {.contents = contents};
    TIFF *page = tiff.TIFFClientOpen("", "rm", &file, read_bytes, read_bytes, seek_to,
                                     close_nothing, size_of, NULL, NULL);
    TRY(page || FAIL("the TIFF cannot be read: %s", complaint));

    bool ok = read_page(page, picture, orientation);
    tiff.TIFFClose(page);
    return ok;
}
