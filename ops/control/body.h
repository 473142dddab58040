/* What the operators with bodies share. */
#ifndef RN_CONTROL_BODY_H
#define RN_CONTROL_BODY_H

#include "runtime/graph/op.h"

/* Makes an output a copy of `source`, which may already lie there. */
RN_MUST_CHECK rn_status rn_run_copy_to_output(const rn_run *ctx, int index,
                                              const rn_tensor *source);

/* Sets an output to `length` results of a body, stacked along a new axis. */
RN_MUST_CHECK rn_status rn_infer_stacked(rn_infer *ctx, int index, const rn_fact *result,
                                         int64_t axis, rn_dim length);

/*
 * Fails unless a body gave a plain tensor for an output, of the dtype and shape that it had before.
 */
RN_MUST_CHECK rn_status rn_check_same_form(int index, const rn_tensor *before,
                                           const rn_tensor *now);

#endif
