/* What the files that work out elements share. */
#ifndef RN_ANALYSIS_ELEMENT_PARTS_H
#define RN_ANALYSIS_ELEMENT_PARTS_H

#include "compiler/analysis/element.h"

static inline rn_element rn_element_data(void)
{
    return (rn_element){.adds_data = true};
}

static inline rn_element rn_element_between(double lowest, double highest)
{
    return (rn_element){.lowest = lowest, .highest = highest};
}

rn_element rn_element_number(double number);
rn_element rn_element_fraction(rn_dim formula, int64_t denominator);

/* What is known of an element that is one of two. */
rn_element rn_element_either(rn_element one, rn_element other);

void rn_prover_note_divisor(rn_prover *prover, rn_dim divisor);

/* The result of an elementwise node. An absent operand has a NULL input. */
rn_element rn_element_compute(rn_prover *prover, const rn_node *node, const rn_element *operands);

rn_element rn_element_of_constant(rn_prover *prover, const rn_fact *fact, const rn_index *index);

/* The element of one of a node's inputs that goes into the output's at `index`. */
rn_element rn_element_of_input(rn_prover *prover, const rn_node *node, int input,
                               const rn_index *index);

/* For the operators that move elements. It is data for any other. */
rn_element rn_element_moved(rn_prover *prover, const rn_node *node, const rn_index *index);

#endif
