/* A linear layer after the pooling, as sentence-transformers saves it beside the transformer. */
#ifndef RN_EMBED_DENSE_H
#define RN_EMBED_DENSE_H

#include "runnel/scope.h"

#include <stdbool.h>

typedef struct {
    rn_tensor *weights; /* float32, as [outputs, inputs] */
    rn_tensor *bias;    /* or NULL */
    bool has_tanh;
} dense_layer;

/* Reads the folder's config.json and model.safetensors. Release the layer even when this fails. */
rn_status rn_dense_load(const char *folder, dense_layer *layer);
void rn_dense_release(dense_layer *layer);

/* Replaces float32 rows with the layer's outputs for them. A failure leaves them as they were. */
rn_status rn_dense_apply(const dense_layer *layer, rn_scope *scope, rn_tensor **rows);

#endif
