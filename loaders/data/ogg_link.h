/*
 * One link of an Ogg file, as if it were the whole. Links may differ in codec, rate and channels,
 * which FFmpeg cannot follow, and it does not tell when pages are missing.
 */
#ifndef LOADERS_DATA_OGG_LINK_H
#define LOADERS_DATA_OGG_LINK_H

#include "loaders/data/byte_source.h"

enum {
    OGG_HEADER_BYTES = 27,
    OGG_MAX_SEGMENTS = 255,
    OGG_MAX_PAGE_BYTES = OGG_HEADER_BYTES + OGG_MAX_SEGMENTS * (1 + UINT8_MAX),
};

/* What is known of the link from the pages so far. */
typedef struct {
    int stream_count;
    int open_streams; /* those whose last page has not come */
    bool has_data;    /* whether a page that begins no stream has come */
    bool has_ended;

    /* These are of use when there is one stream. */
    uint32_t sequence;
    int64_t granule;
} ogg_link;

/* Set `source` and zero the rest to start. */
typedef struct {
    byte_source *source;
    int64_t offset; /* of the page after this one */
    unsigned char page[OGG_MAX_PAGE_BYTES];
    size_t page_size;
    size_t page_given;

    ogg_link link;
    const char *fault; /* why the link ended badly, or NULL */
} ogg_reader;

bool ogg_is_in(byte_source *source);

/* Gives some of the link's bytes, and none at its end. */
size_t ogg_read(ogg_reader *reader, void *bytes, size_t size);

/* At the end of a link, begins the next. False if there is none. */
bool ogg_next_link(ogg_reader *reader);

#endif
