/* Follows the pages of an Ogg file, as RFC 3533 lays them out. FFmpeg checks their checksums. */
#include "loaders/data/ogg_link.h"

#include "loaders/data/failure.h"

#include <endian.h>
#include <string.h>

#define CAPTURE_PATTERN "OggS"
#define CUT_SHORT "it ends within an Ogg page"

enum {
    FLAGS_AT = 5,
    GRANULE_AT = 6,
    SEQUENCE_AT = 18,
    SEGMENT_COUNT_AT = 26,

    BEGINS_STREAM = 2,
    ENDS_STREAM = 4,
};

bool ogg_is_in(byte_source *source)
{
    char start[sizeof CAPTURE_PATTERN] = "";
    byte_source_read(source, 0, start, strlen(CAPTURE_PATTERN));
    return strcmp(start, CAPTURE_PATTERN) == 0;
}

static bool extend_page(ogg_reader *reader, size_t size)
{
    size_t count =
        byte_source_read(reader->source, reader->offset, reader->page + reader->page_size, size);
    reader->offset += (int64_t)count;
    reader->page_size += count;
    return count == size;
}

static bool read_segments(ogg_reader *reader)
{
    size_t count = reader->page[SEGMENT_COUNT_AT];
    TRY(extend_page(reader, count));

    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += reader->page[OGG_HEADER_BYTES + i];
    }
    return extend_page(reader, size);
}

/* Taggers and disks leave these after the last link. */
static bool is_tag_or_padding(const unsigned char *bytes, size_t size)
{
    static const unsigned char zeros[OGG_HEADER_BYTES];
    return size < OGG_HEADER_BYTES || memcmp(bytes, zeros, size) == 0 ||
           memcmp(bytes, "TAG", 3) == 0 || memcmp(bytes, "ID3", 3) == 0 ||
           memcmp(bytes, "APE", 3) == 0;
}

/* False at the end of the source, and at a fault. */
static bool read_page(ogg_reader *reader)
{
    reader->page_size = 0;
    reader->page_given = 0;
    bool has_header = extend_page(reader, OGG_HEADER_BYTES);
    TRY(reader->page_size > 0);

    size_t compared = has_header ? strlen(CAPTURE_PATTERN) : 1;
    if (memcmp(reader->page, CAPTURE_PATTERN, compared) != 0) {
        bool is_harmless =
            reader->link.open_streams == 0 && is_tag_or_padding(reader->page, reader->page_size);
        reader->fault = is_harmless ? NULL : "something else stands where an Ogg page should";
        return false;
    }

    reader->fault = has_header && read_segments(reader) ? NULL : CUT_SHORT;
    return !reader->fault;
}

static void count_page(ogg_reader *reader)
{
    ogg_link *link = &reader->link;
    uint32_t sequence = 0;
    uint64_t granule = 0;
    memcpy(&sequence, reader->page + SEQUENCE_AT, sizeof sequence);
    memcpy(&granule, reader->page + GRANULE_AT, sizeof granule);

    /* Whoever joins a broadcast gets its headers, whose granule is 0, and then a later page. */
    if (link->stream_count == 1 && link->granule > 0 && le32toh(sequence) != link->sequence + 1) {
        reader->fault = "an Ogg page is missing";
    }
    link->sequence = le32toh(sequence);
    link->granule = (int64_t)le64toh(granule) >= 0 ? (int64_t)le64toh(granule) : link->granule;

    bool begins = reader->page[FLAGS_AT] & BEGINS_STREAM;
    bool ends = reader->page[FLAGS_AT] & ENDS_STREAM;
    link->stream_count += begins;
    link->open_streams += begins - (ends && link->open_streams > 0);
    link->has_data |= !begins;
}

/* The page that begins the next link is left for ogg_next_link. */
static bool advance(ogg_reader *reader)
{
    if (!read_page(reader)) {
        reader->page_size = 0;
        return false;
    }
    TRY(!reader->link.has_data || !(reader->page[FLAGS_AT] & BEGINS_STREAM));

    count_page(reader);
    return !reader->fault;
}

size_t ogg_read(ogg_reader *reader, void *bytes, size_t size)
{
    ogg_link *link = &reader->link;
    link->has_ended =
        link->has_ended || (reader->page_given == reader->page_size && !advance(reader));
    if (link->has_ended) {
        return 0;
    }

    size_t left = reader->page_size - reader->page_given;
    size = size < left ? size : left;
    memcpy(bytes, reader->page + reader->page_given, size);
    reader->page_given += size;
    return size;
}

bool ogg_next_link(ogg_reader *reader)
{
    TRY(reader->page_size > 0 && !reader->fault);

    reader->link = (ogg_link){0};
    count_page(reader);
    return true;
}
