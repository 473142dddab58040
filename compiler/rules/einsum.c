/* Takes Einsum apart into transposes and products, two operands at a time. */
#include "ops/linalg/einsum.h"
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/linalg/matmul.h"

#include <string.h>

/* A value with a label on each axis. The value is NULL once anything has failed. */
typedef struct {
    rn_value *value;
    rn_einsum_term term;
} labelled;

static int axis_of(const rn_einsum_term *term, int label)
{
    const uint8_t *found = memchr(term->labels, label, term->rank);
    return found != NULL ? (int)(found - term->labels) : -1;
}

static rn_dim size_of(const labelled *operand, int label)
{
    return operand->value->fact.shape[axis_of(&operand->term, label)];
}

/* Appends the labels of `source` that are `wanted` and not there yet. The caller knows they fit. */
static void append(rn_einsum_term *term, const rn_einsum_term *source, rn_label_set wanted)
{
    for (int axis = 0; axis < source->rank; axis++) {
        if ((wanted & ~rn_einsum_labels(term) & rn_label(source->labels[axis])) != 0) {
            term->labels[term->rank++] = source->labels[axis];
        }
    }
}

/* Emits an Einsum that keeps only some labels of its operands, each once. */
static labelled emit_einsum(rn_rewrite *rewrite, const labelled *operands, int count,
                            rn_einsum_term output)
{
    rn_einsum_params params = {.terms.output = output};
    rn_value *inputs[RN_EINSUM_MAX_OPERANDS];
    for (int i = 0; i < count; i++) {
        params.terms.inputs[i] = operands[i].term;
        inputs[i] = operands[i].value;
    }
    return (labelled){RN_EMIT_LIST(rewrite, einsum, &params, inputs, count), output};
}

/* `order` has the operand's labels. */
static rn_value *reorder(rn_rewrite *rewrite, const labelled *operand, const rn_einsum_term *order)
{
    rn_permutation permutation = {.rank = order->rank};
    for (int axis = 0; axis < order->rank; axis++) {
        permutation.at[axis] = axis_of(&operand->term, order->labels[axis]);
    }
    return rn_emit_transpose(rewrite, operand->value, &permutation);
}

/* Axes to be, each of which merges a set of labels. An empty set makes an axis of size 1. */
typedef struct {
    int rank;
    rn_label_set labels[RN_MAX_RANK];
} grouping;

static grouping one_axis_each(const rn_einsum_term *term, rn_label_set wanted)
{
    grouping groups = {0};
    for (int axis = 0; axis < term->rank; axis++) {
        if ((wanted & rn_label(term->labels[axis])) != 0) {
            groups.labels[groups.rank++] = rn_label(term->labels[axis]);
        }
    }
    return groups;
}

/* Within an axis, labels keep the order that they have in `first`, or else in the operand. */
static rn_value *regroup(rn_rewrite *rewrite, const labelled *operand, const grouping *groups,
                         const rn_einsum_term *first)
{
    rn_label_set own = rn_einsum_labels(&operand->term);
    rn_einsum_term order = {0};
    rn_dim shape[RN_MAX_RANK];

    for (int axis = 0; axis < groups->rank; axis++) {
        int start = order.rank;
        append(&order, first, groups->labels[axis] & own);
        append(&order, &operand->term, groups->labels[axis]);

        shape[axis] = rn_dim_int(1);
        for (int i = start; i < order.rank; i++) {
            shape[axis] = rn_dim_mul(rewrite->dims, shape[axis], size_of(operand, order.labels[i]));
        }
    }
    return rn_emit_reshape(rewrite, reorder(rewrite, operand, &order), shape, groups->rank);
}

/* With nothing to sum over, the product is a broadcast one. */
static rn_value *multiply(rn_rewrite *rewrite, const labelled *pair, const rn_einsum_term *output)
{
    grouping groups = one_axis_each(output, rn_einsum_labels(output));
    rn_value *left = regroup(rewrite, &pair[0], &groups, output);
    rn_value *right = regroup(rewrite, &pair[1], &groups, output);
    return RN_EMIT(rewrite, mul, NULL, left, right);
}

/* Splits a product's rows and columns into the labels that they merged. */
static rn_value *ungroup(rn_rewrite *rewrite, rn_value *product, const labelled *pair,
                         const rn_einsum_term *output)
{
    rn_label_set shared = rn_einsum_labels(&pair[0].term) & rn_einsum_labels(&pair[1].term);
    labelled result = {0};
    rn_dim shape[RN_MAX_RANK];

    append(&result.term, output, shared);
    memcpy(shape, product->fact.shape, result.term.rank * sizeof *shape);

    for (int i = 0; i < 2; i++) {
        int start = result.term.rank;
        append(&result.term, &pair[i].term, ~shared);
        for (int axis = start; axis < result.term.rank; axis++) {
            shape[axis] = size_of(&pair[i], result.term.labels[axis]);
        }
    }

    result.value = rn_emit_reshape(rewrite, product, shape, result.term.rank);
    return reorder(rewrite, &result, output);
}

