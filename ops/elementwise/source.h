/* How an input of an elementwise node is read, block by block, as if it had the output's shape. */
#ifndef RN_ELEMENTWISE_SOURCE_H
#define RN_ELEMENTWISE_SOURCE_H

#include "ops/kernels/elementwise.h"
#include "runtime/graph/run.h"
#include "runtime/tensor/walker.h"

/* The most elements in a block that passes through a buffer. A few such fit the first cache. */
enum {
    RN_BLOCK_CAPACITY = 1024
};

/* A row is a stretch of the output along which the input either runs on or stands still. */
typedef enum {
    RN_LAYOUT_ABSENT,
    RN_LAYOUT_DENSE,
    RN_LAYOUT_UNIFORM,
    RN_LAYOUT_LONG_ROWS,  /* a block lies within one row, and is read where it is */
    RN_LAYOUT_SHORT_ROWS, /* a block is whole rows, which are spread out in a buffer */
} rn_input_layout;

typedef struct {
    rn_input_layout layout;
    rn_dtype stored;
    rn_dtype computed;
    bool is_row_dense;
    size_t element_size; /* as stored */

    /* For the layouts with rows. */
    size_t row_length;
    size_t period; /* after this many elements of the output, the input starts again */
    const rn_walk *rows;

    /* Offsets in a thread's workspace. */
    size_t spread_buffer;
    size_t converted_buffer;
} rn_block_source;

/* A block as an operand. Set `held_count` to 0 before a thread's first. */
typedef struct {
    rn_elements operand;
    size_t held_phase;
    size_t held_count;
} rn_block_view;

/* Fills in all but the buffers. `input` may be NULL. */
RN_MUST_CHECK rn_status rn_block_source_plan(rn_block_source *source, rn_plan *ctx,
                                             const rn_tensor *input, rn_dtype computed);

void rn_block_source_read(const rn_block_source *source, const char *data, size_t position,
                          size_t count, char *workspace, rn_block_view *view);

#endif
