/*
 * The scores of the token that follows a sequence, from a decoder in any of its forms: one file
 * with or without a cache, a file for the prompt and another for later steps, or those two merged.
 * An encoder may come before any of them.
 */
#ifndef RN_GENERATE_DECODER_H
#define RN_GENERATE_DECODER_H

#include "runnel/card.h"
#include "runnel/session.h"

/* These do not change, so any number of threads may share them. */
typedef struct {
    const rn_card *card;
    rn_model *encoder; /* or NULL */
    rn_model *prompt;
    rn_model *steps; /* NULL when the prompt's model takes the later steps too */
} decoder_models;

/* Borrows the card. `options` may be NULL. Release the models whether or not this succeeds. */
rn_status rn_decoder_models_load(const rn_card *card, const rn_options *options,
                                 decoder_models *models);
void rn_decoder_models_release(decoder_models *models);

/* One caller's sessions and cache. One thread uses it at a time, also after a failure. */
typedef struct token_decoder token_decoder;

/* The models must outlive it. On failure `decoder` is set to NULL. */
rn_status rn_decoder_create(const decoder_models *models, token_decoder **decoder);

/* NULL is allowed. */
void rn_decoder_free(token_decoder *decoder);

/* The encoder's session, for binding its inputs; NULL when there is none. */
rn_session *rn_decoder_encoder(token_decoder *decoder);

/* Runs the encoder, which must come before any scores, and forgets the cached tokens. */
rn_status rn_decoder_encode(token_decoder *decoder);

/* A score for each token of the vocabulary, before the softmax. The caller may change them. */
typedef struct {
    float *values;
    size_t count;
} token_scores;

/*
 * Scores what may follow `tokens`, of which there is at least one. Only those that differ from the
 * last call's are run, where the model allows that. The scores are valid until the next call.
 */
rn_status rn_decoder_score(token_decoder *decoder, rn_token_list tokens, token_scores *scores);

/* How many of the last call's tokens did not have to be run. */
size_t rn_decoder_reused(const token_decoder *decoder);

/* As rn_session_set_cancelled. */
void rn_decoder_set_cancelled(token_decoder *decoder, bool cancelled);

#endif
