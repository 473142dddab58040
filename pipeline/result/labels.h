/* Ranking scores into a result that gathers several outputs or frames. */
#ifndef RN_RESULT_LABELS_H
#define RN_RESULT_LABELS_H

#include "runnel/result.h"

/* As rn_labels_rank. Each label gets the output and the time of `origin`. */
rn_status rn_labels_rank_into(const rn_labels *labels, const rn_tensor *scores, size_t top_k,
                              rn_scored_label origin, rn_result *result);

#endif
