/* ExtendCache, which writes new keys or values after each sequence's old ones. */
#ifndef RN_ATTENTION_CACHE_H
#define RN_ATTENTION_CACHE_H

#include <stdint.h>

/*
 * The output is [batch, heads, room, size], where the room is the past's or else the longest
 * sequence's. What follows a sequence there is zeros.
 */
enum {
    RN_CACHE_ADDED,     /* [batch, tokens, heads * size] */
    RN_CACHE_LAST_KEYS, /* [batch]: where each sequence now ends; before `tokens - 1` if padded */
    RN_CACHE_LONGEST,   /* one number */
    RN_CACHE_PAST,      /* optional; [batch, heads, any, size] */
};

typedef struct {
    int64_t heads;
} rn_cache_params;

#endif
