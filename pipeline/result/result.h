/* Building a result. */
#ifndef RN_RESULT_RESULT_H
#define RN_RESULT_RESULT_H

#include "runnel/vision.h"

rn_status rn_result_create(rn_result **result);

/* Passes on the status of the work that built `result`, which a failure frees and sets to NULL. */
rn_status rn_result_finish(rn_status status, rn_result **result);

/* Replaces a name, unless it is NULL, with a copy for a result to own. */
rn_status rn_result_copy_name(const char **name);

/* These two copy the name too. */
rn_status rn_result_add_label(rn_result *result, rn_scored_label label);
rn_status rn_result_add_box(rn_result *result, rn_box box);

/* Takes over the mask's classes, its shares and their names, even when this fails. */
rn_status rn_result_add_mask(rn_result *result, rn_mask mask);
void rn_mask_release(const rn_mask *mask);

/* NULL, as a segmenter gives it, adds nothing. */
rn_status rn_result_add_segment(rn_result *result, const rn_time_segment *segment);

#endif
