/*
 * Works out each element of a tensor as a formula of its indices, where the tensor is made from
 * ranges, sizes and constants alone. That is how a mask is proved to be causal.
 */
#ifndef RN_ANALYSIS_CLOSED_FORM_H
#define RN_ANALYSIS_CLOSED_FORM_H

#include "runtime/graph/graph.h"

enum {
    RN_FORMULA_RANK = 6,
    RN_FORMULA_CONDITIONS = 4,
};

/*
 * constant + the sum of slope * index. Axes count from the last, so that broadcasting keeps them.
 */
typedef struct {
    rn_dim constant;
    rn_dim slopes[RN_FORMULA_RANK];
} rn_linear;

/*
 * Either terms[0] itself, or a choice: `inside` where no term is negative, and `outside` elsewhere.
 * A choice without terms is one number throughout.
 */
typedef struct {
    bool is_linear;
    int count;
    rn_linear terms[RN_FORMULA_CONDITIONS];
    double inside;
    double outside;
} rn_formula;

typedef struct {
    rn_dims *dims;

    /*
     * A symbol that may be taken to be positive, or NULL. In formulas it stands for itself less 1.
     */
    const char *positive;

    /* For formula.c; start at 0. */
    int depth;
    int visits;
} rn_prover;

/* False when no formula is found. */
bool rn_formula_of(rn_prover *prover, const rn_value *value, rn_formula *formula);

/* A dim of the graph, as formulas have it. */
rn_dim rn_prover_dim(const rn_prover *prover, rn_dim dim);

/* Turns a choice with one term round, so that `inside` and `outside` change places. */
void rn_formula_flip(const rn_prover *prover, rn_formula *formula);

/* Whether the formula of a tensor also holds for that tensor broadcast to `shape`. */
bool rn_formula_broadcasts(const rn_prover *prover, const rn_formula *formula, const rn_fact *fact,
                           const rn_dim *shape, int rank);

/* The rest is shared by the files that find formulas. */

static inline bool rn_formula_is_number(const rn_formula *formula)
{
    return !formula->is_linear && formula->count == 0;
}

/* Also takes a whole number for a linear formula. */
bool rn_linear_of(rn_prover *prover, const rn_value *value, rn_linear *linear);

/* sum += addend * factor. */
void rn_linear_add(const rn_prover *prover, rn_linear *sum, const rn_linear *addend, rn_dim factor);

bool rn_linear_is_never_negative(const rn_linear *linear);

bool rn_formula_of_constant(const rn_fact *fact, rn_formula *formula);
bool rn_formula_of_movement(rn_prover *prover, const rn_node *node, rn_formula *formula);
bool rn_formula_of_elementwise(rn_prover *prover, const rn_node *node, rn_formula *formula);
bool rn_formula_of_trilu(rn_prover *prover, const rn_node *node, rn_formula *formula);

#endif
