/* Changing a freshly built graph into the variant that was asked for. */
#ifndef RN_MODEL_VARIANT_H
#define RN_MODEL_VARIANT_H

#include "runtime/exec/model.h"

/* Copies the key, describes the inputs, and lays out inputs and outputs as the variant says. */
RN_MUST_CHECK rn_status rn_variant_apply(const rn_variant *variant, rn_program *program,
                                         const rn_machine *machine);

#endif
