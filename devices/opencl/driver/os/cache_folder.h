/* Where a user's built programs are kept, and writing a file there. */
#ifndef OCL_DRIVER_OS_CACHE_FOLDER_H
#define OCL_DRIVER_OS_CACHE_FOLDER_H

#include "runtime/os/path.h"

#include <stddef.h>

/*
 * Makes the folder if need be. False if the user wants none, or if someone else could write there:
 * a driver runs what it is given.
 */
bool ocl_find_cache_folder(char folder[RN_PATH_CAPACITY]);

/* Others see the old file or the whole new one. A failure leaves the old. */
void ocl_replace_file(const char *path, const void *bytes, size_t size);

#endif
