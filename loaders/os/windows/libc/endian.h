/* The byte orders of other C libraries' <endian.h>. Windows is always little-endian. */
#ifndef RN_LOADERS_OS_WINDOWS_LIBC_ENDIAN_H
#define RN_LOADERS_OS_WINDOWS_LIBC_ENDIAN_H

#include <stdint.h>

#define le32toh(value) ((uint32_t)(value))
#define le64toh(value) ((uint64_t)(value))
#define be32toh(value) __builtin_bswap32(value)
#define be64toh(value) __builtin_bswap64(value)

#endif
