/* Finding a mask for a result that gathers several outputs. */
#ifndef RN_VISION_MASK_H
#define RN_VISION_MASK_H

#include "runnel/vision.h"

rn_status rn_mask_find_into(const rn_mask_section *section, const rn_vision_output *output,
                            rn_result *result);

#endif
