/* Moving values into and out of the layouts of GatherWindows and ScatterWindows. */
#ifndef RN_RULES_INDEXED_LAYOUT_H
#define RN_RULES_INDEXED_LAYOUT_H

#include "compiler/rules/emit.h"

/* The order of axes that has `first` ahead of the others. */
rn_permutation rn_order_with_first(int rank, int first);

/* Puts a value's axes in `order`, and then gives it `shape`. It is NULL for a NULL value. */
rn_value *rn_emit_arranged(rn_rewrite *rewrite, rn_value *value, const rn_permutation *order,
                           const rn_dim *shape, int rank);

/* Undoes that, for a value that was like `original`. */
rn_value *rn_emit_restored(rn_rewrite *rewrite, rn_value *value, const rn_permutation *order,
                           const rn_fact *original);

/* An int64 constant with these numbers. */
rn_value *rn_emit_positions(rn_rewrite *rewrite, const int64_t *positions, const int64_t *shape,
                            int rank);

#endif
