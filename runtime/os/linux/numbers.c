/* Puts the calling thread in the "C" locale for the length of a call. */
#include "runtime/os/numbers.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

/* glibc and musl keep this locale in static memory, so getting it cannot fail. */
static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t hosts)
{
    freelocale(uselocale(hosts));
}

int rn_c_vsnprintf(char *buffer, size_t capacity, const char *format, va_list arguments)
{
    locale_t hosts = enter_c_locale();
    int length = vsnprintf(buffer, capacity, format, arguments);
    leave_c_locale(hosts);
    return length;
}

double rn_c_strtod(const char *text, char **end)
{
    locale_t hosts = enter_c_locale();
    double number = strtod(text, end);
    leave_c_locale(hosts);
    return number;
}
