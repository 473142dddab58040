/* Pools and normalizes as sentence-transformers does. */
#include "pipeline/embed/pooling.h"

#include <math.h>
#include <string.h>

#define SMALLEST_NORM 1e-12

static void pool_sum(rn_pooling pooling, token_vectors tokens, float *vector)
{
    float total_weight = 0;
    for (size_t token = tokens.first; token < tokens.end; token++) {
        float weight = pooling == RN_POOL_WEIGHTED ? (float)(token + 1) : 1;
        total_weight += weight;
        for (size_t i = 0; i < tokens.width; i++) {
            vector[i] += weight * tokens.values[token * tokens.width + i];
        }
    }

    float divisor = pooling == RN_POOL_MEAN_SQRT ? sqrtf(total_weight) : total_weight;
    for (size_t i = 0; i < tokens.width; i++) {
        vector[i] /= divisor;
    }
}

static void pool_max(token_vectors tokens, float *vector)
{
    for (size_t token = tokens.first; token < tokens.end; token++) {
        for (size_t i = 0; i < tokens.width; i++) {
            float value = tokens.values[token * tokens.width + i];
            vector[i] =
                token == tokens.first || value > vector[i] || isnan(value) ? value : vector[i];
        }
    }
}

void rn_pool(rn_pooling pooling, token_vectors tokens, float *vector)
{
    memset(vector, 0, tokens.width * sizeof *vector);
    if (tokens.first >= tokens.end) {
        return;
    }

    if (pooling == RN_POOL_FIRST || pooling == RN_POOL_LAST) {
        size_t token = pooling == RN_POOL_FIRST ? tokens.first : tokens.end - 1;
        memcpy(vector, tokens.values + token * tokens.width, tokens.width * sizeof *vector);
    } else if (pooling == RN_POOL_MAX) {
        pool_max(tokens, vector);
    } else {
        pool_sum(pooling, tokens, vector);
    }
}

void rn_normalize(float *vector, size_t width)
{
    double squares = 0;
    for (size_t i = 0; i < width; i++) {
        squares += (double)vector[i] * (double)vector[i];
    }

    float norm = (float)fmax(sqrt(squares), SMALLEST_NORM);
    for (size_t i = 0; i < width; i++) {
        vector[i] /= norm;
    }
}
