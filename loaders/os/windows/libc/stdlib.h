/* Adds to <stdlib.h> what other C libraries have in it. */
#ifndef RN_LOADERS_OS_WINDOWS_LIBC_STDLIB_H
#define RN_LOADERS_OS_WINDOWS_LIBC_STDLIB_H

#include_next <stdlib.h>

#include <errno.h>

static inline void *reallocarray(void *items, size_t count, size_t size)
{
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total)) {
        errno = ENOMEM;
        return NULL;
    }
    return realloc(items, total);
}

/* The generator that POSIX specifies. Its 48 bits of state lie with the lowest first. */
static inline unsigned long long rand48_advance(unsigned short state[3])
{
    unsigned long long value = (unsigned long long)state[2] << 32 | (unsigned)state[1] << 16;
    value = (value | state[0]) * 0x5DEECE66D + 0xB;

    for (int i = 0; i < 3; i++) {
        state[i] = (unsigned short)(value >> 16 * i);
    }
    return value & 0xFFFFFFFFFFFF;
}

static inline long nrand48(unsigned short state[3])
{
    return (long)(rand48_advance(state) >> 17);
}

static inline double erand48(unsigned short state[3])
{
    return (double)rand48_advance(state) * 0x1p-48;
}

#endif
