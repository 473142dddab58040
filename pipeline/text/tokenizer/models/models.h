/* The step that ends encoding, by turning each word into tokens. */
#ifndef RN_TOKENIZER_MODELS_H
#define RN_TOKENIZER_MODELS_H

#include "loaders/base/try.h"
#include "pipeline/text/tokenizer/chain.h"
#include "pipeline/text/tokenizer/vocabulary.h"

/* Each appends the step for the section "model". The vocabulary has been read, and must not move.
 */
typedef void add_model(file_reader *reader, const cJSON *section,
                       const token_vocabulary *vocabulary, step_list *list);

add_model rn_add_bpe;
add_model rn_add_unigram;
add_model rn_add_word_level;
add_model rn_add_word_piece;

/* A file may lack the token for what is unknown, as long as no text needs it. */
static inline rn_status refuse_unknown(void)
{
    return STATUS_REFUSE(
        "the tokenizer has no token for a part of this text, and none for what is unknown");
}

static inline rn_status add_model_token(step_state *state, const token_vocabulary *vocabulary,
                                        int32_t id, text_view source)
{
    if (id == NO_TOKEN) {
        return refuse_unknown();
    }
    return rn_chain_add_token(state->chain, id, source, vocabulary->spellings[id]);
}

#endif
