/* Text as it is made, which holds back what may turn out to begin a stop string. */
#ifndef RN_GENERATE_REPLY_H
#define RN_GENERATE_REPLY_H

#include "runnel/tensor.h"

#include <stdbool.h>

enum {
    MAX_STOP_STRINGS = 64,
    MAX_STOP_BYTES = 1024,
};

/* All zeros is empty. */
typedef struct {
    char *stops[MAX_STOP_STRINGS];
    size_t stop_count;

    char *text; /* what has been given out, with a NUL after it */
    size_t length;
    size_t capacity;

    char held[MAX_STOP_BYTES];
    size_t held_length;
    bool is_stopped;
} reply_text;

void rn_reply_release(reply_text *reply);

/* A failure leaves the old ones. */
rn_status rn_reply_set_stops(reply_text *reply, const char *const *strings, size_t count);

/* Starts a new text. */
void rn_reply_clear(reply_text *reply);

/* Adds to the text, up to a stop string. After the last piece nothing is held back. */
rn_status rn_reply_add(reply_text *reply, rn_string piece, bool is_last);

#endif
