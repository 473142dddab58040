/*
 * Places along a time axis, as functions of a query's position and a key's.
 *
 * The shift that relative positions go through has sizes such as 2 T - 1, which formulas wrap in
 * the clamps of Slice and of a table's end. So a place is followed with plain integers, for signals
 * of many lengths at once: from one frame to more than 60,000, or as far as the tables reach.
 */
#ifndef RN_PER_QUERY_PLACES_H
#define RN_PER_QUERY_PLACES_H

#include "runtime/graph/graph.h"

enum {
    RN_SAMPLE_COUNT = 18
};

/* A number for each of the lengths, which rise. */
typedef struct {
    int64_t at[RN_SAMPLE_COUNT];
} rn_sampled;

/* The pairs of a query and a key. */
typedef struct {
    rn_sampled lengths; /* values of RN_LENGTH_SYMBOL */
    rn_sampled queries;
    rn_sampled keys;
    int64_t lead;  /* how many more keys there are than queries */
    int64_t reach; /* no key that matters is further than this after its query */

    /* Sticky: a size had no value, or a number overflowed. */
    bool has_failed;
} rn_score_grid;

/* per_query * query + per_key * key + offset. */
typedef struct {
    rn_sampled per_query;
    rn_sampled per_key;
    rn_sampled offset;

    /* A Reshape has folded axes of these sizes into the time axis, before and after it. */
    int64_t outer;
    int64_t inner;

    /* It may lie past the end of its axis, and then carries over into the time axis before. */
    bool overflows;
} rn_place;

/* False unless there are ever more queries, and a fixed number of keys more than that. */
bool rn_score_grid_init(rn_score_grid *grid, const rn_graph *graph, rn_dim queries, rn_dim keys);

rn_sampled rn_sampled_int(int64_t number);
rn_sampled rn_sample(rn_score_grid *grid, rn_dim formula);

/* left * right + addend. */
rn_sampled rn_sampled_multiply_add(rn_score_grid *grid, rn_sampled left, rn_sampled right,
                                   rn_sampled addend);

bool rn_sampled_same(rn_sampled one, rn_sampled other);
bool rn_sampled_is(rn_sampled sampled, int64_t number);

/* Whether it is the same at every length. */
bool rn_sampled_is_fixed(rn_sampled sampled);

rn_place rn_place_make(int64_t per_query, int64_t per_key, rn_sampled offset);

static inline bool rn_place_is_folded(const rn_place *place)
{
    return place->outer * place->inner > 1;
}

/* place * factor + addend, with nothing folded into it. */
rn_place rn_place_multiply_add(rn_score_grid *grid, const rn_place *place, rn_sampled factor,
                               const rn_place *addend);

bool rn_place_has_slopes(const rn_place *place, int64_t per_query, int64_t per_key);
bool rn_place_same(const rn_place *one, const rn_place *other);

/* Whether it is from 0 up to `size` for every pair. */
bool rn_place_is_within(rn_score_grid *grid, const rn_place *place, rn_sampled size);

/* Parts a place in rows of `size` into a row and a column. The column overflows if it has to. */
void rn_place_split(rn_score_grid *grid, const rn_place *place, rn_sampled size, rn_place *row,
                    rn_place *column);

#endif
