/* Reads WebP and BMP with libavcodec, which takes such a file as one packet. */
#include "loaders/data/codecs.h"
#include "loaders/data/failure.h"
#include "loaders/data/frame_decoder.h"
#include "loaders/data/orientation.h"

#include <endian.h>
#include <string.h>

#define EXIF_PREFIX "Exif\0"

enum {
    RIFF_HEADER_BYTES = 12,
    CHUNK_NAME_BYTES = 4,
    CHUNK_HEADER_BYTES = 8,
};

static bool decode_packet(frame_decoder *decoder, byte_buffer contents)
{
    TRY(ffmpeg.av_new_packet(decoder->packet, (int)contents.size) >= 0 || FAIL_MEMORY());
    memcpy(decoder->packet->data, contents.data, contents.size);

    int code = ffmpeg.avcodec_send_packet(decoder->codec, decoder->packet);
    if (code >= 0) {
        code = ffmpeg.avcodec_receive_frame(decoder->codec, decoder->frame);
    }
    return (code >= 0 && !ffmpeg_has_complaint()) ||
           FAIL_IN_FFMPEG("the picture cannot be read", code);
}

static bool decode(enum AVCodecID id, byte_buffer contents, rgb_bitmap *picture)
{
    frame_decoder decoder;
    bool ok = frame_decoder_create(&decoder) && frame_decoder_start(&decoder, id, NULL) &&
              decode_packet(&decoder, contents) && frame_decoder_convert(&decoder, picture);
    frame_decoder_close(&decoder);
    return ok;
}

static int orientation_in_chunk(const char *bytes, size_t size)
{
    size_t skipped = sizeof EXIF_PREFIX;
    skipped = size >= skipped && memcmp(bytes, EXIF_PREFIX, skipped) == 0 ? skipped : 0;
    return orientation_from_exif((const uint8_t *)bytes + skipped, size - skipped);
}

bool codec_decode_webp(byte_buffer contents, rgb_bitmap *picture, int *orientation)
{
    for (size_t at = RIFF_HEADER_BYTES; at + CHUNK_HEADER_BYTES <= contents.size;) {
        const char *chunk = contents.data + at;
        uint32_t size = 0;
        memcpy(&size, chunk + CHUNK_NAME_BYTES, sizeof size);
        size = le32toh(size);

        at += CHUNK_HEADER_BYTES;
        TRY(size <= contents.size - at || FAIL("the WebP is cut short"));
        TRY(memcmp(chunk, "ANIM", CHUNK_NAME_BYTES) != 0 ||
            FAIL("an animated WebP cannot be read; save it as a GIF or a video"));
        if (memcmp(chunk, "EXIF", CHUNK_NAME_BYTES) == 0) {
            *orientation = orientation_in_chunk(contents.data + at, size);
        }
        at += size + size % 2;
    }
    return decode(AV_CODEC_ID_WEBP, contents, picture);
}

bool codec_decode_bmp(byte_buffer contents, rgb_bitmap *picture, int *orientation)
{
    *orientation = ORIENTATION_UPRIGHT;
    return decode(AV_CODEC_ID_BMP, contents, picture);
}
