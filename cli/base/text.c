/* Escapes text for a terminal. main() has the C library read it as UTF-8. */
#include "cli/base/text.h"

#include "cli/base/memory.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#define ERASE_LINE "\r\033[K"

static bool is_status_shown;

char *text_escape(const char *text)
{
    char *escaped = allocate_array(strlen(text) + 1, strlen("\\xNN"));
    char *end = escaped;

    while (*text) {
        wchar_t character = 0;
        int length = mbtowc(&character, text, MB_CUR_MAX);
        if (length > 0 && iswprint((wint_t)character)) {
            end = mempcpy(end, text, (size_t)length);
            text += length;
        } else {
            end += sprintf(end, "\\x%02x", (unsigned char)*text++);
        }
    }
    return escaped;
}

int text_width(const char *escaped)
{
    int width = 0;
    wchar_t character = 0;

    for (int length = 0; (length = mbtowc(&character, escaped, MB_CUR_MAX)) > 0;
         escaped += length) {
        width += wcwidth(character);
    }
    return width;
}

static void print_escaped(FILE *file, const char *format, va_list arguments)
{
    char *line = NULL;
    int length = vasprintf(&line, format, arguments);

    char *escaped = text_escape(must_exist(length < 0 ? NULL : line));
    fputs(escaped, file);
    free(escaped);
    free(line);
}

void print_line(FILE *file, const char *format, ...)
{
    if (file == stderr) {
        status_erase();
    }

    va_list arguments;
    va_start(arguments, format);
    print_escaped(file, format, arguments);
    va_end(arguments);
    fputc('\n', file);
}

void status_show(const char *format, ...)
{
    status_erase();
    is_status_shown = isatty(STDERR_FILENO);

    if (is_status_shown) {
        va_list arguments;
        va_start(arguments, format);
        print_escaped(stderr, format, arguments);
        va_end(arguments);
    }
}

void status_erase(void)
{
    fputs(is_status_shown ? ERASE_LINE : "", stderr);
    is_status_shown = false;
}

void status_make_way(void)
{
    if (is_status_shown && isatty(STDOUT_FILENO)) {
        status_erase();
    }
}
