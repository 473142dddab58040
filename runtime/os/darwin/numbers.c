/* The C library's calls that take a locale, for which NULL stands for "C". */
#include "runtime/os/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <xlocale.h>

int rn_c_vsnprintf(char *buffer, size_t capacity, const char *format, va_list arguments)
{
    return vsnprintf_l(buffer, capacity, NULL, format, arguments);
}

double rn_c_strtod(const char *text, char **end)
{
    return strtod_l(text, end, NULL);
}
