/* What tells one file from another, under whatever names. */
#ifndef LOADERS_DATA_OS_IDENTITY_H
#define LOADERS_DATA_OS_IDENTITY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    uint64_t device;
    uint64_t number;
    bool is_regular;
} file_identity;

/* False sets errno. On Windows, a pipe or a device has no identity. */
bool identify_path(const char *path, file_identity *identity);
bool identify_stream(FILE *stream, file_identity *identity);

/* As strcmp. */
static inline int identity_compare(const file_identity *left, const file_identity *right)
{
    if (left->device != right->device) {
        return left->device < right->device ? -1 : 1;
    }
    return (left->number > right->number) - (left->number < right->number);
}

#endif
