/* Searches for the narrowest window outside which every key is proved to be left out. */
#include "compiler/analysis/key_window.h"

#include "compiler/analysis/element_parts.h"

#include <string.h>

enum {
    MOST_KEYS = 1 << 22,
    LONGEST_CHUNK = 1 << 16,
};

rn_score_matrix rn_score_matrix_of(rn_value *value, int query_axis, int key_axis)
{
    rn_score_matrix matrix = {
        .value = value, .rank = value->fact.rank, .query_axis = query_axis, .key_axis = key_axis};
    memcpy(matrix.shape, value->fact.shape, sizeof matrix.shape);
    return matrix;
}

typedef struct {
    rn_dim early;
    rn_dim late;
} place_pair;

/* Any place in some chunk, and any of `count` from `distance` past its start on, or RN_ALL_KEYS. */
static place_pair places_apart(rn_prover *prover, int64_t chunk, int64_t distance, int64_t count)
{
    rn_dims *dims = &prover->dims;
    rn_dim start = rn_dim_affine(dims, rn_dim_symbol(dims, "chunk's number"), chunk, 0);
    rn_dim within = rn_dim_min(dims, rn_dim_symbol(dims, "place in chunk"), rn_dim_int(chunk - 1));

    rn_dim further = rn_dim_symbol(dims, "further distance");
    if (count != RN_ALL_KEYS) {
        further = rn_dim_min(dims, further, rn_dim_int(count - 1));
    }
    rn_dim late = rn_dim_add(dims, start, rn_dim_affine(dims, further, 1, distance));
    return (place_pair){rn_dim_add(dims, start, within), late};
}

static rn_element element_at(rn_prover *prover, const rn_score_matrix *matrix, rn_dim query,
                             rn_dim key)
{
    rn_index index = rn_prover_any_index(prover);
    index.at[matrix->query_axis] = query;
    index.at[matrix->key_axis] = key;
    return rn_element_broadcast(prover, matrix->value, matrix->shape, matrix->rank, &index);
}

static rn_element element_ahead(rn_prover *prover, const rn_score_matrix *matrix,
                                rn_key_window window)
{
    place_pair places =
        places_apart(prover, window.chunk, window.chunk + window.ahead, RN_ALL_KEYS);
    return element_at(prover, matrix, places.early, places.late);
}

/* The keys behind are a whole number of chunks. */
rn_element rn_element_behind(rn_prover *prover, const rn_score_matrix *matrix, rn_key_window window)
{
    place_pair places =
        places_apart(prover, window.chunk, window.chunk + window.behind, RN_ALL_KEYS);
    return element_at(prover, matrix, places.late, places.early);
}

rn_element rn_element_outside(rn_prover *prover, const rn_score_matrix *matrix,
                              rn_key_window window)
{
    rn_element ahead = element_ahead(prover, matrix, window);
    return window.behind != RN_ALL_KEYS
               ? rn_element_either(ahead, rn_element_behind(prover, matrix, window))
               : ahead;
}

rn_element rn_element_inside(rn_prover *prover, const rn_score_matrix *matrix, rn_key_window window)
{
    place_pair places = places_apart(prover, window.chunk, 0, window.chunk + window.ahead);
    rn_element onwards = element_at(prover, matrix, places.early, places.late);
    if (window.behind == 0) {
        return onwards;
    }

    places = places_apart(prover, window.chunk, window.chunk, window.behind);
    return rn_element_either(onwards, element_at(prover, matrix, places.late, places.early));
}

bool rn_score_matrix_leaves_out(const rn_score_matrix *matrix, rn_element element)
{
    return matrix->leaves_out_zeros ? rn_element_is(element, 0)
                                    : element.highest <= RN_HIGHEST_FILL;
}

typedef rn_element side_fn(rn_prover *prover, const rn_score_matrix *matrix, rn_key_window window);

/* The fewest keys on one side that are enough, in steps of `step`; or RN_ALL_KEYS. */
static int64_t fewest_keys(rn_prover *prover, const rn_score_matrix *matrix, side_fn *side,
                           int64_t chunk, int64_t step)
{
    int64_t too_few = -1;
    int64_t enough = MOST_KEYS / step;
    int64_t trial = enough;

    while (enough - too_few > 1) {
        rn_key_window window = {chunk, trial * step, trial * step};
        bool is_enough = rn_score_matrix_leaves_out(matrix, side(prover, matrix, window));
        if (!is_enough && trial == enough) {
            return RN_ALL_KEYS;
        }

        *(is_enough ? &enough : &too_few) = trial;
        trial = RN_MIN(2 * too_few + 2, (too_few + enough) / 2);
    }
    return enough * step;
}

bool rn_find_keys_ahead(rn_prover *prover, const rn_score_matrix *matrix, rn_key_window *window)
{
    *window = (rn_key_window){1, .ahead = fewest_keys(prover, matrix, element_ahead, 1, 1)};

    /* With the same reach, all but the first query of a chunk wait less than they would alone. */
    for (int i = 0; i < prover->divisor_count && window->ahead != 0; i++) {
        rn_key_window chunked = {.chunk = prover->divisors[i], .ahead = RN_ALL_KEYS};
        if (chunked.chunk <= LONGEST_CHUNK) {
            chunked.ahead = fewest_keys(prover, matrix, element_ahead, chunked.chunk, 1);
        }

        if (chunked.ahead != RN_ALL_KEYS &&
            (window->ahead == RN_ALL_KEYS ||
             rn_key_window_reach(chunked) <= rn_key_window_reach(*window))) {
            *window = chunked;
        }
    }
    return window->ahead != RN_ALL_KEYS;
}

void rn_find_keys_behind(rn_prover *prover, const rn_score_matrix *matrix, rn_key_window *window)
{
    window->behind = fewest_keys(prover, matrix, rn_element_behind, window->chunk, window->chunk);
}
