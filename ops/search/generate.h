/* The loop of a search: the decoder's logits go to a strategy, and its tokens to the decoder. */
#ifndef RN_SEARCH_GENERATE_H
#define RN_SEARCH_GENERATE_H

#include "ops/search/search.h"

/* `search` has only its context, params and inputs, whose shapes `infer` has checked. */
RN_MUST_CHECK rn_status rn_generate(rn_search *search, const rn_strategy *strategy);

#endif
