/*
 * Masks that hide keys with a finite number, such as -10,000, in place of minus infinity.
 *
 * Such a mask hides a key only while the scores lie closer together than the fill is large. The
 * lengths of the queries and keys bound the scores, which proves that without computing them.
 */
#ifndef RN_KERNELS_SOFT_MASK_H
#define RN_KERNELS_SOFT_MASK_H

#include "ops/kernels/attention.h"

/* Of one head, over all the queries and keys so far. It starts as zeros. */
typedef struct rn_score_bounds {
    float longest_query;
    float longest_key;
    float lowest_own_score; /* of a query with its own key, which it always sees */
} rn_score_bounds;

/* Takes in all of one head's queries, and its keys from `first_key` on. */
void rn_score_bounds_widen(rn_score_bounds *bounds, const rn_attention *attention,
                           const rn_attention_data *head, size_t first_key);

/* Whether the weights of all hidden keys together are sure to be too small for a float32 to show.
 */
bool rn_soft_mask_hides(const rn_scoring *scoring, const rn_score_bounds *bounds);

#endif
