/* Reads and writes JPEG with libjpeg. */
#include "loaders/data/codecs.h"
#include "loaders/data/failure.h"
#include "loaders/data/orientation.h"
#include "loaders/data/os/memory_stream.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

/* These need stdio.h before them, and this order. */
#include <jpeglib.h>

#include <jerror.h>

#define EXIF_SIGNATURE "Exif\0"

enum {
    EXIF_MARKER = JPEG_APP0 + 1,
    LONGEST_MARKER = 0xffff,
    INKS = 4,
    QUALITY = 92,

    /* A scan takes a few bytes, and a pass over the whole picture. Real files have about ten. */
    MAX_SCANS = 256,
};

typedef struct {
    struct jpeg_decompress_struct state;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf way_out;
} jpeg_decoder;

typedef struct {
    struct jpeg_compress_struct state;
    struct jpeg_error_mgr errors;
    jmp_buf way_out;
} jpeg_encoder;

static void stop(j_common_ptr state)
{
    char reason[JMSG_LENGTH_MAX];
    state->err->format_message(state, reason);
    failure_set("the JPEG cannot be %s: %s", state->is_decompressor ? "read" : "written", reason);
    longjmp(state->is_decompressor ? ((jpeg_decoder *)state)->way_out
                                   : ((jpeg_encoder *)state)->way_out,
            1);
}

/* After these warnings libjpeg would go on with made-up pixels. The others lose nothing. */
static void weigh_warning(j_common_ptr state, int level)
{
    (void)level;
    int code = state->err->msg_code;
    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
        code == JWRN_MUST_RESYNC) {
        stop(state);
    }
}

static void count_scans(j_common_ptr state)
{
    jpeg_decoder *decoder = (jpeg_decoder *)state;
    if (decoder->state.input_scan_number > MAX_SCANS) {
        failure_set("the JPEG is past the limit of %d scans", MAX_SCANS);
        longjmp(decoder->way_out, 1);
    }
}

static void find_orientation(j_decompress_ptr state, int *orientation)
{
    const size_t skipped = sizeof EXIF_SIGNATURE;

    for (jpeg_saved_marker_ptr marker = state->marker_list; marker; marker = marker->next) {
        if (marker->data_length >= skipped && memcmp(marker->data, EXIF_SIGNATURE, skipped) == 0) {
            *orientation =
                orientation_from_exif(marker->data + skipped, marker->data_length - skipped);
            return;
        }
    }
}

/* Files hold the light that each ink leaves, so a colour is the product of its ink and black. */
static void mix_inks(const JSAMPLE *inks, int64_t width, uint8_t *row)
{
    for (int64_t column = 0; column < width; column++, inks += INKS) {
        for (int channel = 0; channel < BITMAP_CHANNELS; channel++) {
            *row++ = (uint8_t)((inks[channel] * inks[INKS - 1] + UINT8_MAX / 2) / UINT8_MAX);
        }
    }
}

static bool read_pixels(j_decompress_ptr state, rgb_bitmap *picture, int *orientation)
{
    jpeg_save_markers(state, EXIF_MARKER, LONGEST_MARKER);
    jpeg_read_header(state, TRUE);
    find_orientation(state, orientation);
    TRY(succeeded(rn_bitmap_create(state->image_width, state->image_height, picture)));

    bool has_inks = state->num_components == INKS;
    state->out_color_space = has_inks ? JCS_CMYK : JCS_RGB;
    jpeg_start_decompress(state);

    JSAMPARRAY inks =
        state->mem->alloc_sarray((j_common_ptr)state, JPOOL_IMAGE, state->output_width * INKS, 1);
    while (state->output_scanline < state->output_height) {
        JSAMPROW row = rn_bitmap_at(picture, 0, state->output_scanline);
        jpeg_read_scanlines(state, has_inks ? inks : &row, 1);
        if (has_inks) {
            mix_inks(inks[0], picture->width, row);
        }
    }
    return true;
}

static bool read_or_stop(jpeg_decoder *decoder, byte_buffer contents, rgb_bitmap *picture,
                         int *orientation)
{
    if (setjmp(decoder->way_out)) {
        return false;
    }

    jpeg_create_decompress(&decoder->state);
    decoder->state.progress = &decoder->progress;
    jpeg_mem_src(&decoder->state, (const unsigned char *)contents.data, contents.size);
    return read_pixels(&decoder->state, picture, orientation);
}

bool codec_decode_jpeg(byte_buffer contents, rgb_bitmap *picture, int *orientation)
{
    jpeg_decoder decoder = {.progress.progress_monitor = count_scans};
    decoder.state.err = jpeg_std_error(&decoder.errors);
    decoder.errors.error_exit = stop;
    decoder.errors.emit_message = weigh_warning;

    bool ok = read_or_stop(&decoder, contents, picture, orientation);
    jpeg_destroy_decompress(&decoder.state);
    return ok;
}

static bool write_or_stop(jpeg_encoder *encoder, const rgb_bitmap *picture, FILE *file)
{
    j_compress_ptr state = &encoder->state;
    if (setjmp(encoder->way_out)) {
        return false;
    }

    jpeg_create_compress(state);
    jpeg_stdio_dest(state, file);
    state->image_width = (JDIMENSION)picture->width;
    state->image_height = (JDIMENSION)picture->height;
    state->input_components = BITMAP_CHANNELS;
    state->in_color_space = JCS_RGB;
    jpeg_set_defaults(state);
    jpeg_set_quality(state, QUALITY, TRUE);

    /* Colour keeps its full size, or thin lines and letters would bleed. */
    state->comp_info[0].h_samp_factor = 1;
    state->comp_info[0].v_samp_factor = 1;

    jpeg_start_compress(state, TRUE);
    while (state->next_scanline < state->image_height) {
        JSAMPROW row = rn_bitmap_at(picture, 0, state->next_scanline);
        jpeg_write_scanlines(state, &row, 1);
    }
    jpeg_finish_compress(state);
    return true;
}

bool codec_encode_jpeg(const rgb_bitmap *picture, byte_buffer *contents)
{
    FILE *file = memory_stream_open(contents);
    TRY(file || FAIL_MEMORY());

    jpeg_encoder encoder = {0};
    encoder.state.err = jpeg_std_error(&encoder.errors);
    encoder.errors.error_exit = stop;

    bool ok = write_or_stop(&encoder, picture, file);
    jpeg_destroy_compress(&encoder.state);
    return (memory_stream_close(file, contents) || FAIL_MEMORY()) && ok;
}
