/* Loading shared libraries, which then stay for the life of the process. */
#ifndef RN_OS_LIBRARY_H
#define RN_OS_LIBRARY_H

#include <stdbool.h>

/* On Linux, "z" and 1 stand for libz.so.1. NULL on failure. */
void *rn_library_open(const char *name, int major_version);

/* Sets the function pointer at `function`, or returns false. */
bool rn_library_find(void *library, const char *name, void *function);

/* Why the calling thread's latest call above failed, or NULL. Ask at once, and only once. */
const char *rn_library_error(void);

/* Brings into memory the code and constants of the engine, and of the C library that it calls. */
void rn_library_touch_code(void);

#endif
