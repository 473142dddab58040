/* Reads text, which must be UTF-8. */
#include "pipeline/base/text_file.h"

#include "loaders/data/failure.h"
#include "loaders/data/file.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"

size_t text_line_at(const char *text, const char *position)
{
    size_t line = 1;
    for (; text < position; text++) {
        line += *text == '\n';
    }
    return line;
}

bool text_file_read(const char *path, size_t limit_mib, char **text)
{
    byte_buffer contents;
    bool ok = file_read_up_to(path, limit_mib, &contents);
    *text = contents.data;
    TRY(ok);

    for (size_t offset = 0; offset < contents.size;) {
        int32_t character = 0;
        ptrdiff_t length = utf8proc_iterate((const uint8_t *)*text + offset, -1, &character);
        TRY((length > 0 && character != 0) ||
            FAIL("%s: line %zu is not UTF-8; save the file as UTF-8 text", path,
                 text_line_at(*text, *text + offset)));
        offset += (size_t)length;
    }

    size_t mark = strlen(BYTE_ORDER_MARK);
    if (strncmp(*text, BYTE_ORDER_MARK, mark) == 0) {
        memmove(*text, *text + mark, contents.size - mark + 1);
    }
    return true;
}

/* Ends the line at `*rest` with a NUL, returns it, and moves on to the next. */
static const char *cut_line(char **rest)
{
    char *line = *rest + strspn(*rest, BLANKS);
    char *end = line + strcspn(line, "\r\n");
    *rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');

    while (end > line && strchr(BLANKS, end[-1])) {
        end--;
    }
    *end = '\0';
    return line;
}

bool text_lines_read(const char *path, size_t limit_mib, text_lines *lines)
{
    *lines = (text_lines){0};
    TRY(text_file_read(path, limit_mib, &lines->text));

    lines->items = calloc(strlen(lines->text) + 1, sizeof *lines->items);
    TRY(lines->items || FAIL_MEMORY());

    for (char *rest = lines->text; *rest;) {
        lines->items[lines->count++] = cut_line(&rest);
    }
    return true;
}

void text_lines_free(text_lines *lines)
{
    free(lines->text);
    free(lines->items);
}
