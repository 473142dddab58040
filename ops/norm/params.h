/* The params of the normalizing operators that rewrite rules read or make. */
#ifndef RN_NORM_PARAMS_H
#define RN_NORM_PARAMS_H

#include "runtime/graph/attr.h"

/* Softmax, LogSoftmax and Hardmax. With `flatten`, all axes from `axis` on count as one. */
typedef struct {
    int64_t axis;
    bool flatten;
} rn_softmax_params;

/* LayerNormalization and RMSNormalization, which work on all axes from `axis` on. */
typedef struct {
    int64_t axis;
    float epsilon;
    int64_t stash_type; /* the rn_dtype of the optional outputs */
} rn_layer_norm_params;

extern const rn_attr_spec rn_layer_norm_attrs[];

/* LayerNormalization's outputs. A rule may ask RMSNormalization for all three too. */
enum {
    RN_NORM_RESULT,
    RN_NORM_MEAN,
    RN_NORM_INVERSE_DEVIATION,
    RN_NORM_OUTPUT_COUNT,
};

/* GroupNormalization, and InstanceNormalization, whose `num_groups` is 0. */
typedef struct {
    float epsilon;
    int64_t num_groups;
} rn_group_norm_params;

/* Without `spatial`, the statistics have an element for each one of a sample, not for a channel. */
typedef struct {
    float epsilon;
    float momentum;
    bool spatial;
    bool training_mode;
} rn_batch_norm_params;

enum {
    RN_BATCH_NORM_DATA,
    RN_BATCH_NORM_SCALE,
    RN_BATCH_NORM_BIAS,
    RN_BATCH_NORM_MEAN,
    RN_BATCH_NORM_VARIANCE,
};

#endif
