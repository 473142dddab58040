/* What users see of a compiled model: the fields that its templates are filled with. */
#ifndef RN_CODEGEN_INTERFACE_H
#define RN_CODEGEN_INTERFACE_H

#include "codegen/program.h"
#include "codegen/targets.h"
#include "codegen/texts.h"

/* The fields lie in `arena`. */
RN_MUST_CHECK rn_status rn_interface_fields(const rn_codegen_request *request,
                                            const rn_target *target, const rn_program *program,
                                            rn_arena *arena, const rn_named_text **fields);

#endif
