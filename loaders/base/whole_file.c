/* Reads files whole, and checks that text is UTF-8. */
#include "loaders/base/whole_file.h"

#include "loaders/base/try.h"
#include "loaders/os/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static rn_status fail_with_errno(const char *path)
{
    rn_status status = errno == ENOMEM ? RN_OUT_OF_MEMORY : RN_IO_ERROR;
    return STATUS_FAIL(status, "%s: %s", path, strerror(errno));
}

/* Goes by the end of the stream rather than by its size, which a pipe does not have. */
static bool read_to_end(FILE *file, size_t limit, byte_buffer *contents)
{
    for (size_t capacity = BUFSIZ;; capacity *= 2) {
        /* One byte past the limit is enough to refuse the file. */
        capacity = capacity <= limit ? capacity : limit + 1;

        char *grown = realloc(contents->data, capacity);
        if (!grown) {
            errno = ENOMEM;
            return false;
        }

        contents->data = grown;
        contents->size += fread(grown + contents->size, 1, capacity - contents->size, file);
        if (contents->size < capacity) {
            grown[contents->size] = '\0';
            return !ferror(file);
        }
        if (contents->size > limit) {
            return true;
        }
    }
}

rn_status rn_read_whole_file(const char *path, size_t limit_mib, byte_buffer *contents)
{
    *contents = (byte_buffer){0};

    FILE *file = rn_open_to_read(path);
    if (!file) {
        return fail_with_errno(path);
    }

    size_t limit = limit_mib << MIB_BITS;
    bool is_too_long = rn_opened_size(file) > limit;

    rn_status status = RN_OK;
    if (!is_too_long && !read_to_end(file, limit, contents)) {
        status = fail_with_errno(path);
    } else if (is_too_long || contents->size > limit) {
        status = STATUS_FAIL(RN_LIMIT, "%s is past the limit of %zu MiB for its kind of file", path,
                             limit_mib);
    }

    fclose(file);
    if (status != RN_OK) {
        free(contents->data);
        *contents = (byte_buffer){0};
    }
    return status;
}

size_t rn_text_line_at(const char *text, const char *position)
{
    size_t line = 1;
    for (; text < position; text++) {
        line += *text == '\n';
    }
    return line;
}

/* NULL if there is none. A NUL counts, since it is what UTF-16 looks like. */
static const char *find_invalid_text(byte_buffer contents)
{
    for (size_t offset = 0; offset < contents.size;) {
        const char *next = contents.data + offset;
        utf8proc_int32_t character = 0;
        utf8proc_ssize_t length = utf8proc_iterate(
            (const utf8proc_uint8_t *)next, (utf8proc_ssize_t)(contents.size - offset), &character);
        if (length <= 0 || character == 0) {
            return next;
        }
        offset += (size_t)length;
    }
    return NULL;
}

rn_status rn_read_text_file(const char *path, size_t limit_mib, char **text)
{
    byte_buffer contents;
    rn_status status = rn_read_whole_file(path, limit_mib, &contents);
    *text = contents.data;
    STATUS_TRY(status);

    const char *invalid = find_invalid_text(contents);
    if (invalid) {
        return STATUS_REFUSE("%s: line %zu is not UTF-8; save the file as UTF-8 text", path,
                             rn_text_line_at(*text, invalid));
    }

    size_t mark = strlen(BYTE_ORDER_MARK);
    if (strncmp(*text, BYTE_ORDER_MARK, mark) == 0) {
        memmove(*text, *text + mark, contents.size - mark + 1);
    }
    return RN_OK;
}
