/* Writing a selection of the engine as one translation unit, in which everything is static. */
#ifndef RN_SOURCE_PRINT_H
#define RN_SOURCE_PRINT_H

#include "codegen/source/selection.h"
#include "runtime/base/text.h"

/*
 * Appends the selected pieces of some of the engine's texts. A private name gets a number where it
 * would clash with another, or with one that starts with `prefix` and an underscore.
 */
void rn_text_append_selection(rn_text *text, const rn_selection *selection, const char *prefix,
                              int first_text, int end_text);

#endif
