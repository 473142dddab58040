/* Einsum's equation, with every axis given a label. */
#ifndef RN_LINALG_EINSUM_H
#define RN_LINALG_EINSUM_H

#include "runtime/graph/op.h"

enum {
    RN_EINSUM_MAX_OPERANDS = 32,

    /* A to Z, a to z, and then the axes of the ellipsis, which are aligned at the last label. */
    RN_EINSUM_LETTERS = 52,
    RN_EINSUM_LABELS = RN_EINSUM_LETTERS + RN_MAX_RANK,
};

typedef struct {
    uint8_t rank;
    uint8_t labels[RN_MAX_RANK];
} rn_einsum_term;

typedef struct {
    rn_einsum_term inputs[RN_EINSUM_MAX_OPERANDS];
    rn_einsum_term output;
} rn_einsum_terms;

/* A rule leaves the equation NULL, and gives the terms. */
typedef struct {
    const rn_attr *equation;
    rn_einsum_terms terms;
} rn_einsum_params;

/* The terms for `count` operands of these ranks. */
RN_MUST_CHECK rn_status rn_einsum_parse(const rn_einsum_params *params, const int *ranks, int count,
                                        rn_einsum_terms *terms);

/* A set of labels, one bit each. */
typedef uint64_t rn_label_set;

static inline rn_label_set rn_label(int label)
{
    return (rn_label_set)1 << label;
}

rn_label_set rn_einsum_labels(const rn_einsum_term *term);

#endif
