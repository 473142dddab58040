/* Adds to <string.h> what other C libraries have in it. This folder is searched before MinGW's. */
#ifndef RN_LOADERS_OS_WINDOWS_LIBC_STRING_H
#define RN_LOADERS_OS_WINDOWS_LIBC_STRING_H

#include_next <string.h>

#include "runtime/os/bytes.h"

#include <malloc.h>

static inline void *memmem(const void *bytes, size_t size, const void *part, size_t part_size)
{
    return (void *)rn_bytes_find(bytes, size, part, part_size);
}

/* The barrier keeps the compiler from dropping writes that nothing reads. */
static inline void explicit_bzero(void *bytes, size_t size)
{
    memset(bytes, 0, size);
    __asm__ volatile("" : : "r"(bytes) : "memory");
}

static inline char *stpcpy(char *target, const char *text)
{
    size_t length = strlen(text);
    return (char *)memcpy(target, text, length + 1) + length;
}

static inline char *strcasestr(const char *text, const char *part)
{
    for (size_t length = strlen(part); _strnicmp(text, part, length) != 0; text++) {
        if (*text == '\0') {
            return NULL;
        }
    }
    return (char *)text;
}

static inline char *strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    char *copy = calloc(length + 1, 1);
    return copy != NULL ? memcpy(copy, text, length) : NULL;
}

static inline char *strsep(char **rest, const char *separators)
{
    char *field = *rest;
    *rest = field != NULL ? strpbrk(field, separators) : NULL;
    if (*rest != NULL) {
        *(*rest)++ = '\0';
    }
    return field;
}

#endif
