/* The operators that write a decoder's caches, and those that read them ahead of its attention. */
#ifndef RN_ATTENTION_CACHE_H
#define RN_ATTENTION_CACHE_H

#include "runtime/graph/op.h"

/* A cache of int8 has a level in each byte. One of uint8 has two, the first in the low bits. */
#define RN_CACHE_DTYPES (RN_FLOATS | RN_SET(RN_I8) | RN_SET(RN_U8))

enum {
    RN_NIBBLE_LEVELS = 16,
    RN_NIBBLE_ZERO = 8,
};

/*
 * ExtendCache writes new keys or values after each sequence's old ones. The output is
 * [batch, heads, tokens, size]. Without the two lengths, it is the past and then the new tokens.
 * With them it is as long as the past or else the longest sequence, and what follows a sequence is
 * zeros, unless the past is extended in place.
 */
enum {
    RN_CACHE_ADDED,     /* [batch, heads, tokens, size], or [batch, tokens, heads * size] */
    RN_CACHE_LAST_KEYS, /* [batch]: where each sequence now ends; before `tokens - 1` if padded */
    RN_CACHE_LONGEST,   /* one number */
    RN_CACHE_PAST,      /* optional with the lengths; [batch, heads, any, size] */
    RN_CACHE_INPUT_COUNT,
};

/* SlideCache takes the same, but for this: [batch], optional; the new tokens before any padding. */
enum {
    RN_SLIDE_COUNTS = RN_CACHE_LONGEST
};

/*
 * Its present holds the last tokens, among them the last one's window. Those of the other new
 * tokens are *staged*: the past that the first one sees, and then the new tokens but for the last.
 * The other two outputs are [batch]: where each sequence ends in those.
 */
enum {
    RN_SLIDE_PRESENT,
    RN_SLIDE_STAGED,
    RN_SLIDE_LAST_PRESENT,
    RN_SLIDE_LAST_STAGED,
    RN_SLIDE_OUTPUT_COUNT,
};

typedef struct {
    int64_t heads;   /* 0 if the new tokens have an axis for them */
    bool keeps_rest; /* ExtendCache: what follows a sequence is the past's, and not zeros */

    int64_t window;  /* SlideCache: from 1 to INT32_MAX */
    bool stages_all; /* the last new token too */
} rn_cache_params;

/*
 * DequantizeCache takes a cache of bytes, its scales as [heads, size], and optionally the number of
 * tokens that are wanted. It gives float32.
 *
 * FollowBeams takes a cache, ONNX Runtime's cache_indirection, and the numbers of old tokens and of
 * all. It gives each sequence's old tokens from the beams that made them, its new ones, and zeros.
 */

/* The new tokens as [batch, heads, tokens, size]. It checks that the past is of a piece with them.
 */
RN_MUST_CHECK rn_status rn_cache_read_shape(rn_infer *ctx, rn_dim *shape);

/* Copies the new tokens from `first` up to `end` of a head, which is counted through the batch. */
void rn_cache_copy_added(const rn_run *ctx, size_t head, size_t first, size_t end, char *target);

/* The `stream` of them all, which refuses. */
RN_MUST_CHECK rn_status rn_cache_stream(rn_timing *ctx);

#endif
