/* The rules that favour, penalize or forbid the next tokens of a sequence. */
#ifndef RN_SEARCH_SCORES_H
#define RN_SEARCH_SCORES_H

#include "ops/search/search.h"

/* Applies those that the node has to one row of `scores`. What is forbidden gets -FLT_MAX. */
void rn_adjust_scores(const rn_search *search, size_t row);

#endif
