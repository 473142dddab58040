/* ExtendCache, which writes new keys or values after each sequence's old ones. */
#ifndef RN_ATTENTION_CACHE_H
#define RN_ATTENTION_CACHE_H

#include <stdint.h>

/*
 * The output is [batch, heads, tokens, size]. Without the two lengths, it is the past and then the
 * new tokens. With them it is as long as the past or else the longest sequence, and what follows a
 * sequence is zeros, unless the past is extended in place.
 */
enum {
    RN_CACHE_ADDED,     /* [batch, heads, tokens, size], or [batch, tokens, heads * size] */
    RN_CACHE_LAST_KEYS, /* [batch]: where each sequence now ends; before `tokens - 1` if padded */
    RN_CACHE_LONGEST,   /* one number */
    RN_CACHE_PAST,      /* optional with the lengths; [batch, heads, any, size] */
    RN_CACHE_INPUT_COUNT,
};

typedef struct {
    int64_t heads; /* 0 if the new tokens have an axis for them */
} rn_cache_params;

#endif
