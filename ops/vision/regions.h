/* What the operators that pool regions of interest share. Input 1 has a row for each region. */
#ifndef RN_VISION_REGIONS_H
#define RN_VISION_REGIONS_H

#include "runtime/graph/op.h"

/* Sets output 0 to [regions, channels, bins[0], bins[1]], for rows of `columns` numbers. */
RN_MUST_CHECK rn_status rn_regions_infer(rn_infer *ctx, int columns, const rn_dim bins[2]);

/* Fails unless each region names an image of input 0, at every `stride` elements of `indices`. */
RN_MUST_CHECK rn_status rn_regions_check_images(const rn_run *ctx, const rn_tensor *indices,
                                                size_t stride);

#endif
