/* Declares every operator's definition. */
#ifndef RN_SHARED_OPERATORS_H
#define RN_SHARED_OPERATORS_H

#include "runtime/graph/op.h"

/* The domain of operators that no file can name. */
#define RN_PRIVATE_DOMAIN "runnel"

#define RN_ML_DOMAIN "ai.onnx.ml"
#define RN_TRAINING_DOMAIN "ai.onnx.preview.training"
#define RN_MICROSOFT_DOMAIN "com.microsoft"

#define RN_OPERATOR(name) extern const rn_op rn_op_##name;
#include "ops/shared/operators.def"
#undef RN_OPERATOR

/* Every operator; ends in NULL. */
extern const rn_op *const rn_operators[];

/* A domain as a caller or a file spells it, with the default one as "". NULL is the default. */
const char *rn_domain_name(const char *domain);

/* The newest opset of a domain that the operators follow, or 0 for a domain that they do not. */
int rn_latest_opset(const char *domain);

/* The operator that a file means, or NULL. The default domain is "". */
const rn_op *rn_operator_find(const char *domain, const char *name);

#endif
