/*
 * Finds the values whose last bits a rewrite must not change.
 *
 * Rounding in another order is harmless until an exact result meets a discontinuity. A box filter
 * over a solid mask, divided by its area, is exactly 1, and 0.99999994 in its place has another
 * floor. Results of trained weights are never exact, so ordinary networks are not held back, even
 * when they end in an ArgMax.
 */
#ifndef RN_ANALYSIS_EXACTNESS_H
#define RN_ANALYSIS_EXACTNESS_H

#include "runtime/graph/graph.h"

/* Marks those values of an inferred graph and its bodies with rn_note_keep_exact. */
RN_MUST_CHECK rn_status rn_graph_find_exact_values(rn_graph *graph);

/*
 * Whether a constant's elements from `first` on look like the result of training, and not like the
 * ones, small fractions and repeated numbers of a filter that was written by hand.
 */
bool rn_weights_look_trained(const rn_fact *weights, int64_t first);

#endif
