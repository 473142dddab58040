/* What the operators with bodies share. */
#ifndef RN_CONTROL_BODY_H
#define RN_CONTROL_BODY_H

#include "runtime/graph/op.h"

/* Makes room for `size` bytes after the first `used`, which are kept. It at least doubles. */
RN_MUST_CHECK rn_status rn_run_grow(const rn_run *ctx, rn_buffer *buffer, size_t used, size_t size);

/* Sets an output to `length` results of a body, stacked along a new axis. */
RN_MUST_CHECK rn_status rn_infer_stacked(rn_infer *ctx, int index, const rn_fact *result,
                                         int64_t axis, rn_dim length);

/*
 * Fails unless a body gave a plain tensor for an output, of the dtype and shape that it had before.
 */
RN_MUST_CHECK rn_status rn_check_same_form(int index, const rn_tensor *before,
                                           const rn_tensor *now);

#endif
