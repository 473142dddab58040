/* The names in a folder. */
#ifndef RN_BASE_FOLDER_NAMES_H
#define RN_BASE_FOLDER_NAMES_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char **names;
    size_t count;
} folder_names;

/*
 * Gives them in the order of strcmp, without those that start with a dot: macOS leaves a hidden
 * "._model.onnx" beside each file that it copies to another kind of disk. A failure sets errno, and
 * leaves the list empty.
 */
bool rn_folder_names_read(const char *path, folder_names *list);
void rn_folder_names_free(folder_names *list);

#endif
