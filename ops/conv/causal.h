/* CausalConvWithState's attributes. */
#ifndef RN_CONV_CAUSAL_H
#define RN_CONV_CAUSAL_H

#include "runtime/graph/attr.h"

typedef enum {
    RN_CAUSAL_NONE,
    RN_CAUSAL_SILU,
    RN_CAUSAL_SWISH, /* another name for the same */
} rn_causal_activation;

extern const char *const rn_causal_activation_names[];

typedef struct {
    rn_causal_activation activation;
    int64_t dilation;
} rn_causal_params;

/* For params that begin with an rn_causal_params. */
#define RN_CAUSAL_ATTRS                                                       \
    RN_ATTR_CHOICE(rn_causal_params, activation, rn_causal_activation_names), \
        RN_ATTR_INT(rn_causal_params, dilation, 1)

#endif
