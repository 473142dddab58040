/* Putting elements in order: one integer key for numbers of every dtype, and a heap of keys. */
#ifndef RN_SELECT_RANKING_H
#define RN_SELECT_RANKING_H

#include "runtime/tensor/wide.h"

#include <math.h>
#include <string.h>

/* Keys compare as the elements of a wide tensor do. The two zeros are one, and NaN is greatest. */
static inline uint64_t rn_order_key(const rn_tensor *tensor, size_t index)
{
    const uint64_t sign = (uint64_t)1 << 63;
    if (tensor->dtype == RN_I64 || tensor->dtype == RN_U64) {
        return ((const uint64_t *)tensor->data)[index] ^ (tensor->dtype == RN_I64 ? sign : 0);
    }

    double number = rn_wide_get(tensor, index);
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);

    /* Negates the magnitude without a branch, since the signs of data cannot be predicted. */
    uint64_t flip = -(bits >> 63);
    return isnan(number) ? UINT64_MAX : sign + (((bits & ~sign) ^ flip) - flip);
}

/* Ordered by key, and then by index. */
typedef struct {
    uint64_t key;
    size_t index;
} rn_ranked;

/* Arranges entries as a heap, whose first is the greatest. */
void rn_heap_build(rn_ranked *heap, size_t count);

/* Puts `entry` in the place of the greatest. The heap is not empty. */
void rn_heap_replace(rn_ranked *heap, size_t count, rn_ranked entry);

/* Removes the greatest, which leaves a heap of count - 1. */
rn_ranked rn_heap_pop(rn_ranked *heap, size_t count);

#endif
