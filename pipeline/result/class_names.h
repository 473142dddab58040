/* The names of classes, from a list or from the lines of a file. */
#ifndef RN_RESULT_CLASS_NAMES_H
#define RN_RESULT_CLASS_NAMES_H

#include "runnel/card_sections.h"
#include "runnel/status.h"

typedef struct {
    char *path; /* NULL for a list */
    char *text;
    const char **items; /* they point into the text */
    size_t count;       /* 0 when classes go by their numbers */

    /* The items between the empty lines at a file's ends. */
    size_t first_named;
    size_t named_end;
} class_names;

/* Fills `names`, which is zeros. Release them whether or not this succeeds. */
rn_status rn_class_names_read(const rn_labels_section *section, class_names *names);
void rn_class_names_release(class_names *names);

/*
 * The names from class 0 on, or NULL if there is not one for each class. Empty lines at a file's
 * ends are names as far as the classes need them, and those at its start are taken first.
 */
const char **rn_class_names_for(const class_names *names, size_t classes);

#endif
