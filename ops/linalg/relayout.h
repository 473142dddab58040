/* An operand that the kernels need the other way round, and that passes through the scratch. */
#ifndef RN_LINALG_RELAYOUT_H
#define RN_LINALG_RELAYOUT_H

#include "ops/movement/copy.h"

/* All zeros is a tensor that is used where it lies. */
typedef struct {
    rn_copies *copies;
    size_t offset; /* in the scratch */
} rn_relayout;

/* Plans to transpose each of the [rows, columns] matrices that make up `tensor`. */
RN_MUST_CHECK rn_status rn_relayout_plan(rn_plan *ctx, const rn_tensor *tensor, size_t rows,
                                         size_t columns, rn_relayout *relayout);

/* An input's elements, transposed. `tensor` may be NULL here and below, and then gives NULL. */
const void *rn_relayout_input(const rn_run *ctx, rn_relayout relayout, const rn_tensor *tensor);

/* Where to write an output, and the call that then transposes it into place. */
void *rn_relayout_output(const rn_run *ctx, rn_relayout relayout, const rn_tensor *tensor);
void rn_relayout_finish(const rn_run *ctx, rn_relayout relayout, const rn_tensor *tensor);

#endif
