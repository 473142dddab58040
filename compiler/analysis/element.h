/*
 * Works out one element of a tensor, at an index that is given as formulas.
 *
 * A tensor that is made from ranges, sizes and constants is a function of its positions. Asking for
 * the element at (i, i + 1 + n), with symbols for i and n, so proves what a mask holds above its
 * diagonal. Asking at (i, k) gives a Gather's indices as a formula of i and k.
 */
#ifndef RN_ANALYSIS_ELEMENT_H
#define RN_ANALYSIS_ELEMENT_H

#include "runtime/graph/graph.h"

/* A mask's fill must be this low or lower to be meant to hide a key, and not to bias its score. */
#define RN_HIGHEST_FILL (-1e3)

/* No score makes up for a fill as low as this. */
#define RN_HIGHEST_HARD_FILL (-1e30)

/*
 * What is known of an element: that it is a number from `lowest` to `highest`, or the sum of such a
 * number and data. Data is whatever the analysis does not follow, and is far smaller than a hard
 * fill. A bool is 0 or 1.
 */
typedef struct {
    double lowest;
    double highest;
    bool adds_data;

    /* If this is not 0, the element is exactly `formula` over it. It is 1 for a whole number. */
    int64_t denominator;
    rn_dim formula;
} rn_element;

/* Formulas that live in a prover's `dims`. Each must lie within its axis. */
typedef struct {
    rn_dim at[RN_MAX_RANK];
} rn_index;

enum {
    RN_MOST_DIVISORS = 4
};

/* Start one with rn_prover_open, and then set any of the assumptions. */
typedef struct {
    rn_dims *graph_dims;
    rn_dims dims;

    /* If not NULL, this symbol is at least `least`, and stands in `dims` for what it has more. */
    const char *symbol;
    int64_t least;
    bool is_just_least; /* it has no more */

    /* No size that varies is ever broadcast, as in a stream. */
    bool sizes_agree;

    /* Attention's Softmax gives exactly 0 for a score that has a fill. The caller must check that.
     */
    bool fills_hide;

    /* What positions were seen to be divided by, as they are to number their chunks. */
    int64_t divisors[RN_MOST_DIVISORS];
    int divisor_count;

    /* It saw a comparison, a triangle or a table with two axes that vary, as masks have them. */
    bool has_masked_by_position;

    /* Shared values are visited once for each path to them, so the walk counts its steps. */
    int depth;
    int visits;
} rn_prover;

rn_prover rn_prover_open(rn_graph *graph);

/* Frees its formulas. Fails if memory ran out, and what was proved must then not be used. */
RN_MUST_CHECK rn_status rn_prover_close(rn_prover *prover);

/* A dim of the graph, among the prover's formulas. */
rn_dim rn_prover_dim(rn_prover *prover, rn_dim dim);

/* Lets proofs use that a size of the graph is not 0. Set the symbol first. */
void rn_prover_assume_not_empty(rn_prover *prover, rn_dim size);

/* An index that may be any, and is like no other. */
rn_index rn_prover_any_index(rn_prover *prover);

rn_element rn_element_of(rn_prover *prover, const rn_value *value, const rn_index *index);

/* The same for `value` broadcast to a shape of the graph's, into which `index` points. */
rn_element rn_element_broadcast(rn_prover *prover, const rn_value *value, const rn_dim *shape,
                                int rank, const rn_index *index);

/* What a gather's or a scatter's indices place in its data: the output, or the updates. */
rn_value *rn_indexed_value(const rn_node *node);

/* Where in the data that value's element at `index` lies. A position that is unknown is opaque. */
rn_index rn_index_in_data(rn_prover *prover, const rn_node *node, const rn_index *index);

static inline bool rn_element_is(rn_element element, double number)
{
    return !element.adds_data && element.lowest == number && element.highest == number;
}

/* Whether it is the whole number `formula`. */
static inline bool rn_element_is_whole(rn_element element)
{
    return element.denominator == 1;
}

#endif
