/* The C library's dates. */
#include "loaders/os/date.h"

#include <locale.h>
#include <time.h>

size_t rn_format_now(char *text, size_t capacity, const char *format)
{
    time_t now = time(NULL);
    struct tm parts;
    localtime_r(&now, &parts);

    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    size_t length = strftime_l(text, capacity, format, &parts, plain);
    freelocale(plain);
    return length;
}
