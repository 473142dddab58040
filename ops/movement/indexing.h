/* Turning a tensor of indices into checked positions, and copying from positions. */
#ifndef RN_MOVEMENT_INDEXING_H
#define RN_MOVEMENT_INDEXING_H

#include "ops/movement/copy.h"
#include "runtime/graph/op.h"

/*
 * These three fill `positions` from input 1's indices into input 0, and fail on one that is out of
 * range. Negative indices count from the back.
 */

/* For each index, its place along `axis`. */
RN_MUST_CHECK rn_status rn_locate_along_axis(const rn_run *ctx, int axis, size_t *positions);

/* For each index from `begin` up to `end`, the element at its own coordinates but for that along
 * `axis`. */
RN_MUST_CHECK rn_status rn_locate_elements(const rn_run *ctx, int axis, size_t begin, size_t end,
                                           size_t *positions);

/* For each row of coordinates, which slice of the axes that they leave free. */
RN_MUST_CHECK rn_status rn_locate_slices(const rn_run *ctx, int batch_rank, size_t *positions);

/*
 * GatherElements in one pass, for 32-bit elements and 64-bit indices that count from the front and
 * are in range. Stops at anything else, and returns how many elements it has written.
 */
size_t rn_pick_plain_elements(const rn_run *ctx, int axis);

/*
 * Whether the indices are known at plan time, in range, and evenly spaced along each of their first
 * `rank` axes, as those of a slice or of sliding windows are. An index has `width` coordinates, for
 * the axes of input 0 from `axis` on. If so, `layout` says where in input 0 they point.
 */
bool rn_plan_finds_lattice(const rn_plan *ctx, int rank, int axis, int width, rn_layout *layout);

/* A `plan` that puts room for a position per index at the start of the scratch. */
RN_MUST_CHECK rn_status rn_plan_positions(rn_plan *ctx);

/* Refuses indices whose shape rn_locate_elements could not work with. */
RN_MUST_CHECK rn_status rn_infer_element_indices(rn_infer *ctx, int64_t axis);

/*
 * The shape of all the slices that rn_locate_slices finds. Its rank may be unknown. An index must
 * have at least `least_width` coordinates.
 */
RN_MUST_CHECK rn_status rn_infer_slices(rn_infer *ctx, int64_t batch_rank, int least_width,
                                        rn_fact *slices);

/* Fails the `stream` of a gather or a scatter along time that no rule has made a window of. */
RN_MUST_CHECK rn_status rn_refuse_indices_along_time(const rn_timing *ctx);

/* target[group][i] = source[group][positions[i]], in blocks of any size and alignment. */
typedef struct {
    void *target;
    const void *source;
    const size_t *positions;
    size_t position_count;
    size_t group_count;
    size_t source_group_blocks;
    size_t block_size;
} rn_picking;

/* The target is not empty. */
void rn_pick(rn_workers *workers, const rn_picking *picking);

#endif
