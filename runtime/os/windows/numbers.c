/*
 * Puts the calling thread in the "C" locale for the length of a call. MinGW-w64's own conversions
 * are used, which print as other systems do, but they have no forms that take a locale.
 */
#include "runtime/os/numbers.h"

#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The runtime's limit for a language, a country and a code page. */
enum {
    NAME_CAPACITY = 131
};

typedef struct {
    bool is_changed;
    int scope;
    wchar_t name[NAME_CAPACITY];
} hosts_locale;

/* Changing the locale allocates, and most hosts never leave the one that is wanted. */
static void enter_c_locale(hosts_locale *hosts)
{
    hosts->is_changed = strcmp(localeconv()->decimal_point, ".") != 0;
    if (hosts->is_changed) {
        hosts->scope = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
        wcsncpy_s(hosts->name, NAME_CAPACITY, _wsetlocale(LC_NUMERIC, NULL), _TRUNCATE);
        _wsetlocale(LC_NUMERIC, L"C");
    }
}

static void leave_c_locale(const hosts_locale *hosts)
{
    if (hosts->is_changed) {
        _wsetlocale(LC_NUMERIC, hosts->name);
        _configthreadlocale(hosts->scope);
    }
}

int rn_c_vsnprintf(char *buffer, size_t capacity, const char *format, va_list arguments)
{
    hosts_locale hosts;
    enter_c_locale(&hosts);
    int length = vsnprintf(buffer, capacity, format, arguments);
    leave_c_locale(&hosts);
    return length;
}

double rn_c_strtod(const char *text, char **end)
{
    hosts_locale hosts;
    enter_c_locale(&hosts);
    double number = strtod(text, end);
    leave_c_locale(&hosts);
    return number;
}
