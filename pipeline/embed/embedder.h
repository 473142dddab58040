/* What rn_embedder holds. */
#ifndef RN_EMBED_EMBEDDER_H
#define RN_EMBED_EMBEDDER_H

#include "pipeline/embed/dense.h"
#include "pipeline/text/token_inputs.h"
#include "runnel/embed.h"

struct rn_embedder {
    /* If the embedder loaded them. */
    rn_card *own_card;
    rn_model *own_model;

    const rn_embed_section *section;
    text_front front;
    rn_session *session;
    rn_tensor **inputs;
    size_t output;

    dense_layer *layers;
    size_t layer_count; /* 0 when the model's output has been through them */
    rn_scope *scope;    /* for those layers */

    char *prompt;
    size_t unpooled_tokens; /* at the start of each text */
    size_t cut_count;
};

#endif
