/* From the vectors of a text's tokens to one vector. */
#ifndef RN_EMBED_POOLING_H
#define RN_EMBED_POOLING_H

#include "runnel/card_sections.h"

/* Rows of `width` numbers. Those from `first` up to `end` are pooled. */
typedef struct {
    const float *values;
    size_t width;
    size_t first;
    size_t end;
} token_vectors;

/* No tokens give zeros. */
void rn_pool(rn_pooling pooling, token_vectors tokens, float *vector);

/* Scales a vector to length 1. Zeros stay zeros. */
void rn_normalize(float *vector, size_t width);

#endif
