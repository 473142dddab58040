/*
 * What RNN, GRU and LSTM have in common.
 *
 * A sequence that is run in pieces, each starting from the state that the last one ended in, gives
 * the same bits as when it is run whole. A final state may be written over the initial one.
 */
#ifndef RN_RNN_RECURRENT_H
#define RN_RNN_RECURRENT_H

#include "runtime/graph/op.h"

enum {
    RN_RECURRENT_INPUT,
    RN_RECURRENT_INPUT_WEIGHTS,
    RN_RECURRENT_STATE_WEIGHTS,
    RN_RECURRENT_BIAS,
    RN_RECURRENT_LENGTHS,
    RN_RECURRENT_INITIAL_HIDDEN,
    RN_RECURRENT_INITIAL_CELL, /* this and the next are LSTM's alone */
    RN_RECURRENT_PEEPHOLES,

    /* DynamicQuantizeLSTM's: a scale and a zero point for the input's weights, then the state's. */
    RN_RECURRENT_FIRST_SCALE,
    RN_RECURRENT_INPUT_COUNT = RN_RECURRENT_FIRST_SCALE + 4,
};

enum {
    RN_RECURRENT_OUTPUT,
    RN_RECURRENT_FINAL_HIDDEN,
    RN_RECURRENT_FINAL_CELL,
};

typedef enum {
    RN_DIRECTION_FORWARD,
    RN_DIRECTION_REVERSE,
    RN_DIRECTION_BOTH,
} rn_direction;

typedef struct {
    rn_direction direction;
    bool layout; /* the batch axis comes first */
    int64_t hidden_size;
    float clip;
    const rn_attr *activations;
    const rn_attr *activation_alpha;
    const rn_attr *activation_beta;
    bool linear_before_reset; /* GRU */
    bool input_forget;        /* LSTM */
} rn_recurrent_params;

typedef enum {
    RN_CELL_RNN,
    RN_CELL_GRU,
    RN_CELL_LSTM,
} rn_cell_kind;

/* The `data` of these operators. */
typedef struct {
    rn_cell_kind kind;
    int gate_count;
    int state_count;
    int activation_count; /* for each direction */
    bool is_quantized;
} rn_cell;

static inline int rn_direction_count(const rn_recurrent_params *params)
{
    return params->direction == RN_DIRECTION_BOTH ? 2 : 1;
}

#endif
