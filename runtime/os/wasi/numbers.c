/* Every locale of WASI's C library writes a decimal point. */
#include "runtime/os/numbers.h"

#include <stdio.h>
#include <stdlib.h>

int rn_c_vsnprintf(char *buffer, size_t capacity, const char *format, va_list arguments)
{
    return vsnprintf(buffer, capacity, format, arguments);
}

double rn_c_strtod(const char *text, char **end)
{
    return strtod(text, end);
}
