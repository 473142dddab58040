/* Moves strings between NumPy's cells and tensors. */
#include "loaders/data/npy_strings.h"

#include "loaders/data/failure.h"

#include <byteswap.h>
#include <stdlib.h>
#include <string.h>
#include <uchar.h>

enum {
    LARGEST_CHARACTER = 0x10ffff /* which takes as many bytes in UTF-8 as in a cell */
};

static bool decode_characters(const npy_header *header, const char *cell, char *bytes)
{
    mbstate_t state = {0};

    for (size_t i = 0; i < header->element_size; i += sizeof(char32_t)) {
        char32_t character = 0;
        memcpy(&character, cell + i, sizeof character);
        character = header->is_byte_swapped ? bswap_32(character) : character;

        size_t length =
            character <= LARGEST_CHARACTER ? c32rtomb(bytes, character, &state) : SIZE_MAX;
        TRY(length != SIZE_MAX || FAIL("a string holds 0x%x, which is no character", character));
        bytes += length;
    }
    return true;
}

bool npy_strings_decode(const npy_header *header, const char *cells, size_t count,
                        rn_string **strings)
{
    size_t size = header->element_size;
    *strings = count > 0 ? calloc(count, sizeof(rn_string) + size) : NULL;
    TRY(*strings || count == 0 || FAIL_MEMORY());

    for (size_t i = 0; i < count; i++) {
        char *bytes = (char *)(*strings + count) + i * size;
        if (header->letter == NPY_BYTES) {
            memcpy(bytes, cells + i * size, size);
        } else {
            TRY(decode_characters(header, cells + i * size, bytes));
        }

        size_t length = size;
        while (length > 0 && bytes[length - 1] == '\0') {
            length--;
        }
        (*strings)[i] = (rn_string){bytes, length};
    }
    return true;
}

/* Counts the characters, and writes them unless `cell` is NULL. False if it is not UTF-8. */
static bool encode_characters(rn_string string, char *cell, size_t *count)
{
    mbstate_t state = {0};

    *count = 0;
    for (size_t done = 0; done < string.length; ++*count) {
        char32_t character = 0;
        size_t length = mbrtoc32(&character, string.bytes + done, string.length - done, &state);
        TRY(length <= string.length - done && character <= LARGEST_CHARACTER);

        if (cell) {
            memcpy(cell + *count * sizeof character, &character, sizeof character);
        }
        done += length > 0 ? length : 1;
    }
    return true;
}

bool npy_strings_measure(const rn_tensor *tensor, npy_header *header)
{
    const rn_string *strings = rn_tensor_data(tensor);
    size_t most_bytes = 1;
    size_t most_characters = 1;
    bool is_text = true;

    for (size_t i = 0; i < rn_tensor_count(tensor); i++) {
        TRY(strings[i].length == 0 || strings[i].bytes[strings[i].length - 1] != '\0' ||
            FAIL("string %zu ends with a NUL, which NumPy would take for padding and drop", i));

        size_t count = 0;
        is_text &= encode_characters(strings[i], NULL, &count);
        most_characters = count > most_characters ? count : most_characters;
        most_bytes = strings[i].length > most_bytes ? strings[i].length : most_bytes;
    }

    header->letter = is_text ? NPY_CHARACTERS : NPY_BYTES;
    header->element_size = is_text ? most_characters * sizeof(char32_t) : most_bytes;
    return true;
}

void npy_strings_encode(const rn_tensor *tensor, const npy_header *header, char *cells)
{
    const rn_string *strings = rn_tensor_data(tensor);

    for (size_t i = 0; i < rn_tensor_count(tensor); i++) {
        char *cell = cells + i * header->element_size;
        size_t count = 0;

        if (header->letter == NPY_CHARACTERS) {
            encode_characters(strings[i], cell, &count);
        } else if (strings[i].length > 0) {
            memcpy(cell, strings[i].bytes, strings[i].length);
        }
    }
}
