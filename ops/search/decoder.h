/* The model that a search consults: it runs the bodies, and keeps their caches between tokens. */
#ifndef RN_SEARCH_DECODER_H
#define RN_SEARCH_DECODER_H

#include "ops/search/search.h"

typedef struct rn_decoder rn_decoder;

/* `search` has its prompts, and must outlive the decoder, whose memory is the run's. */
RN_MUST_CHECK rn_status rn_decoder_open(const rn_search *search, rn_decoder **decoder);

/*
 * Takes the prompts at the first call, when `logits` has a row for each entry of the batch, and
 * after that the rows' last tokens, following their `parents`. The logits last until the next call.
 */
RN_MUST_CHECK rn_status rn_decoder_step(rn_decoder *decoder, const rn_tensor **logits);

#endif
