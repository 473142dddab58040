/* The functions of a library that is loaded on first use. */
#ifndef LOADERS_DATA_OS_LATE_LIBRARY_H
#define LOADERS_DATA_OS_LATE_LIBRARY_H

#include "runtime/os/library.h"

/* For a struct that has a pointer under each function's name. */
#define LATE_DECLARE(name) __typeof__(name) *(name);

/* As rn_library_open, but binds functions only when they are called, where the system can. */
void *late_open(const char *name, int major_version);

#endif
