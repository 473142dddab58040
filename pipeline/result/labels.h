/* Naming classes, and ranking scores into a result that gathers several outputs or frames. */
#ifndef RN_RESULT_LABELS_H
#define RN_RESULT_LABELS_H

#include "runnel/result.h"

/* As rn_labels_rank. Each label gets the output and the time of `origin`. */
rn_status rn_labels_rank_into(const rn_labels *labels, const rn_tensor *scores, size_t top_k,
                              rn_scored_label origin, rn_result *result);

/* In the rest, NULL labels are as those that have no names. */

/* Whether there are names, and one for each of so many classes. */
bool rn_labels_suit(const rn_labels *labels, size_t classes);

/* Fails if there are names that do not suit. The message quotes the shape of `scores`. */
rn_status rn_labels_check_classes(const rn_labels *labels, const rn_tensor *scores, size_t classes);

/* `classes` has been checked, or is 0 when the model gives only numbers of classes. */
rn_status rn_labels_name(const rn_labels *labels, size_t classes, size_t index, const char **name);

#endif
