/* What rn_generation holds. */
#ifndef RN_GENERATE_GENERATION_H
#define RN_GENERATE_GENERATION_H

#include "pipeline/generate/language_model.h"
#include "pipeline/generate/reply.h"
#include "pipeline/generate/sampler.h"
#include "pipeline/generate/token_array.h"

struct rn_generation {
    const rn_language_model *model;
    const rn_generate_section *section;
    token_decoder *decoder;
    token_sampler sampler;
    rn_detokenizer *detokenizer;
    rn_chat_template *chat; /* NULL until a conversation needs it */
    rn_tensor **encoder_inputs;
    size_t max_tokens;

    /* The text that is being made. */
    bool is_started;
    bool needs_encoding;
    token_array history; /* the decoder's tokens: those that it started with, and those chosen */
    size_t first_chosen;
    size_t prompt_bytes; /* that the detokenizer has yet to give, before the new text */
    reply_text reply;
    rn_generated result;
};

/* Fails when the decoder cannot take all of its history. */
rn_status rn_generation_check_context(const rn_generation *generation);

#endif
