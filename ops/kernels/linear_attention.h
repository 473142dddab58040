/*
 * One token of linear attention, on a strip of the columns of a head's state. Columns never meet,
 * so their bits do not depend on how the state is cut into strips.
 */
#ifndef RN_KERNELS_LINEAR_ATTENTION_H
#define RN_KERNELS_LINEAR_ATTENTION_H

#include "ops/kernels/kernels.h"

#include <stdbool.h>

/* The most columns of a strip, in vectors. */
enum {
    RN_STRIP_VECTORS = 4
};

/* A row for each element of a key. The stride counts floats. */
typedef struct {
    float *data;
    size_t stride;
} rn_state_strip;

typedef struct {
    size_t rows;
    size_t columns;
    rn_state_strip before;
    rn_state_strip after; /* the same as `before`, or apart from it */

    const float *key;
    const float *value;
    const float *decays; /* the factor of row i is at i * decay_step */
    size_t decay_step;

    /* The delta rule: of the value, only what the state does not yet hold for the key counts. */
    bool corrects;
    float share;

    const float *query;
    float scale;
    float *output;
} rn_linear_step;

struct rn_linear_attention_kernels {
    /* after = decays before + share key value, and then `read`. */
    void (*update)(const rn_linear_step *step);

    /* output = scale query after. */
    void (*read)(const rn_linear_step *step);
};

#endif
