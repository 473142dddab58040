/* Templates, and texts of any length. */
#include "codegen/texts.h"

#include <string.h>

static const char *find(const rn_named_text *list, const char *name, size_t length)
{
    while (strncmp(list->name, name, length) != 0 || list->name[length] != '\0') {
        list++;
    }
    return list->text;
}

const char *rn_text_named(const rn_named_text *list, const char *name)
{
    return find(list, name, strlen(name));
}

void rn_text_append_template(rn_text *text, const char *template_name, const rn_named_text *fields)
{
    const char *next = rn_text_named(rn_embedded_texts, template_name);

    for (const char *field = NULL; (field = strchr(next, '@')) != NULL;) {
        size_t length = strcspn(field + 1, "@");
        rn_text_append(text, "%.*s%s", (int)(field - next), next, find(fields, field + 1, length));
        next = field + length + 2;
    }
    rn_text_append(text, "%s", next);
}

const char *rn_text_render(rn_arena *arena, rn_write_fn *write, const void *context)
{
    rn_text text = rn_text_over(NULL, 0);
    write(&text, context);

    char *buffer = rn_arena_allocate_bulk(arena, text.length + 1);
    if (buffer != NULL) {
        text = rn_text_over(buffer, text.length + 1);
        write(&text, context);
    }
    return buffer;
}
