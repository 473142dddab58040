/* Digests of 128 bits, which tell contents apart unless someone has crafted them to collide. */
#ifndef RN_BASE_DIGEST_H
#define RN_BASE_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is the digest of nothing. */
typedef struct {
    uint64_t low;
    uint64_t high;
} rn_digest;

/* Folds in some bytes and their number, so it matters where one call ends and the next begins. */
void rn_digest_add(rn_digest *digest, const void *bytes, size_t size);

static inline bool rn_digest_equal(rn_digest one, rn_digest other)
{
    return one.low == other.low && one.high == other.high;
}

#endif
