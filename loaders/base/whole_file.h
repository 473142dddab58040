/* Reading a file whole, as bytes or as UTF-8 text. Messages name the path. */
#ifndef RN_BASE_WHOLE_FILE_H
#define RN_BASE_WHOLE_FILE_H

#include "runnel/status.h"

#include <stddef.h>

enum {
    MIB_BITS = 20
};

/* Bytes from malloc, which their holder frees. */
typedef struct {
    char *data;
    size_t size;
} byte_buffer;

/* A NUL follows the contents, and is not counted in their size. A failure leaves them empty. */
rn_status rn_read_whole_file(const char *path, size_t limit_mib, byte_buffer *contents);

/* Gives the text without a byte order mark. The caller frees it, whether or not this succeeds. */
rn_status rn_read_text_file(const char *path, size_t limit_mib, char **text);

/* The line, counted from 1, that `position` is on. */
size_t rn_text_line_at(const char *text, const char *position);

#endif
