/*
 * Tells which outputs of a Winograd tile can be trusted.
 *
 * Every output of a tile carries rounding errors in proportion to the tile's largest input, even
 * one that lies outside its own window. An output is therefore taken only if its window holds an
 * input of about that size. The others wait for another round, in which the inputs that none of
 * them reads are replaced by zeros. A window that holds only zeros sums to exactly zero.
 */
#ifndef RN_KERNELS_WINOGRAD_GUARD_H
#define RN_KERNELS_WINOGRAD_GUARD_H

#include "ops/kernels/winograd.h"

/*
 * A set of a tile's positions. Input (outer, inner) is the bit outer * inner points + inner, and an
 * output has the bit of the first input in its window.
 */
typedef uint64_t rn_tile_positions;

/* The first `outer` lines of a tile, and the first `inner` positions of each. */
static inline rn_tile_positions rn_tile_box(const rn_winograd *conv, size_t outer, size_t inner)
{
    rn_tile_positions box = 0;
    for (size_t line = 0; line < outer; line++) {
        box |= (((rn_tile_positions)1 << inner) - 1) << line * conv->axes[1].points;
    }
    return box;
}

/* The inputs that any of `outputs` reads. */
rn_tile_positions rn_tile_inputs_of(const rn_winograd *conv, rn_tile_positions outputs);

typedef struct {
    rn_tile_positions accurate;
    rn_tile_positions zero;
} rn_tile_verdict;

/*
 * Judges `outputs`, given the magnitude of each input, which is 0 where none of them reads it. The
 * verdict holds at least one of them.
 */
rn_tile_verdict rn_tile_judge(const rn_winograd *conv, rn_tile_positions outputs,
                              const float *magnitudes);

#endif
