/* The texts that the build embeds, and filling in those that are templates. */
#ifndef RN_CODEGEN_TEXTS_H
#define RN_CODEGEN_TEXTS_H

#include "runtime/base/arena.h"
#include "runtime/base/text.h"

typedef struct {
    const char *name;
    const char *text;
} rn_named_text;

/* The engine and each table of kernels, preprocessed, and the files of codegen/templates/. */
extern const rn_named_text rn_embedded_texts[];

/* It must be there. A list ends with a NULL name. */
const char *rn_text_named(const rn_named_text *list, const char *name);

/* Appends an embedded template, with each @name@ replaced by the text of that name. */
void rn_text_append_template(rn_text *text, const char *template_name, const rn_named_text *fields);

typedef void rn_write_fn(rn_text *text, const void *context);

/* All that `write` appends, which must be the same each time. NULL when out of memory. */
const char *rn_text_render(rn_arena *arena, rn_write_fn *write, const void *context);

#endif