/* Each label stands once in an operand, and also in the other one or in the output. */
static rn_value *contract(rn_rewrite *rewrite, const labelled *pair, const rn_einsum_term *output)
{
    rn_label_set left = rn_einsum_labels(&pair[0].term);
    rn_label_set right = rn_einsum_labels(&pair[1].term);
    rn_label_set summed = left & right & ~rn_einsum_labels(output);
    if (summed == 0) {
        return multiply(rewrite, pair, output);
    }

    /* MatMul broadcasts its batch, but not the axis that it sums over. */
    for (int label = 0; label < RN_EINSUM_LABELS; label++) {
        if ((summed & rn_label(label)) != 0 &&
            !rn_dim_same(size_of(&pair[0], label), size_of(&pair[1], label))) {
            return NULL;
        }
    }

    grouping groups = one_axis_each(output, left & right);
    int rows = groups.rank;
    groups.rank += 2;
    if (groups.rank > RN_MAX_RANK || (RN_MATMUL_DTYPES & RN_SET(pair[0].value->fact.dtype)) == 0) {
        return NULL;
    }

    groups.labels[rows] = left & ~right;
    groups.labels[rows + 1] = summed;
    rn_value *first = regroup(rewrite, &pair[0], &groups, &pair[0].term);

    groups.labels[rows] = summed;
    groups.labels[rows + 1] = right & ~left;
    rn_value *second = regroup(rewrite, &pair[1], &groups, &pair[0].term);

    rn_value *product = RN_EMIT(rewrite, matmul, NULL, first, second);
    return product != NULL ? ungroup(rewrite, product, pair, output) : NULL;
}

/* First takes each operand's diagonals, and sums over the labels that only it has. */
static rn_value *lower_pair(rn_rewrite *rewrite, labelled *pair, const rn_einsum_term *output)
{
    for (int i = 0; i < 2; i++) {
        rn_einsum_term needed = {0};
        append(&needed, &pair[i].term,
               rn_einsum_labels(output) | rn_einsum_labels(&pair[1 - i].term));

        if (needed.rank < pair[i].term.rank) {
            pair[i] = emit_einsum(rewrite, &pair[i], 1, needed);
        }
        if (pair[i].value == NULL) {
            return NULL;
        }
    }
    return contract(rewrite, pair, output);
}

/* Combines the first two operands into one, which keeps the labels that are needed later. */
static rn_value *shorten(rn_rewrite *rewrite, labelled *operands, int count,
                         const rn_einsum_term *output)
{
    rn_label_set needed = rn_einsum_labels(output);
    for (int i = 2; i < count; i++) {
        needed |= rn_einsum_labels(&operands[i].term);
    }

    needed &= rn_einsum_labels(&operands[0].term) | rn_einsum_labels(&operands[1].term);
    if (__builtin_popcountll(needed) > RN_MAX_RANK) {
        return NULL;
    }

    rn_einsum_term combined = {0};
    append(&combined, &operands[0].term, needed);
    append(&combined, &operands[1].term, needed);
    operands[1] = emit_einsum(rewrite, operands, 2, combined);
    return emit_einsum(rewrite, operands + 1, count - 1, *output).value;
}

static rn_value *lower_einsum(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    int count = node->input_count;

    int ranks[RN_EINSUM_MAX_OPERANDS] = {0};
    for (int i = 0; i < count; i++) {
        ranks[i] = node->inputs[i]->fact.rank;
    }

    rn_einsum_terms terms;
    if (rn_einsum_parse(node->params, ranks, count, &terms) != RN_OK) {
        return NULL;
    }

    labelled operands[RN_EINSUM_MAX_OPERANDS] = {0};
    for (int i = 0; i < count; i++) {
        operands[i] = (labelled){node->inputs[i], terms.inputs[i]};
    }

    if (count > 2) {
        return shorten(rewrite, operands, count, &terms.output);
    }
    if (count == 2) {
        return lower_pair(rewrite, operands, &terms.output);
    }
    return operands->term.rank == terms.output.rank ? reorder(rewrite, operands, &terms.output)
                                                    : NULL;
}

const rn_rule rn_einsum_rules[] = {
    {
        .name = "einsum-to-matmul",
        .pattern = RN_OP(einsum, RN_REST),
        .build = lower_einsum,
    },
    {0},
};
