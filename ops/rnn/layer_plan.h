/* The `plan` of RNN, GRU and LSTM: where their rows lie, and how threads share the work. */
#ifndef RN_RNN_LAYER_PLAN_H
#define RN_RNN_LAYER_PLAN_H

#include "ops/rnn/cell.h"
#include "ops/rnn/products.h"

/* In bytes. */
typedef struct {
    size_t step;
    size_t direction;
    size_t sequence;
} rn_layer_strides;

typedef struct {
    size_t steps;
    size_t batch;
    size_t hidden_size;
    size_t row_size; /* of a state, in bytes */
    rn_layer_strides input;
    rn_layer_strides output;
    rn_layer_strides state;
    rn_cell_functions functions[2];
    rn_recurrent_weights weights; /* without data */

    /*
     * A task takes a group of sequences in one direction. Threads share either tasks or products.
     */
    size_t group_size;
    size_t group_count;
    bool shares_tasks;
    bool shares_products;

    /* Instead of sharing each step, one thread takes them while others multiply the next inputs. */
    bool looks_ahead;

    /* Scratch: weights that were not prepared, then for each thread the arrays of a task. */
    size_t packed_offset;
    size_t thread_offset;
    size_t thread_size;
    size_t integer_offset; /* within a thread's */
    size_t state_stride;
    size_t gates_stride;
    size_t block_steps; /* that one product with the input covers */
} rn_layer_plan;

/* What it plans is an rn_layer_plan. */
RN_MUST_CHECK rn_status rn_recurrent_plan(rn_plan *ctx);

#endif
