/* Telling AddressSanitizer which bytes are out of bounds. In other builds this does nothing. */
#ifndef RN_BASE_POISON_H
#define RN_BASE_POISON_H

#include <stdbool.h>

/* GCC says so in the first way, and Clang in the second. */
#if defined(__SANITIZE_ADDRESS__)
#define RN_CAN_POISON 1
#elif defined(__has_feature)
#define RN_CAN_POISON __has_feature(address_sanitizer)
#else
#define RN_CAN_POISON 0
#endif

#if RN_CAN_POISON
#include <sanitizer/asan_interface.h>
#define RN_POISON(bytes, size) __asan_poison_memory_region(bytes, size)
#define RN_UNPOISON(bytes, size) __asan_unpoison_memory_region(bytes, size)
#else
#define RN_POISON(bytes, size) ((void)(bytes), (void)(size))
#define RN_UNPOISON(bytes, size) ((void)(bytes), (void)(size))
#endif

#endif
