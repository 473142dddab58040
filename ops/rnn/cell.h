/* The gates of recurrent cells as ONNX states them: the plain twin of ops/kernels/gates.h. */
#ifndef RN_RNN_CELL_H
#define RN_RNN_CELL_H

#include "ops/kernels/gates.h"
#include "ops/rnn/recurrent.h"

typedef struct {
    int kind;
    float alpha;
    float beta;
} rn_gate_function;

/* ONNX's f, g and h, for one direction. */
typedef struct {
    rn_gate_function at[3];
    bool are_usual;
} rn_cell_functions;

/* Fills in one entry for each direction. */
RN_MUST_CHECK rn_status rn_cell_parse_functions(const rn_cell *cell,
                                                const rn_recurrent_params *params,
                                                rn_cell_functions *functions);

/* One direction of a layer. */
typedef struct {
    const rn_recurrent_params *params;
    const rn_cell_functions *functions;
    bool is_double;        /* or else float, in the gates and the peepholes */
    const void *peepholes; /* may be NULL */
} rn_plain_cell;

/* Whether the vector kernels compute this cell. */
bool rn_plain_cell_is_usual(const rn_plain_cell *cell);

void rn_plain_cell_apply(const rn_plain_cell *cell, rn_gates_kind kind, const rn_gates *gates);

#endif
