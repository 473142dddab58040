/*
 * Works out each element of a tensor as a closed form of its indices, where the tensor is made from
 * ranges, sizes and constants alone. That is how a mask is proved to be causal.
 */
#ifndef RN_ANALYSIS_CLOSED_FORM_H
#define RN_ANALYSIS_CLOSED_FORM_H

#include "runtime/graph/graph.h"

enum {
    RN_CLOSED_FORM_RANK = 6,
    RN_CLOSED_FORM_CONDITIONS = 4,
};

/*
 * constant + the sum of slope * index. Axes count from the last, so that broadcasting keeps them.
 */
typedef struct {
    rn_dim constant;
    rn_dim slopes[RN_CLOSED_FORM_RANK];
} rn_linear;

/*
 * Either terms[0] itself, or a choice: `inside` where no term is negative, and `outside` elsewhere.
 * A choice without terms is one number throughout.
 */
typedef struct {
    bool is_linear;
    int count;
    rn_linear terms[RN_CLOSED_FORM_CONDITIONS];
    double inside;
    double outside;
} rn_closed_form;

typedef struct {
    rn_dims *dims;

    /*
     * A symbol that may be taken to be positive, or NULL. In closed forms it stands for itself
     * less 1.
     */
    const char *positive;

    /* These bound the search. Start them at 0. */
    int depth;
    int visits;
} rn_prover;

/* False when no closed form is found. */
bool rn_closed_form_of(rn_prover *prover, const rn_value *value, rn_closed_form *form);

/* Rewrites a dim of the graph for use in closed forms, where `positive` is shifted by 1. */
rn_dim rn_prover_dim(const rn_prover *prover, rn_dim dim);

/* Turns a choice with one term round, so that `inside` and `outside` change places. */
void rn_closed_form_flip(const rn_prover *prover, rn_closed_form *form);

/* Whether the closed form of a tensor also holds for that tensor broadcast to `shape`. */
bool rn_closed_form_broadcasts(const rn_prover *prover, const rn_closed_form *form,
                               const rn_fact *fact, const rn_dim *shape, int rank);

/* The rest is shared by the files that find closed forms. */

static inline bool rn_closed_form_is_number(const rn_closed_form *form)
{
    return !form->is_linear && form->count == 0;
}

/* False unless the closed form is linear. A whole number counts as linear, with no slopes. */
bool rn_linear_of(rn_prover *prover, const rn_value *value, rn_linear *linear);

/* sum += addend * factor. */
void rn_linear_add(const rn_prover *prover, rn_linear *sum, const rn_linear *addend, rn_dim factor);

bool rn_linear_is_never_negative(const rn_linear *linear);

bool rn_closed_form_of_constant(const rn_fact *fact, rn_closed_form *form);
bool rn_closed_form_of_movement(rn_prover *prover, const rn_node *node, rn_closed_form *form);
bool rn_closed_form_of_elementwise(rn_prover *prover, const rn_node *node, rn_closed_form *form);
bool rn_closed_form_of_trilu(rn_prover *prover, const rn_node *node, rn_closed_form *form);

#endif
