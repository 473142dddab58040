/* Finding boxes for a result that gathers several outputs. */
#ifndef RN_VISION_BOXES_H
#define RN_VISION_BOXES_H

#include "runnel/vision.h"

rn_status rn_boxes_find_into(const rn_boxes_section *section, const rn_vision_output *output,
                             rn_result *result);

#endif
