/* A byte source as libsndfile sees it, and what the header there says of the sound's length. */
#ifndef LOADERS_DATA_SNDFILE_VIEW_H
#define LOADERS_DATA_SNDFILE_VIEW_H

#include "loaders/data/byte_source.h"

#include <sndfile.h>

enum {
    LENGTH_UNSTATED = -1,   /* the samples go on to the end */
    LENGTH_PLACEHOLDER = -2 /* what a recorder writes when it cannot go back to the header */
};

typedef struct {
    byte_source *source;
    int64_t start;        /* in the source */
    int64_t length;       /* as libsndfile is told it */
    int64_t position;     /* from the start */
    bool takes_any_count; /* whether a read may give what has come so far */
    bool has_run_out;     /* whether a read has met the end */
} sndfile_view;

/* As sf_open, on the source from `start` on. The view must outlive the file. */
SNDFILE *sndfile_view_open(sndfile_view *view, byte_source *source, int64_t start, SF_INFO *info);

/* The frames that the header promises, or one of the lengths above. `info` may be zeros. */
int64_t sndfile_stated_length(byte_source *source, const SF_INFO *info);

#endif
