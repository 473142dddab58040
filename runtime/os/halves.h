/* Converting arrays between float16 and float32. */
#ifndef RN_OS_HALVES_H
#define RN_OS_HALVES_H

#include <stddef.h>

/*
 * These two use the processor's own instructions. They do as many leading elements as they can,
 * which may be none, and return that count. Nothing need be aligned.
 */
size_t rn_half_widen(void *floats, const void *halves, size_t count);

/* Rounds to nearest even, and overflows to infinity. */
size_t rn_half_narrow(void *halves, const void *floats, size_t count);

#endif
