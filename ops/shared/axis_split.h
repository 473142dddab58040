/*
 * A tensor seen as sequences along one axis, or along several adjacent ones: [outer, length,
 * inner]. Sequences are numbered as the elements of [outer, inner] are, and worked on in tiles.
 */
#ifndef RN_SHARED_AXIS_SPLIT_H
#define RN_SHARED_AXIS_SPLIT_H

#include "ops/kernels/fold.h"
#include "runtime/base/integer.h"
#include "runtime/tensor/tensor.h"

typedef struct {
    size_t outer;
    size_t length;
    size_t inner;
} rn_axis_split;

/* Along the axes from `first` up to, but not including, `end`. */
static inline rn_axis_split rn_split_at(const rn_tensor *tensor, int first, int end)
{
    return (rn_axis_split){rn_tensor_extent(tensor, 0, first), rn_tensor_extent(tensor, first, end),
                           rn_tensor_extent(tensor, end, tensor->rank)};
}

/* Where a sequence begins. Its elements are `inner` apart. */
static inline size_t rn_split_start(const rn_axis_split *split, size_t sequence)
{
    return sequence / split->inner * split->length * split->inner + sequence % split->inner;
}

/* How many sequences from `first` on, short of `end`, are evenly spaced and fit one tile. */
static inline size_t rn_split_tile(const rn_axis_split *split, size_t first, size_t end)
{
    size_t count = RN_MIN(end - first, RN_FOLD_MAX_COUNT);
    return split->inner == 1 ? count : RN_MIN(count, split->inner - first % split->inner);
}

/* Such a tile of f32 `data`, for the kernels. */
static inline rn_sequences rn_split_sequences(const rn_axis_split *split, const float *data,
                                              size_t first, size_t count)
{
    return (rn_sequences){
        .data = data + rn_split_start(split, first),
        .count = count,
        .spacing = split->inner == 1 ? split->length : 1,
        .length = split->length,
        .stride = split->inner,
    };
}

/*
 * The fewest sequences that hold `elements`, for rn_workers_for. Threads share no cache line's
 * worth.
 */
static inline size_t rn_split_grain(const rn_axis_split *split, size_t elements)
{
    const size_t line = 16;
    size_t sequences = rn_size_pieces(elements, RN_MAX(split->length, 1));
    return split->inner == 1 ? sequences : rn_size_round_up(sequences, line);
}

#endif
