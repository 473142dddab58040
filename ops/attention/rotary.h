/* RotaryEmbedding's attributes. */
#ifndef RN_ATTENTION_ROTARY_H
#define RN_ATTENTION_ROTARY_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool interleaved;
    int64_t num_heads;
    int64_t rotary_embedding_dim;
} rn_rotary_params;

#endif
