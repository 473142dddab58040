/* Copies a list of names, or cuts a file into them. */
#include "pipeline/result/class_names.h"

#include "loaders/base/try.h"
#include "loaders/base/whole_file.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define LINE_ENDS "\r\n"

enum {
    MAX_FILE_MIB = 16
};

/* Ends the line at `*rest` with a NUL, returns it without blanks around it, and moves on. */
static const char *cut_line(char **rest)
{
    char *line = *rest + strspn(*rest, BLANKS);
    char *end = line + strcspn(line, LINE_ENDS);
    *rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');

    while (end > line && strchr(BLANKS, end[-1])) {
        end--;
    }
    *end = '\0';
    return line;
}

static size_t most_lines(const char *text)
{
    size_t count = 1;
    for (; (text = strpbrk(text, LINE_ENDS)); text++) {
        count++;
    }
    return count;
}

static rn_status read_file(const char *path, class_names *names)
{
    STATUS_TRY(rn_read_text_file(path, MAX_FILE_MIB, &names->text));
    names->path = strdup(path);
    names->items = calloc(most_lines(names->text), sizeof *names->items);
    if (!names->path || !names->items) {
        return STATUS_FAIL_MEMORY();
    }

    for (char *rest = names->text; *rest;) {
        const char *line = cut_line(&rest);
        if (*line) {
            names->first_named = names->named_end == 0 ? names->count : names->first_named;
            names->named_end = names->count + 1;
        }
        names->items[names->count++] = line;
    }
    return names->named_end > 0 ? RN_OK : STATUS_REFUSE("%s holds no labels", path);
}

static rn_status copy_list(const char *const *list, size_t count, class_names *names)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if (!list || !list[i]) {
            return STATUS_REFUSE("name %zu of a labels section is NULL", i);
        }
        size += strlen(list[i]) + 1;
    }

    names->text = malloc(size);
    names->items = calloc(count, sizeof *names->items);
    if (!names->text || !names->items) {
        return STATUS_FAIL_MEMORY();
    }

    char *next = names->text;
    for (size_t i = 0; i < count; i++) {
        names->items[i] = next;
        next = stpcpy(next, list[i]) + 1;
    }
    names->count = count;
    names->named_end = count;
    return RN_OK;
}

rn_status rn_class_names_read(const rn_labels_section *section, class_names *names)
{
    if (section->name_count == 0) {
        return section->file ? read_file(section->file, names) : RN_OK;
    }
    if (section->file) {
        return STATUS_REFUSE("a labels section cannot have both a file and names");
    }
    return copy_list(section->names, section->name_count, names);
}

void rn_class_names_release(class_names *names)
{
    free(names->path);
    free(names->text);
    free(names->items);
}

const char **rn_class_names_for(const class_names *names, size_t classes)
{
    if (classes >= names->named_end && classes <= names->count) {
        return names->items;
    }
    return classes == names->named_end - names->first_named ? names->items + names->first_named
                                                            : NULL;
}
