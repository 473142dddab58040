/*
 * What expansions and gradient rules emit their nodes with. None of it reads the shape of a value
 * that it made, so it works whatever is known of the sizes. Failure is sticky, as in a rule.
 */
#ifndef RN_SHARED_EXPAND_H
#define RN_SHARED_EXPAND_H

#include "ops/shared/operators.h"
#include "runtime/optimize/rewrite.h"

/* Fails the expansion, and returns NULL, unless `condition` holds. */
#define RN_EXPAND_REQUIRE(rewrite, condition, code, ...)    \
    do {                                                    \
        if (!(condition)) {                                 \
            (rewrite)->status = RN_FAIL(code, __VA_ARGS__); \
            return NULL;                                    \
        }                                                   \
    } while (0)

/* For operators that share an `expand`: each names the one that does its work, its twin. */
#define RN_TWIN(name) .data = (&(const rn_op_id){RN_ID(name)})

static inline const rn_op *rn_twin_of(rn_rewrite *rewrite)
{
    return rn_rewrite_need(rewrite, *(const rn_op_id *)rewrite->root->op->data);
}

/* A constant list of int64. */
rn_value *rn_emit_ints(rn_rewrite *rewrite, const int64_t *values, size_t count);

#define RN_EMIT_INTS(rewrite, ...)                        \
    rn_emit_ints(rewrite, (const int64_t[]){__VA_ARGS__}, \
                 sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

/* Gives NULL for NULL. A 16-bit result is rounded only where it leaves the graph. */
rn_value *rn_emit_cast(rn_rewrite *rewrite, rn_value *value, rn_dtype dtype);

/* The sum of two values, of which either or both may be absent. */
rn_value *rn_emit_add(rn_rewrite *rewrite, rn_value *one, rn_value *other);

/* The size of an axis, as an int64 scalar. */
rn_value *rn_emit_size(rn_rewrite *rewrite, rn_value *value, int axis);

/* 0, 1, 2 and so on along an axis, as int64 of shape [1, size]. */
rn_value *rn_emit_places(rn_rewrite *rewrite, rn_value *value, int axis);

/* The part at one index of an axis, without that axis. */
rn_value *rn_emit_pick(rn_rewrite *rewrite, rn_value *value, int axis, int index);

/* Indices for a Gather along an axis of `size`, which then refuses negative ones too. */
rn_value *rn_emit_unsigned_indices(rn_rewrite *rewrite, rn_value *indices, rn_value *size);

/* Moves an axis to another place, keeping the others in order. Both count from the front. */
rn_value *rn_emit_move_axis(rn_rewrite *rewrite, rn_value *value, int rank, int from, int to);

/* Whether anything reads one of the node's outputs, and what replaces it if so. */
bool rn_output_is_wanted(const rn_rewrite *rewrite, int output);
void rn_replace_output(rn_rewrite *rewrite, int output, rn_value *value);

#endif
