/* Emitting the nodes that many rules need. */
#ifndef RN_RULES_EMIT_H
#define RN_RULES_EMIT_H

#include "compiler/analysis/permutation.h"
#include "runtime/optimize/rewrite.h"

/*
 * The longest row that a rule writes out as a constant. A shape costs a file nothing, so the work
 * of loading must not grow with one.
 */
enum {
    RN_LONGEST_EMITTED_ROW = 1 << 22
};

/* These give `value` itself when there is nothing to do, and NULL when `value` is NULL. */
rn_value *rn_emit_transpose(rn_rewrite *rewrite, rn_value *value,
                            const rn_permutation *permutation);

/* The same for a Transpose that will replace `old`, whose name then outlives the Transpose. */
rn_value *rn_emit_transpose_for(rn_rewrite *rewrite, const rn_value *old, rn_value *value,
                                const rn_permutation *permutation);

/* Fails the rule when a size is opaque. */
rn_value *rn_emit_reshape(rn_rewrite *rewrite, rn_value *value, const rn_dim *shape, int rank);

/* The same for a shape that differs only in axes of size 1, whose other sizes may be opaque. */
rn_value *rn_emit_unit_reshape(rn_rewrite *rewrite, rn_value *value, const rn_dim *shape, int rank);

/* Takes from one axis, with bounds as Slice reads them. */
rn_value *rn_emit_slice(rn_rewrite *rewrite, rn_value *value, int axis, rn_dim start, rn_dim end,
                        int64_t step);

/* The int64 from `first` up to `end`. */
rn_value *rn_emit_range(rn_rewrite *rewrite, int64_t first, rn_dim end);

/* The axis stays, with size 1. */
rn_value *rn_emit_reduce_max(rn_rewrite *rewrite, rn_value *value, int axis);

/* A Cast that rounds where it stands, which the optimizer may not widen away. */
rn_value *rn_emit_rounding_cast(rn_rewrite *rewrite, rn_value *value, rn_dtype dtype);

/* A constant list of axes, or of other small integers. */
rn_value *rn_emit_axes(rn_rewrite *rewrite, const int *values, int count);

/* Room for the inputs of a node that may have any number. NULL fails the rule. */
rn_value **rn_new_input_list(rn_rewrite *rewrite, int count);

/* The `build` of a rule whose result is what its pattern has in slot 0. */
rn_value *rn_keep_first_slot(rn_rewrite *rewrite);

#endif
