/* Recognizes where the last key of each sequence, as GroupQueryAttention takes it, comes from. */
#ifndef RN_MICROSOFT_LENGTHS_H
#define RN_MICROSOFT_LENGTHS_H

#include "runtime/graph/graph.h"

/* Whether every element is known to be this formula. */
bool rn_value_is_all(const rn_value *value, rn_dim formula);

/* The mask of [batch, tokens] whose rows' sums, less one, `last_keys` are; or else NULL. */
rn_value *rn_summed_mask(const rn_value *last_keys, rn_dim batch, rn_dim tokens);

#endif
