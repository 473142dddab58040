/* Adding names to a folder and taking them out. False sets errno. */
#ifndef LOADERS_DATA_OS_ENTRIES_H
#define LOADERS_DATA_OS_ENTRIES_H

#include <stdbool.h>

/* Its parent must exist. */
bool entry_make_folder(const char *path);

bool entry_remove_file(const char *path);

#endif
