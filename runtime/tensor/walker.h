/*
 * The strided walker: visits the elements of a shape, in row-major order, in several operands at
 * once. It merges axes wherever every operand allows, and hands out whole rows, so that inner loops
 * are long and never divide.
 *
 *     rn_walk walk;
 *     rn_walk_init(&walk, output->shape, output->rank);
 *     rn_walk_add_broadcast(&walk, input->shape, input->rank);
 *     rn_walk_merge(&walk);
 *
 *     rn_cursor row;
 *     for (rn_cursor_start(&row, &walk, begin, end); row.length > 0; rn_cursor_next(&row)) {
 *         ... row.length elements from row.offsets[0], rn_walk_row_stride(&walk, 0) apart ...
 *     }
 */
#ifndef RN_TENSOR_WALKER_H
#define RN_TENSOR_WALKER_H

#include "runtime/tensor/tensor.h"

enum {
    RN_WALK_MAX_OPERANDS = 8,
    RN_WALK_MAX_RANK = 2 * RN_MAX_RANK, /* Tile splits every axis in two */
};

/* Strides and offsets count elements, and may be zero or negative. */
typedef struct {
    int rank;
    int operand_count;
    int64_t shape[RN_WALK_MAX_RANK];
    int64_t strides[RN_WALK_MAX_OPERANDS][RN_WALK_MAX_RANK];
} rn_walk;

/* The strides of a dense row-major tensor. */
void rn_dense_strides(const int64_t *shape, int rank, int64_t *strides);

void rn_walk_init(rn_walk *walk, const int64_t *shape, int rank);

/* Adds an operand by its stride along each axis, or a dense one that broadcasts to the shape. */
void rn_walk_add(rn_walk *walk, const int64_t *strides);
void rn_walk_add_broadcast(rn_walk *walk, const int64_t *shape, int rank);

/* Call once, after the last operand. The rank is then at least 1. */
void rn_walk_merge(rn_walk *walk);

size_t rn_walk_count(const rn_walk *walk);

static inline int64_t rn_walk_row_stride(const rn_walk *walk, int operand)
{
    return walk->strides[operand][walk->rank - 1];
}

/* One row, or the part of it that lies in the range being walked. */
typedef struct {
    size_t position; /* of its first element in the walk, which is its offset in a dense output */
    size_t length;   /* 0 when the walk is over */
    int64_t offsets[RN_WALK_MAX_OPERANDS];

    const rn_walk *walk;
    size_t end;
    int64_t index[RN_WALK_MAX_RANK];
} rn_cursor;

/* Walks the elements from `begin` up to `end`, so that threads can share one rn_walk. */
void rn_cursor_start(rn_cursor *cursor, const rn_walk *walk, size_t begin, size_t end);
void rn_cursor_next(rn_cursor *cursor);

#endif
