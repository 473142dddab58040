/* A model's own names, which may hold any bytes, made fit for C. */
#ifndef RN_CODEGEN_NAMES_H
#define RN_CODEGEN_NAMES_H

#include "codegen/codegen.h"
#include "runtime/base/text.h"

/* Letters, digits and single underscores, in both cases. It may start with a digit. */
typedef struct {
    char lower[RN_LONGEST_NAME + 1];
    char upper[RN_LONGEST_NAME + 1];
} rn_c_name;

/* Fills `names[index]` from any text, so that it differs from those before it. */
void rn_c_name_add(rn_c_name *names, size_t index, const char *text);

void rn_copy_in_upper_case(char *target, const char *name);

/* Fails unless a name can start the public names of a compiled model, as it stands. */
RN_MUST_CHECK rn_status rn_check_model_name(const char *name);

/* Appends a string literal, which may also stand in a comment. */
void rn_text_append_c_string(rn_text *text, const char *string);

#endif
