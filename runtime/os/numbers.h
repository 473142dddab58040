/* Numbers as text and back, with a decimal point whatever locale the host has set. */
#ifndef RN_OS_NUMBERS_H
#define RN_OS_NUMBERS_H

#include <stdarg.h>
#include <stddef.h>

/* As vsnprintf and strtod behave in the "C" locale. */
int rn_c_vsnprintf(char *buffer, size_t capacity, const char *format, va_list arguments);
double rn_c_strtod(const char *text, char **end);

#endif
