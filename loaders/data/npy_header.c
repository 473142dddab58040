/* Reads and writes the header of a .npy file. */
#include "loaders/data/npy_header.h"

#include "loaders/data/failure.h"
#include "pipeline/base/element.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIGNATURE "\x93NUMPY"
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')
#define SWAPPED_ORDER (NATIVE_ORDER == '<' ? '>' : '<')

enum {
    VERSION_OFFSET = sizeof SIGNATURE - 1,
    LENGTH_OFFSET = VERSION_OFFSET + 2,
    DATA_ALIGNMENT = 64,
};

static bool fail_damaged(void)
{
    return FAIL("the .npy header is damaged or cut short");
}

/* Steps over spaces, and then over `token` if it comes next. */
static bool accept(const char **cursor, const char *token)
{
    *cursor += strspn(*cursor, " \t");
    TRY(strncmp(*cursor, token, strlen(token)) == 0);

    *cursor += strlen(token);
    return true;
}

/* Steps over a quoted key and its colon. */
static bool find_value(const char *dictionary, const char *key, const char **cursor)
{
    *cursor = strstr(dictionary, key);
    TRY(*cursor);

    *cursor += strlen(key);
    return (accept(cursor, "'") || accept(cursor, "\"")) && accept(cursor, ":");
}

/* The bytes of what a type's size counts. */
static size_t unit_size(char letter)
{
    return letter == NPY_CHARACTERS ? sizeof(uint32_t) : 1;
}

/* A type is written as a byte order, a kind and a size: '<f4'. */
static bool parse_type(const char *dictionary, npy_header *header)
{
    const char *cursor = NULL;
    TRY(find_value(dictionary, "descr", &cursor) || fail_damaged());
    if (accept(&cursor, "[")) {
        return FAIL("the array is a table of named fields; save one field as an array of its own");
    }

    TRY(accept(&cursor, "'") || accept(&cursor, "\"") || fail_damaged());
    const char *type_text = cursor;
    int length = (int)strcspn(type_text, "'\"");

    header->is_byte_swapped = *cursor == SWAPPED_ORDER;
    cursor += strspn(cursor, "<>|=");
    TRY(isalpha((unsigned char)*cursor) || fail_damaged());
    if (*cursor == 'O') {
        return FAIL("the array holds pickled Python objects, which are not safe to read; "
                    "save it with a numeric dtype, or strings with .astype(str)");
    }

    size_t size = strtoul(cursor + 1, NULL, 10);
    bool is_string =
        (*cursor == NPY_CHARACTERS || *cursor == NPY_BYTES) && size > 0 && size <= INT32_MAX;
    header->letter = *cursor;
    header->element_size = size * unit_size(*cursor);
    header->dtype = is_string ? RN_STRING : rn_element_dtype(*cursor, size);
    return header->dtype != RN_DTYPE_UNKNOWN ||
           FAIL("NumPy's type '%.*s' is not supported; save the array as bools, numbers or strings",
                length, type_text);
}

static bool parse_order(const char *dictionary, npy_header *header)
{
    const char *cursor = NULL;
    TRY(find_value(dictionary, "fortran_order", &cursor));

    header->is_fortran_order = accept(&cursor, "True");
    return header->is_fortran_order || accept(&cursor, "False");
}

static bool parse_shape(const char *dictionary, npy_header *header)
{
    const char *cursor = NULL;
    TRY(find_value(dictionary, "shape", &cursor) && accept(&cursor, "("));

    while (!accept(&cursor, ")")) {
        TRY(header->rank < NPY_MAX_RANK && isdigit((unsigned char)*cursor));

        char *end = NULL;
        errno = 0;
        header->shape[header->rank++] = strtoll(cursor, &end, 10);
        TRY(errno == 0);

        /* Python 2 wrote an L after long integers. */
        cursor = end;
        accept(&cursor, "L");
        TRY(accept(&cursor, ",") || *cursor == ')');
    }
    return true;
}

bool npy_header_parse(byte_buffer contents, npy_header *header)
{
    *header = (npy_header){0};

    const unsigned char *bytes = (const unsigned char *)contents.data;
    if (contents.size == 0) {
        return FAIL("the file is empty");
    }
    if (contents.size < LENGTH_OFFSET || memcmp(bytes, SIGNATURE, VERSION_OFFSET) != 0) {
        return FAIL("this is not a .npy file, such as numpy.save writes");
    }

    int version = bytes[VERSION_OFFSET];
    if (version < 1 || version > 3) {
        return FAIL("version %d of the .npy format is not supported, only 1 to 3", version);
    }

    /* The dictionary's length is little-endian: two bytes in version 1, four after it. */
    size_t start = LENGTH_OFFSET + (version == 1 ? 2 : 4);
    TRY(start <= contents.size || fail_damaged());

    size_t length = 0;
    for (size_t i = start; i > LENGTH_OFFSET; i--) {
        length = length << 8 | bytes[i - 1];
    }
    TRY(length <= contents.size - start || fail_damaged());
    header->data_offset = start + length;

    char *dictionary = strndup(contents.data + start, length);
    TRY(dictionary || FAIL_MEMORY());

    bool ok = parse_type(dictionary, header) &&
              (parse_order(dictionary, header) || fail_damaged()) &&
              (parse_shape(dictionary, header) || fail_damaged());
    free(dictionary);
    return ok;
}

size_t npy_header_format(const rn_tensor *tensor, const npy_header *type,
                         char buffer[NPY_HEADER_CAPACITY])
{
    const size_t start = LENGTH_OFFSET + 2;

    char *end = buffer + start;
    end += sprintf(end, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (", NATIVE_ORDER,
                   type->letter, type->element_size / unit_size(type->letter));
    for (int axis = 0; axis < rn_tensor_rank(tensor); axis++) {
        end += sprintf(end, "%" PRId64 ", ", rn_tensor_shape(tensor)[axis]);
    }
    end += sprintf(end, ")}");

    while ((end + 1 - buffer) % DATA_ALIGNMENT != 0) {
        *end++ = ' ';
    }
    *end++ = '\n';

    size_t size = (size_t)(end - buffer);
    size_t length = size - start;
    const unsigned char version_and_length[] = {1, 0, length & 0xff, length >> 8};
    memcpy(buffer, SIGNATURE, VERSION_OFFSET);
    memcpy(buffer + VERSION_OFFSET, version_and_length, sizeof version_and_length);
    return size;
}
