/* The gates of recurrent cells with their usual activations, for one sequence and one step. */
#ifndef RN_KERNELS_GATES_H
#define RN_KERNELS_GATES_H

#include "ops/kernels/kernels.h"

/*
 * The two products, biases included, have `size` elements for each gate, in ONNX's order. The
 * kernels here take floats; the plain twin in ops/rnn/ takes doubles too.
 */
typedef struct rn_gates {
    size_t size;
    const void *from_input;
    const void *from_state;

    /* Updated in place. Each has room for a whole number of vectors, all of them initialized. */
    void *hidden;
    void *
        cell; /* LSTM's cell state; what GRU's reset gate gives, if a product follows; or scratch */
} rn_gates;

typedef enum rn_gates_kind {
    RN_GATES_RNN,
    RN_GATES_LSTM,
    RN_GATES_GRU, /* with the reset gate after the product */

    /* With the reset gate before it, the candidate's product comes between these two. */
    RN_GATES_GRU_RESET,
    RN_GATES_GRU_UPDATE,

    RN_GATES_KIND_COUNT,
} rn_gates_kind;

struct rn_gates_kernels {
    void (*apply[RN_GATES_KIND_COUNT])(const rn_gates *gates);
};

#endif
