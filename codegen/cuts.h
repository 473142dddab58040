/*
 * The parts of the engine that a program never reaches, though its source names them.
 *
 * Only a few operators are *studied*: cuts.c knows which of their nodes need which part. Whatever
 * the source of any other operator names is kept, so a new operator needs no entry here.
 */
#ifndef RN_CODEGEN_CUTS_H
#define RN_CODEGEN_CUTS_H

#include "codegen/program.h"
#include "codegen/source/selection.h"
#include "compiler/freeze/freeze.h"

/* What no program reaches. The next call cuts this too. */
RN_MUST_CHECK rn_status rn_cut_what_is_never_reached(rn_selection *selection);

/* Selects the operators that are not studied, and then sets the cuts for all that is to follow. */
RN_MUST_CHECK rn_status rn_select_with_cuts(rn_selection *selection, const rn_program *program,
                                            const rn_frozen *frozen);

#endif
