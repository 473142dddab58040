/* Moves strings between NumPy's cells and tensors. */
#include "loaders/data/npy_strings.h"

#include "loaders/data/failure.h"
#include "loaders/data/utf8.h"

#include <stdlib.h>
#include <string.h>

/* No character takes more bytes in UTF-8 than in a cell. */
static bool decode_characters(const npy_header *header, const char *cell, char *bytes)
{
    for (size_t i = 0; i < header->element_size; i += sizeof(uint32_t)) {
        uint32_t character = 0;
        memcpy(&character, cell + i, sizeof character);
        character = header->is_byte_swapped ? __builtin_bswap32(character) : character;

        TRY(utf8proc_codepoint_valid((int32_t)character) ||
            FAIL("a string holds 0x%x, which is no character", character));
        bytes += utf8proc_encode_char((int32_t)character, (uint8_t *)bytes);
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
    *count = 0;
    for (size_t done = 0; done < string.length; ++*count) {
        int32_t character = 0;
        size_t length = utf8_decode(string.bytes + done, string.bytes + string.length, &character);
        TRY(length > 0);

        if (cell) {
            memcpy(cell + *count * sizeof character, &character, sizeof character);
        }
        done += length;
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
    header->element_size = is_text ? most_characters * sizeof(uint32_t) : most_bytes;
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
