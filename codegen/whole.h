/* The two programs for a model that runs on whole tensors. whole.c chooses between them. */
#ifndef RN_CODEGEN_WHOLE_H
#define RN_CODEGEN_WHOLE_H

#include "codegen/choices.h"
#include "codegen/program.h"

/* Both get an executor of the main graph that is planned for the largest sizes. */
RN_MUST_CHECK rn_status rn_program_make_fixed(rn_executor *executor, rn_arena *arena,
                                              rn_program *program);
RN_MUST_CHECK rn_status rn_program_make_sized(rn_executor *executor, rn_choosing *choosing,
                                              rn_arena *arena, rn_program *program);

#endif
