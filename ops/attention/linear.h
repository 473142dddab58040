/* LinearAttention's attributes. */
#ifndef RN_ATTENTION_LINEAR_H
#define RN_ATTENTION_LINEAR_H

#include "runtime/graph/attr.h"

typedef enum {
    RN_RULE_GATED_DELTA,
    RN_RULE_GATED,
    RN_RULE_DELTA,
    RN_RULE_LINEAR,
} rn_update_rule;

extern const char *const rn_update_rule_names[];

typedef struct {
    int64_t q_num_heads;
    int64_t kv_num_heads;
    int64_t v_num_heads; /* 0 for as many as the keys have */
    float scale;
    rn_update_rule update_rule;
} rn_linear_params;

/* Those that ONNX and ONNX Runtime share, for params that begin with an rn_linear_params. */
#define RN_LINEAR_ATTRS                                                      \
    RN_ATTR_REQUIRED_INT(rn_linear_params, q_num_heads),                     \
        RN_ATTR_REQUIRED_INT(rn_linear_params, kv_num_heads),                \
        RN_ATTR_FLOAT(rn_linear_params, scale, 0.0f),                        \
        RN_ATTR_CHOICE(rn_linear_params, update_rule, rn_update_rule_names), \
        RN_ATTR_IGNORED("chunk_size")

#endif
