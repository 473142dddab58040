/* Choosing the next token from its scores, with the filters of transformers in their order. */
#ifndef RN_GENERATE_SAMPLER_H
#define RN_GENERATE_SAMPLER_H

#include "pipeline/generate/decoder.h"

/* All zeros is ready, once it has its settings. */
typedef struct {
    rn_sampling settings;
    uint64_t random_state;
    struct token_candidate *candidates;
    size_t capacity;
} token_sampler;

rn_status rn_sampling_check(const rn_sampling *settings);

void rn_sampler_release(token_sampler *sampler);

/* Keeps these tokens from being chosen. Those outside the vocabulary are passed over. */
void rn_scores_suppress(token_scores scores, rn_token_list tokens);

/* Changes the scores as it goes. `history` is the prompt and the tokens since. */
rn_status rn_sampler_choose(token_sampler *sampler, token_scores scores, rn_token_list history,
                            int64_t *token);

#endif
