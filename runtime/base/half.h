/*
 * Converting between float16 and float32 by the processor's own instructions. Both functions do as
 * many leading elements as they can, which may be none, and return that count. Nothing need be
 * aligned.
 */
#ifndef RN_BASE_HALF_H
#define RN_BASE_HALF_H

#include <stddef.h>

size_t rn_half_widen(void *floats, const void *halves, size_t count);

/* Rounds to nearest even, and overflows to infinity. */
size_t rn_half_narrow(void *halves, const void *floats, size_t count);

#endif
