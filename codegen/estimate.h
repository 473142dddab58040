/* Guessing how large a compiled model's code will be, without a compiler. */
#ifndef RN_CODEGEN_ESTIMATE_H
#define RN_CODEGEN_ESTIMATE_H

#include "codegen/source/selection.h"
#include "codegen/targets.h"
#include "compiler/freeze/freeze.h"

/* In bytes, with the constants that are not weights. */
size_t rn_estimate_code(const rn_selection *selection, const rn_frozen *frozen,
                        const rn_target *target);

#endif
