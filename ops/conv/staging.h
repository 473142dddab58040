/* Lets a node that the layout rule has not seen run on the channels-last kernels all the same. */
#ifndef RN_CONV_STAGING_H
#define RN_CONV_STAGING_H

#include "ops/conv/window.h"

/* Where one tensor's channels-last copy lies in the scratch, if it needs one. */
typedef struct {
    bool is_copied;
    size_t offset;
} rn_stage;

/* `tensor` may be NULL here and below, for an output that is not wanted. */
rn_stage rn_stage_plan(rn_plan *ctx, const rn_tensor *tensor);

/* An input's elements, channels last. */
const void *rn_stage_input(const rn_run *ctx, rn_stage stage, const rn_tensor *tensor);

/* Where to write an output, channels last; and the call that must follow the writing. */
void *rn_stage_output(const rn_run *ctx, rn_stage stage, const rn_tensor *tensor);
void rn_stage_finish(const rn_run *ctx, rn_stage stage, const rn_tensor *tensor);

#endif
