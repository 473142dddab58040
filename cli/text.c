/* Escapes text for a terminal. main() has the C library read it as UTF-8. */
#include "cli/text.h"

#include "cli/memory.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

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

void print_line(FILE *file, const char *format, ...)
{
    char *line = NULL;

    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&line, format, arguments);
    va_end(arguments);

    char *escaped = text_escape(must_exist(length < 0 ? NULL : line));
    fprintf(file, "%s\n", escaped);
    free(escaped);
    free(line);
}
