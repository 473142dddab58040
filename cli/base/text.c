/* Escapes text for a terminal. */
#include "cli/base/text.h"

#include "cli/base/memory.h"
#include "cli/os/terminal.h"
#include "loaders/data/utf8.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define ERASE_LINE "\r\033[K"

static bool is_status_shown;

static bool is_printable(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);
    bool is_line_break = category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
    bool is_unassigned = category == UTF8PROC_CATEGORY_CN;
    return category != UTF8PROC_CATEGORY_CC && !is_line_break && !is_unassigned;
}

char *text_escape(const char *text)
{
    char *escaped = allocate_array(strlen(text) + 1, strlen("\\xNN"));
    char *end = escaped;

    for (const char *text_end = text + strlen(text); text < text_end;) {
        int32_t character = 0;
        size_t length = utf8_decode(text, text_end, &character);
        if (length > 0 && is_printable(character)) {
            end = mempcpy(end, text, length);
            text += length;
        } else {
            end += sprintf(end, "\\x%02x", (unsigned char)*text++);
        }
    }
    return escaped;
}

int text_width(const char *escaped)
{
    const char *end = escaped + strlen(escaped);
    int width = 0;
    int32_t character = 0;

    for (size_t length = 0; (length = utf8_decode(escaped, end, &character)) > 0;
         escaped += length) {
        width += utf8proc_charwidth(character);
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

void print_prose(rn_string text)
{
    if (!terminal_is(stdout)) {
        fwrite(text.bytes, 1, text.length, stdout);
        return;
    }

    status_erase();
    for (const char *next = text.bytes, *end = next + text.length; next < end;) {
        int32_t character = 0;
        size_t length = utf8_decode(next, end, &character);
        if (length > 0 && (utf8proc_category(character) != UTF8PROC_CATEGORY_CC ||
                           character == '\n' || character == '\t')) {
            fwrite(next, 1, length, stdout);
            next += length;
        } else {
            printf("\\x%02x", (unsigned char)*next++);
        }
    }
}

void status_show(const char *format, ...)
{
    status_erase();
    is_status_shown = terminal_is(stderr);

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
    if (is_status_shown && terminal_is(stdout)) {
        status_erase();
    }
}
