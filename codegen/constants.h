/* Writing a frozen form as constants of C, which the target's compiler then lays out. */
#ifndef RN_CODEGEN_CONSTANTS_H
#define RN_CODEGEN_CONSTANTS_H

#include "compiler/freeze/freeze.h"
#include "runtime/base/text.h"
#include "runtime/graph/registry.h"

typedef struct {
    const rn_frozen *frozen;
    const rn_frozen_object *const *objects; /* in their order */
    const char *name;                       /* the bytes are in the array NAME_weights */
    const char *table;                      /* of kernels */
} rn_constants;

/* The described objects. The root is `frozen_0`. */
void rn_text_append_constants(rn_text *text, const rn_constants *constants);

/* What the engine's source calls one of its operators, or the operator of a sink. */
const char *rn_operator_symbol(const struct rn_op *op);

/* The lines of a string literal. */
void rn_text_append_bytes(rn_text *text, const unsigned char *bytes, size_t size);

#endif
