/* Finding segments for a result that gathers several outputs. */
#ifndef RN_RESULT_SEGMENTS_H
#define RN_RESULT_SEGMENTS_H

#include "runnel/result.h"

/* As rn_segments_find, for one of a model's outputs. */
rn_status rn_segments_find_into(const rn_segments_section *section, const rn_tensor *values,
                                double seconds, size_t output, rn_result *result);

/* Pushes each element of `values`, and adds the segments that become final. */
rn_status rn_segmenter_push_into(rn_segmenter *segmenter, const rn_tensor *values,
                                 rn_result *result);

#endif
