/* The date and the time of day, as text. */
#ifndef RN_LOADERS_OS_DATE_H
#define RN_LOADERS_OS_DATE_H

#include <stddef.h>

/* The letters that may follow "%" or "%-" in a format. They mean what they do in glibc. */
#define RN_DATE_CODES "%aAbBcCdDeFgGhHIjklmMnpPrRsStTuUVwWxXyY"

/* As strftime writes the present moment, in the local time zone and the "C" locale. */
size_t rn_format_now(char *text, size_t capacity, const char *format);

#endif
