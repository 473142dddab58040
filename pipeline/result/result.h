/* Building a result. */
#ifndef RN_RESULT_RESULT_H
#define RN_RESULT_RESULT_H

#include "runnel/result.h"

rn_status rn_result_create(rn_result **result);

/* Passes on the status of the work that built `result`, which a failure frees and sets to NULL. */
rn_status rn_result_finish(rn_status status, rn_result **result);

/* Copies the label's name too. */
rn_status rn_result_add_label(rn_result *result, rn_scored_label label);

/* NULL, as a segmenter gives it, adds nothing. */
rn_status rn_result_add_segment(rn_result *result, const rn_time_segment *segment);

#endif
