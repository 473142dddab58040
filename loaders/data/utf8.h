/* Reading UTF-8 a character at a time. */
#ifndef LOADERS_DATA_UTF8_H
#define LOADERS_DATA_UTF8_H

#include <stddef.h>
#include <utf8proc.h>

/* Returns how many of the bytes the first character takes, or 0 if they do not begin with UTF-8. */
static inline size_t utf8_decode(const char *bytes, const char *end, int32_t *character)
{
    ptrdiff_t length = utf8proc_iterate((const uint8_t *)bytes, end - bytes, character);
    return length > 0 ? (size_t)length : 0;
}

#endif
