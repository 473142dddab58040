/* Proves which keys a query can see, from what a matrix of scores or weights holds for the rest. */
#ifndef RN_ANALYSIS_KEY_WINDOW_H
#define RN_ANALYSIS_KEY_WINDOW_H

#include "compiler/analysis/element.h"
#include "ops/control/scan_windows.h"

/* A value that broadcasts to `shape`, which has an axis for the queries and one for the keys. */
typedef struct {
    rn_value *value;
    rn_dim shape[RN_MAX_RANK];
    int rank;
    int query_axis;
    int key_axis;

    /* A key is left out where the value is 0; or else where it has a mask's fill. */
    bool leaves_out_zeros;
} rn_score_matrix;

rn_score_matrix rn_score_matrix_of(rn_value *value, int query_axis, int key_axis);

/* Sets the chunk and the keys ahead, for the shortest wait. False if no limit can be proved. */
bool rn_find_keys_ahead(rn_prover *prover, const rn_score_matrix *matrix, rn_key_window *window);

/* Sets the keys behind, for a window that has its chunk. */
void rn_find_keys_behind(rn_prover *prover, const rn_score_matrix *matrix, rn_key_window *window);

/* What the matrix holds for all keys outside a window, or only for those before it. */
rn_element rn_element_outside(rn_prover *prover, const rn_score_matrix *matrix,
                              rn_key_window window);
rn_element rn_element_behind(rn_prover *prover, const rn_score_matrix *matrix,
                             rn_key_window window);

/* And for all keys within it. */
rn_element rn_element_inside(rn_prover *prover, const rn_score_matrix *matrix,
                             rn_key_window window);

bool rn_score_matrix_leaves_out(const rn_score_matrix *matrix, rn_element element);

#endif
