/* The gates of recurrent cells with their usual activations, for one sequence. */
#ifndef RN_KERNELS_GATES_H
#define RN_KERNELS_GATES_H

#include "ops/kernels/pack.h"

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
    void *cell; /* LSTM's; what GRU's reset gate gives, if a product follows; or scratch */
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

/* Steps that each take one product with the hidden state, and then the gates. */
typedef struct rn_gate_steps {
    size_t count;
    void (*apply)(const rn_gates *gates);
    rn_gates gates; /* the first step's */

    rn_weights weights; /* no deeper than RN_SUM_BLOCK */
    const float *bias;  /* may be NULL */
    float *from_state;  /* the gates' own, with room for a whole number of vectors */

    /* Each step's hidden state. Strides count floats, and are negative to go backwards. */
    float *output;
    ptrdiff_t output_stride;
    ptrdiff_t input_stride;
} rn_gate_steps;

struct rn_gates_kernels {
    void (*apply[RN_GATES_KIND_COUNT])(const rn_gates *gates);

    /* The same bits as the general product and `apply` give, without their cost for each step. */
    void (*take_steps)(const rn_gate_steps *steps);
};

#endif
