/* Files of UTF-8 text. Messages name the path. */
#ifndef RN_BASE_TEXT_FILE_H
#define RN_BASE_TEXT_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* Gives the text without a byte order mark. The caller frees it, whether or not this succeeds. */
bool text_file_read(const char *path, size_t limit_mib, char **text);

/* The line, counted from 1, that `position` is on. */
size_t text_line_at(const char *text, const char *position);

/* The lines of a file, without the blanks around each. */
typedef struct {
    char *text;
    const char **items; /* they point into the text */
    size_t count;
} text_lines;

/* Free the lines whether or not this succeeds. Lines may end with LF, CRLF or CR. */
bool text_lines_read(const char *path, size_t limit_mib, text_lines *lines);
void text_lines_free(text_lines *lines);

#endif
