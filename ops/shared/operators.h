/* The ids and domains of the operators. An id names one without linking it into the program. */
#ifndef RN_SHARED_OPERATORS_H
#define RN_SHARED_OPERATORS_H

#include "runtime/graph/op.h"

/* The domain of operators that no file can name. */
#define RN_PRIVATE_DOMAIN "runnel"

#define RN_ML_DOMAIN "ai.onnx.ml"
#define RN_TRAINING_DOMAIN "ai.onnx.preview.training"
#define RN_MICROSOFT_DOMAIN "com.microsoft"

enum {
    RN_BEFORE_FIRST_ID = RN_NO_ID,
#define RN_OPERATOR(id, domain, name) RN_ID(id),
#include "ops/shared/operators.def"
#undef RN_OPERATOR
    RN_ID_COUNT
};

/* `ids` ends in RN_NO_ID. */
static inline bool rn_op_is_among(const rn_op *op, const rn_op_id *ids)
{
    while (*ids != RN_NO_ID && *ids != op->id) {
        ids++;
    }
    return *ids != RN_NO_ID;
}

#endif
