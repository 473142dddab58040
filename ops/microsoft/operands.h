/* The operands that ONNX Runtime's operators have in common. */
#ifndef RN_MICROSOFT_OPERANDS_H
#define RN_MICROSOFT_OPERANDS_H

#include "ops/shared/expand.h"

/* Entries for RN_OP_INPUTS. The reals of a node have one type. */
/* clang-format off */
#define RN_REAL {RN_SINGLE_FLOATS, RN_SAME_DTYPE}
#define RN_OPTIONAL_REAL {RN_SINGLE_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}
#define RN_OPTIONAL_INT32 {RN_SET(RN_I32), RN_OPTIONAL}
/* clang-format on */

/* The operands of a product of 8-bit integers. The zero points and the bias may be NULL. */
typedef struct {
    rn_value *values[2];
    rn_value *scales[2];
    rn_value *zero_points[2];
    rn_value *bias;
} rn_scaled_product;

/* Its result, in the dtype of the scales. */
rn_value *rn_emit_scaled_product(rn_rewrite *rewrite, const rn_scaled_product *product);

#endif
