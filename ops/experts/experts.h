/*
 * Experts: a mixture of two-layer networks, of which each token goes through the few that its
 * router ranks first. MoE and QMoE are lowered to it.
 */
#ifndef RN_EXPERTS_EXPERTS_H
#define RN_EXPERTS_EXPERTS_H

#include "runtime/graph/op.h"

/* The inputs of a layer. Each has the experts on its first axis, and the output columns next. */
enum {
    RN_LAYER_WEIGHTS,
    RN_LAYER_SCALES,
    RN_LAYER_ZERO_POINTS,
    RN_LAYER_BIAS,
    RN_LAYER_INPUT_COUNT,
};

enum {
    RN_EXPERT_LAYERS = 2
};

/* The router's logits and the optional mixing weights are [..., experts], for an input [..., k]. */
enum {
    RN_EXPERTS_INPUT,
    RN_EXPERTS_ROUTER,
    RN_EXPERTS_MIXING,
    RN_EXPERTS_LAYERS,
    RN_EXPERTS_INPUT_COUNT = RN_EXPERTS_LAYERS + RN_EXPERT_LAYERS * RN_LAYER_INPUT_COUNT,
};

static inline int rn_layer_input(int layer, int part)
{
    return RN_EXPERTS_LAYERS + layer * RN_LAYER_INPUT_COUNT + part;
}

typedef enum {
    RN_EXPERTS_RELU,
    RN_EXPERTS_GELU, /* in its tanh form */
    RN_EXPERTS_SILU,
    RN_EXPERTS_IDENTITY,

    /* With these, the first layer's columns are gates and values in turn. */
    RN_EXPERTS_SWIGLU,
    RN_EXPERTS_GEGLU,
} rn_experts_activation;

static inline bool rn_experts_are_gated(rn_experts_activation activation)
{
    return activation >= RN_EXPERTS_SWIGLU;
}

/* One expert's weights are [n, k]. Levels fill whole blocks, which may reach past k. */
typedef struct {
    int64_t k;
    int64_t n;
    int64_t bits; /* 0 for floats */
    int64_t block_size;
    bool scales_columns; /* a scale and a zero point serve a whole column */
    bool has_zero_points;
    bool rounds_input;
} rn_expert_layer;

typedef struct {
    int64_t k;
    bool normalize_routing_weights;
    rn_experts_activation activation_type;
    float activation_alpha;
    float activation_beta;
    float swiglu_limit;

    int64_t experts;
    rn_expert_layer layers[RN_EXPERT_LAYERS];
} rn_experts_params;

#endif
