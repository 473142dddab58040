/* The params of the elementwise operators that rewrite rules read or make. */
#ifndef RN_ELEMENTWISE_PARAMS_H
#define RN_ELEMENTWISE_PARAMS_H

#include "ops/kernels/activation.h"
#include "ops/shared/params.h"
#include "runtime/graph/graph.h"

/* LeakyRelu, Elu, Celu, Swish and ThresholdedRelu have the first; HardSigmoid has both. */
typedef struct {
    float alpha;
    float beta;
} rn_activation_params;

typedef struct {
    float alpha;
    float gamma;
} rn_selu_params;

/* HardSwish is x times the HardSigmoid that has these params. */
extern const rn_activation_params rn_hard_swish_line;

/* The tanh form of GELU bends its argument to x + RN_GELU_CUBIC x^3. */
#define RN_GELU_CUBIC 0.044715

typedef enum {
    RN_GELU_ERF,
    RN_GELU_TANH,
} rn_gelu_form;

typedef struct {
    rn_gelu_form approximate;
} rn_gelu_params;

/* Whether a node is one of the kernels' activations of its input 0, and if so which. */
bool rn_node_activation(const rn_node *node, rn_activation *activation);

#endif
