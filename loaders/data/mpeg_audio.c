/* Follows MPEG audio from header to header, past ID3 and APE tags. */
#include "loaders/data/mpeg_audio.h"

#include "loaders/data/failure.h"

#include <string.h>

enum {
    ID3V1_BYTES = 128,
    ID3V2_HEADER_BYTES = 10,
    ID3V2_SIZE_AT = 6,
    APE_HEADER_BYTES = 32,
    APE_SIZE_AT = 12,
    APE_FLAGS_AT = 23,
    APE_IS_HEADER = 0x20,
    LONGEST_TAG_HEADER = APE_HEADER_BYTES,

    HEADER_BYTES = 4,
    VERSION_2_5 = 0,
    VERSION_2 = 2,
    VERSION_1 = 3,
};

typedef struct {
    int version;
    int layer;
    int bit_rate_index; /* 0 in the free format, whose headers do not give the frame's size */
    int rate_index;
    int padding;
} frame_header;

static bool parse_header(const uint8_t bytes[HEADER_BYTES], frame_header *header)
{
    *header = (frame_header){
        .version = bytes[1] >> 3 & 3,
        .layer = 4 - (bytes[1] >> 1 & 3),
        .bit_rate_index = bytes[2] >> 4,
        .rate_index = bytes[2] >> 2 & 3,
        .padding = bytes[2] >> 1 & 1,
    };
    return bytes[0] == 0xff && bytes[1] >= 0xe0 && header->version != 1 && header->layer != 4 &&
           header->bit_rate_index != 15 && header->rate_index != 3;
}

static size_t frame_size(frame_header header)
{
    static const int rates[][3] = {
        [VERSION_1] = {44100, 48000, 32000},
        [VERSION_2] = {22050, 24000, 16000},
        [VERSION_2_5] = {11025, 12000, 8000},
    };
    static const int kilobits[2][3][15] = {
        {{0, 32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448},
         {0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384},
         {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}},
        {{0, 32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256},
         {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},
         {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}},
    };
    static const int samples[2][3] = {{384, 1152, 1152}, {384, 1152, 576}};

    bool is_later = header.version != VERSION_1;
    int bit_rate = 1000 * kilobits[is_later][header.layer - 1][header.bit_rate_index];
    int slot_bytes = header.layer == 1 ? 4 : 1;
    int slots = samples[is_later][header.layer - 1] / 8 / slot_bytes * bit_rate /
                rates[header.version][header.rate_index];
    return (size_t)(slots + header.padding) * (size_t)slot_bytes;
}

/* 0 if no tag begins there. An APE tag's size leaves out its header, and counts its footer. */
static size_t tag_size(const uint8_t bytes[LONGEST_TAG_HEADER])
{
    size_t size = 0;

    if (memcmp(bytes, "ID3", 3) == 0) {
        for (int i = ID3V2_SIZE_AT; i < ID3V2_HEADER_BYTES; i++) {
            size = size << 7 | (bytes[i] & 0x7f);
        }
        return ID3V2_HEADER_BYTES + size;
    }
    if (memcmp(bytes, "APETAGEX", 8) == 0) {
        for (int i = 3; i >= 0 && (bytes[APE_FLAGS_AT] & APE_IS_HEADER); i--) {
            size = size << 8 | bytes[APE_SIZE_AT + i];
        }
        return APE_HEADER_BYTES + size;
    }
    return memcmp(bytes, "TAG", 3) == 0 ? ID3V1_BYTES : 0;
}

/* Whether the window could be given `size` bytes. */
static bool fill(mpeg_reader *reader, size_t size)
{
    for (size_t count = 1; reader->window_size < size && count > 0;) {
        count = byte_source_read_some(reader->source, reader->offset,
                                      reader->window + reader->window_size,
                                      sizeof reader->window - reader->window_size);
        reader->offset += (int64_t)count;
        reader->window_size += count;
    }
    return reader->window_size >= size;
}

static void drop(mpeg_reader *reader, size_t size)
{
    while (size > 0 && fill(reader, 1)) {
        size_t count = size < reader->window_size ? size : reader->window_size;
        reader->window_size -= count;
        memmove(reader->window, reader->window + count, reader->window_size);
        size -= count;
    }
}

static bool drop_tag(mpeg_reader *reader)
{
    size_t size = fill(reader, LONGEST_TAG_HEADER) ? tag_size(reader->window) : 0;
    drop(reader, size);
    return size > 0;
}

static bool has_header_at(mpeg_reader *reader, size_t offset, frame_header *header)
{
    return fill(reader, offset + HEADER_BYTES) && parse_header(reader->window + offset, header) &&
           header->bit_rate_index > 0;
}

/* Any bytes may look like one header, so a frame that is not expected needs another after it. */
static bool is_confirmed(mpeg_reader *reader, frame_header header)
{
    frame_header next;
    return has_header_at(reader, frame_size(header), &next) && next.version == header.version &&
           next.layer == header.layer && next.rate_index == header.rate_index;
}

/* Other bytes may come before the frames, after them, and after a tag. Elsewhere, sound is lost. */
static bool find_frame(mpeg_reader *reader, frame_header *header)
{
    if (reader->follows_frame && has_header_at(reader, 0, header)) {
        return true;
    }

    while (drop_tag(reader)) {
        reader->follows_frame = false;
    }
    while (!has_header_at(reader, 0, header) || !is_confirmed(reader, *header)) {
        TRY(reader->window_size >= HEADER_BYTES);
        reader->has_passed_junk |= reader->follows_frame;

        const uint8_t *sync = memchr(reader->window + 1, 0xff, reader->window_size - 1);
        drop(reader, sync ? (size_t)(sync - reader->window) : reader->window_size);
        fill(reader, HEADER_BYTES);
    }

    reader->fault = reader->follows_frame ? "something else stands between its frames" : NULL;
    return !reader->fault;
}

static bool begin_frame(mpeg_reader *reader)
{
    frame_header header;
    TRY(!reader->fault && find_frame(reader, &header));

    reader->fault = fill(reader, frame_size(header)) ? NULL : "it ends within a frame";
    TRY(!reader->fault);

    reader->frame_left = frame_size(header);
    reader->follows_frame = true;
    return true;
}

size_t mpeg_read(mpeg_reader *reader, void *bytes, size_t size)
{
    if (reader->frame_left == 0 && !begin_frame(reader)) {
        return 0;
    }

    size = size < reader->frame_left ? size : reader->frame_left;
    memcpy(bytes, reader->window, size);
    drop(reader, size);
    reader->frame_left -= size;
    return size;
}

bool mpeg_may_be_in(byte_source *source)
{
    uint8_t start[HEADER_BYTES] = {0};
    byte_source_read(source, 0, start, sizeof start);

    mpeg_reader reader = {.source = source};
    bool has_tag = memcmp(start, "ID3", 3) == 0 && drop_tag(&reader);

    frame_header header;
    bool has_frame = fill(&reader, HEADER_BYTES) && parse_header(reader.window, &header);
    return has_frame ? header.bit_rate_index > 0 : has_tag;
}
