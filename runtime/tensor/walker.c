/* The strided walker. */
#include "runtime/tensor/walker.h"

#include "runtime/base/integer.h"

void rn_dense_strides(const int64_t *shape, int rank, int64_t *strides)
{
    int64_t stride = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        stride *= shape[axis];
    }
}

void rn_walk_init(rn_walk *walk, const int64_t *shape, int rank)
{
    walk->rank = rank;
    walk->operand_count = 0;
    for (int axis = 0; axis < rank; axis++) {
        walk->shape[axis] = shape[axis];
    }
}

void rn_walk_add(rn_walk *walk, const int64_t *strides)
{
    int64_t *added = walk->strides[walk->operand_count++];
    for (int axis = 0; axis < walk->rank; axis++) {
        added[axis] = strides[axis];
    }
}

void rn_walk_add_broadcast(rn_walk *walk, const int64_t *shape, int rank)
{
    int64_t *added = walk->strides[walk->operand_count++];
    int64_t stride = 1;

    for (int axis = walk->rank - 1; axis >= 0; axis--) {
        int own_axis = axis - (walk->rank - rank);
        int64_t size = own_axis >= 0 ? shape[own_axis] : 1;
        added[axis] = size == 1 ? 0 : stride;
        stride *= size;
    }
}

/* Whether, in every operand, one step along `outer` is one whole pass along `inner`. */
static bool continues(const rn_walk *walk, int outer, int inner)
{
    for (int i = 0; i < walk->operand_count; i++) {
        if (walk->strides[i][outer] != walk->strides[i][inner] * walk->shape[inner]) {
            return false;
        }
    }
    return true;
}

void rn_walk_merge(rn_walk *walk)
{
    int kept = 0;
    for (int axis = 0; axis < walk->rank; axis++) {
        int64_t size = walk->shape[axis];
        if (size == 1) {
            continue;
        }

        if (kept > 0 && continues(walk, kept - 1, axis)) {
            walk->shape[kept - 1] *= size;
        } else {
            walk->shape[kept++] = size;
        }
        for (int i = 0; i < walk->operand_count; i++) {
            walk->strides[i][kept - 1] = walk->strides[i][axis];
        }
    }

    if (kept == 0) {
        walk->shape[kept++] = 1;
        for (int i = 0; i < walk->operand_count; i++) {
            walk->strides[i][0] = 1;
        }
    }
    walk->rank = kept;
}

size_t rn_walk_count(const rn_walk *walk)
{
    size_t count = 1;
    for (int axis = 0; axis < walk->rank; axis++) {
        count *= (size_t)walk->shape[axis];
    }
    return count;
}

static void move(rn_cursor *cursor, int axis, int64_t steps)
{
    cursor->index[axis] += steps;
    for (int i = 0; i < cursor->walk->operand_count; i++) {
        cursor->offsets[i] += steps * cursor->walk->strides[i][axis];
    }
}

static void measure_row(rn_cursor *cursor)
{
    int last = cursor->walk->rank - 1;
    size_t rest_of_row = (size_t)(cursor->walk->shape[last] - cursor->index[last]);
    cursor->length = RN_MIN(rest_of_row, cursor->end - cursor->position);
}

void rn_cursor_start(rn_cursor *cursor, const rn_walk *walk, size_t begin, size_t end)
{
    *cursor = (rn_cursor){.position = begin, .walk = walk, .end = end};
    if (begin >= end) {
        return;
    }

    size_t rest = begin;
    for (int axis = walk->rank - 1; axis >= 0 && rest > 0; axis--) {
        move(cursor, axis, (int64_t)(rest % (size_t)walk->shape[axis]));
        rest /= (size_t)walk->shape[axis];
    }
    measure_row(cursor);
}

void rn_cursor_next(rn_cursor *cursor)
{
    cursor->position += cursor->length;
    if (cursor->position == cursor->end) {
        cursor->length = 0;
        return;
    }

    int axis = cursor->walk->rank - 1;
    do {
        move(cursor, axis, -cursor->index[axis]);
        axis--;
    } while (cursor->index[axis] + 1 == cursor->walk->shape[axis]);

    move(cursor, axis, 1);
    measure_row(cursor);
}
