/*
 * Dates, one code at a time. The C runtime's strftime ends the process at a code that it lacks, and
 * has forms of its own for some that it has.
 */
#include "loaders/os/date.h"

#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    FIELD_CAPACITY = 64
};

/* The runtime's format for a code, or NULL where the code itself will do. */
static const char *format_for(char code)
{
    switch (code) {
    case 'c':
        return "%a %b %e %H:%M:%S %Y";
    case 'k':
        return "%H";
    case 'l':
        return "%I";
    case 'r':
        return "%I:%M:%S %p";
    case 'x':
        return "%m/%d/%y";
    case 'X':
        return "%H:%M:%S";
    default:
        return NULL;
    }
}

static void write_field(char code, time_t now, char field[FIELD_CAPACITY])
{
    struct tm parts;
    localtime_s(&parts, &now);

    if (code == 's') {
        snprintf(field, FIELD_CAPACITY, "%lld", (long long)now);
    } else if (code == 'P') {
        snprintf(field, FIELD_CAPACITY, "%s", parts.tm_hour < 12 ? "am" : "pm");
    } else {
        const char itself[] = {'%', code, '\0'};
        _locale_t plain = _create_locale(LC_ALL, "C");
        _strftime_l(field, FIELD_CAPACITY, format_for(code) ? format_for(code) : itself, &parts,
                    plain);
        _free_locale(plain);
    }

    if (strchr("kl", code) && field[0] == '0') {
        field[0] = ' ';
    }
}

/* Of a single number, and not of a field that holds several. */
static size_t count_padding(const char *field)
{
    size_t length = strlen(field);
    size_t padding = strspn(field, " 0");
    bool is_number = length > 0 && strspn(field, " 0123456789") == length;
    return is_number ? padding - (padding == length) : 0;
}

size_t rn_format_now(char *text, size_t capacity, const char *format)
{
    time_t now = time(NULL);
    size_t length = 0;

    for (const char *next = format; *next != '\0' && length < capacity; next++) {
        char field[FIELD_CAPACITY] = {*next};
        bool is_bare = false;
        if (*next == '%') {
            is_bare = next[1] == '-';
            next += is_bare ? 2 : 1;
            write_field(*next, now, field);
        }

        const char *kept = is_bare ? field + count_padding(field) : field;
        length += (size_t)snprintf(text + length, capacity - length, "%s", kept);
    }
    return length < capacity ? length : 0;
}
