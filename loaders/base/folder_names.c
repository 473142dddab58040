/* Gathers and sorts the names in a folder. */
#include "loaders/base/folder_names.h"

#include "loaders/os/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool add_name(void *context, const char *name)
{
    folder_names *list = context;
    if (name[0] == '.') {
        return true;
    }

    /* The array is full when its count is a power of two. */
    if ((list->count & (list->count - 1)) == 0) {
        char **grown = reallocarray(list->names, 2 * list->count + 1, sizeof *grown);
        if (grown == NULL) {
            return false;
        }
        list->names = grown;
    }

    list->names[list->count] = strdup(name);
    return list->names[list->count++] != NULL;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool rn_folder_names_read(const char *path, folder_names *list)
{
    *list = (folder_names){0};
    if (!rn_folder_visit(path, add_name, list)) {
        int cause = errno;
        rn_folder_names_free(list);
        errno = cause;
        return false;
    }

    if (list->count > 0) {
        qsort(list->names, list->count, sizeof *list->names, by_name);
    }
    return true;
}

void rn_folder_names_free(folder_names *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->names[i]);
    }
    free(list->names);
    *list = (folder_names){0};
}
