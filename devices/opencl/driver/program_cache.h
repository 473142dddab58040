/*
 * Built programs on disk, each under its source. That only saves time, so no failure is reported:
 * an entry that is damaged counts as missing, and one that cannot be written is done without.
 */
#ifndef OCL_DRIVER_PROGRAM_CACHE_H
#define OCL_DRIVER_PROGRAM_CACHE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    unsigned char *bytes;
    size_t size;
} ocl_binary;

bool ocl_cache_is_on(void);

/* The caller frees the bytes. */
bool ocl_cache_read(const char *source, ocl_binary *binary);

void ocl_cache_write(const char *source, ocl_binary binary);

#endif
