/*
 * Patterns: static trees shaped like the expression that they match.
 *
 *     enum { X };
 *     RN_OP(mul, RN_VAR(X), RN_OP(sigmoid, RN_VAR(X)))
 *
 * The matcher tries both orders of a commutative operator. A node below the root matches only if
 * nothing outside the match needs its results (another node, a graph output or a subgraph), so a
 * rule never has to check that.
 */
#ifndef RN_OPTIMIZE_PATTERN_H
#define RN_OPTIMIZE_PATTERN_H

#include "runtime/graph/graph.h"

enum {
    RN_PATTERN_SLOTS = 16,
    RN_NO_SLOT = -1,
};

/*
 * On a constant that was converted from a narrower dtype: that dtype, as the note's number. The
 * constant matches a pattern's number within the precision that it was written with.
 */
extern const rn_note_kind rn_note_written_dtype;

typedef enum {
    RN_PATTERN_VALUE,
    RN_PATTERN_CONSTANT,
    RN_PATTERN_NUMBER,
    RN_PATTERN_NODE,
    RN_PATTERN_EITHER,
    RN_PATTERN_REST,
} rn_pattern_kind;

typedef struct rn_pattern {
    rn_pattern_kind kind;
    int slot;
    rn_op_id op; /* RN_NO_ID for any */
    bool may_be_shared;
    double number;
    const struct rn_pattern *const *operands; /* ends in NULL */
} rn_pattern;

/* clang-format off */
#define RN_PATTERN(...) (&(const rn_pattern){__VA_ARGS__})
#define RN_OPERANDS(...) .operands = (const rn_pattern *const[]){__VA_ARGS__, NULL}

/* Any value, or one with known data. A slot that stands twice must be the same value twice. */
#define RN_VAR(index) RN_PATTERN(.kind = RN_PATTERN_VALUE, .slot = (index))
#define RN_CONST(index) RN_PATTERN(.kind = RN_PATTERN_CONSTANT, .slot = (index))
#define RN_ANY RN_VAR(RN_NO_SLOT)

/* A constant of one element that is `value`, to the precision that exporters write constants in. */
#define RN_NUMBER(value) RN_PATTERN(.kind = RN_PATTERN_NUMBER, .slot = RN_NO_SLOT, .number = (value))

/*
 * Output 0 of a node of the operator RN_ID(name), whose inputs are the operands and no more, unless the last is
 * RN_REST. The _AS forms put that output in a slot; its `producer` is the node.
 */
#define RN_OP(name, ...) RN_OP_AS(RN_NO_SLOT, name, __VA_ARGS__)
#define RN_OP_AS(index, name, ...) \
    RN_PATTERN(.kind = RN_PATTERN_NODE, .slot = (index), .op = RN_ID(name), RN_OPERANDS(__VA_ARGS__))
#define RN_ANY_OP_AS(index, ...) \
    RN_PATTERN(.kind = RN_PATTERN_NODE, .slot = (index), RN_OPERANDS(__VA_ARGS__))
#define RN_REST RN_PATTERN(.kind = RN_PATTERN_REST, .slot = RN_NO_SLOT)

/* The same for a node that others may go on using, because the rule only looks through it. */
#define RN_SHARED_OP_AS(index, name, ...) \
    RN_PATTERN(.kind = RN_PATTERN_NODE, .slot = (index), .op = RN_ID(name), \
               .may_be_shared = true, RN_OPERANDS(__VA_ARGS__))

/* The first alternative that leads to a match. Slots of the others stay NULL. */
#define RN_EITHER(...) RN_PATTERN(.kind = RN_PATTERN_EITHER, .slot = RN_NO_SLOT, RN_OPERANDS(__VA_ARGS__))

/*
 * Defines alternatives under a name, so that several patterns can hold `&name`. Name the parts of a
 * deep pattern too: the time that clang-tidy takes grows fourfold with each level written inline.
 */
#define RN_NAMED_PATTERN(name, ...) \
    static const rn_pattern name = {.kind = RN_PATTERN_EITHER, .slot = RN_NO_SLOT, RN_OPERANDS(__VA_ARGS__)}
/* clang-format on */

typedef struct {
    rn_graph *graph;
    rn_node *root;
    rn_value *values[RN_PATTERN_SLOTS];
} rn_match;

/* Has the last word on a match; after a no, the matcher tries the other ways to match. */
typedef bool rn_where_fn(const rn_match *match);

/* A quick look at the root's operator alone, which rules out most patterns. */
bool rn_pattern_may_match(const rn_pattern *pattern, const rn_op *op);

/* Whether `pattern` matches at match->root, filling the slots if so. `where` may be NULL. */
bool rn_pattern_match(const rn_pattern *pattern, rn_where_fn *where, rn_match *match);

#endif
