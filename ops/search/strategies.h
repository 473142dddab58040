/* The ways in which a search picks its tokens. */
#ifndef RN_SEARCH_STRATEGIES_H
#define RN_SEARCH_STRATEGIES_H

#include "ops/search/search.h"

/* The outputs of a beam search. */
enum {
    RN_BEAM_SEQUENCES,
    RN_BEAM_SEQUENCE_SCORES,
    RN_BEAM_TOKEN_SCORES,
    RN_BEAM_ALIGNMENT,
    RN_BEAM_NO_SPEECH,
};

/* Sampling's second: the scores that the last token was drawn by. */
enum {
    RN_FILTERED_LOGITS = 1
};

extern const rn_strategy rn_beam_strategy;
extern const rn_strategy rn_greedy_strategy;
extern const rn_strategy rn_sampling_strategy;

#endif
