/* Changes case with utf8proc. */
#include "ops/text/letter_case.h"

#include "runtime/base/lazy_library.h"
#include "runtime/base/utf8.h"

#include <utf8proc.h>

enum {
    CASE_GROWTH = 2, /* a character's other case takes at most half as many bytes again */
    SHARP_S = 0xdf,
};

static struct {
    __typeof__(utf8proc_iterate) *iterate;
    __typeof__(utf8proc_encode_char) *encode_char;
    __typeof__(utf8proc_tolower) *to_lower;
    __typeof__(utf8proc_toupper) *to_upper;
} utf8proc;

static const rn_import imports[] = {
    RN_IMPORT(utf8proc.iterate, utf8proc_iterate),
    RN_IMPORT(utf8proc.encode_char, utf8proc_encode_char),
    RN_IMPORT(utf8proc.to_lower, utf8proc_tolower),
    RN_IMPORT(utf8proc.to_upper, utf8proc_toupper),
    {0},
};

/* The two versions differ only in a struct that these functions do not show. */
static rn_lazy_library library = {
    .title = "utf8proc",
    .name = "utf8proc",
    .oldest_version = 2,
    .newest_version = 3,
    .imports = imports,
};

rn_status rn_case_require(void)
{
    return rn_lazy_library_require(&library);
}

static uint8_t change_ascii(uint8_t character, rn_case_change change)
{
    uint8_t first = change == RN_LOWER_CASE ? 'A' : 'a';
    return (uint8_t)(character - first) <= 'z' - 'a' ? character ^ ('a' ^ 'A') : character;
}

static int32_t change_character(int32_t character, rn_case_change change)
{
    if (change == RN_LOWER_CASE) {
        return utf8proc.to_lower(character);
    }

    /* utf8proc gives the sharp s a capital, which neither Unicode nor ONNX Runtime does. */
    return character == SHARP_S ? character : utf8proc.to_upper(character);
}

rn_status rn_case_apply(rn_string *text, rn_case_change change, rn_arena *arena)
{
    if (change == RN_KEEP_CASE) {
        return RN_OK;
    }

    uint8_t *changed = rn_arena_allocate(arena, text->length, CASE_GROWTH);
    if (changed == NULL) {
        return RN_FAIL_MEMORY();
    }

    size_t size = 0;
    for (size_t done = 0; done < text->length;) {
        if ((uint8_t)text->bytes[done] < RN_FIRST_NON_ASCII) {
            changed[size++] = change_ascii((uint8_t)text->bytes[done++], change);
            continue;
        }

        int32_t character = 0;
        ptrdiff_t length = utf8proc.iterate((const uint8_t *)text->bytes + done,
                                            (ptrdiff_t)(text->length - done), &character);
        if (length < 0) {
            return RN_FAIL(RN_BAD_INPUT, "a string is not UTF-8");
        }

        size += (size_t)utf8proc.encode_char(change_character(character, change), changed + size);
        done += (size_t)length;
    }

    *text = (rn_string){(const char *)changed, size};
    return RN_OK;
}
