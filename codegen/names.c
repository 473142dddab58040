/* Identifiers and string literals. */
#include "codegen/names.h"

#include "runtime/base/ascii.h"
#include "runtime/base/integer.h"

#include <stdio.h>
#include <string.h>

static bool is_letter(char character)
{
    return rn_ascii_lower(character) >= 'a' && rn_ascii_lower(character) <= 'z';
}

static bool is_letter_or_digit(char character)
{
    return is_letter(character) || (character >= '0' && character <= '9');
}

/* One underscore stands for each run of other bytes between letters and digits. */
static size_t copy_words(char *name, size_t room, const char *text)
{
    size_t length = 0;
    for (bool has_gap = false; *text != '\0' && length + 2 <= room; text++) {
        if (is_letter_or_digit(*text) && has_gap && length > 0) {
            name[length++] = '_';
        }
        if (is_letter_or_digit(*text)) {
            name[length++] = (char)rn_ascii_lower(*text);
        }
        has_gap = !is_letter_or_digit(*text);
    }

    name[length] = '\0';
    return length;
}

void rn_copy_in_upper_case(char *target, const char *name)
{
    do {
        *target++ = (char)(is_letter(*name) ? rn_ascii_lower(*name) - 'a' + 'A' : *name);
    } while (*name++ != '\0');
}

static bool is_taken(const rn_c_name *names, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (strcmp(names[i].lower, names[index].lower) == 0) {
            return true;
        }
    }
    return names[index].lower[0] == '\0';
}

void rn_c_name_add(rn_c_name *names, size_t index, const char *text)
{
    const size_t room_for_number = 12;
    rn_c_name *name = &names[index];
    size_t length = copy_words(name->lower, RN_LONGEST_NAME - room_for_number, text);

    for (unsigned number = (unsigned)index; is_taken(names, index); number++) {
        snprintf(name->lower + length, room_for_number, "%s%u", length > 0 ? "_" : "", number);
    }
    rn_copy_in_upper_case(name->upper, name->lower);
}

/* The engine's names start with the first. A header called as another would hide the C library's.
 */
static bool is_reserved(const char *name)
{
    static const char *const reserved[] = {
        "rn",     "frozen", "assert", "errno",  "features", "float",  "limits", "locale",
        "math",   "memory", "signal", "stdint", "stdio",    "stdlib", "string", "strings",
        "stddef", "time",   "wchar",  "endian", "alloca",   "io",     "fcntl",  "complex",
    };

    for (size_t i = 0; i < RN_COUNT_OF(reserved); i++) {
        if (rn_ascii_equal_in_any_case(name, reserved[i])) {
            return true;
        }
    }
    return rn_ascii_lower(name[0]) == 'r' && rn_ascii_lower(name[1]) == 'n' && name[2] == '_';
}

rn_status rn_check_model_name(const char *name)
{
    size_t length = 0;
    while (is_letter_or_digit(name[length]) || name[length] == '_') {
        length++;
    }

    if (!is_letter(name[0]) || name[length] != '\0' || length > RN_LONGEST_NAME) {
        return RN_FAIL(RN_BAD_INPUT,
                       "the name \"%.100s\" will not do in C: start it with a letter, and use up "
                       "to %d letters, digits and underscores",
                       name, RN_LONGEST_NAME);
    }
    return is_reserved(name) ? RN_FAIL(RN_BAD_INPUT,
                                       "the name \"%s\" would clash with the engine's or the C "
                                       "library's: choose another",
                                       name)
                             : RN_OK;
}

void rn_codegen_suggest_name(const char *text, char name[RN_LONGEST_NAME + 1])
{
    char words[RN_LONGEST_NAME + 1 - sizeof "model_"];
    size_t length = copy_words(words, sizeof words - 1, text);

    bool stands_alone = length > 1 && is_letter(words[0]) && !is_reserved(words);
    snprintf(name, RN_LONGEST_NAME + 1, "%s%s%s", stands_alone ? "" : "model",
             stands_alone || length == 0 ? "" : "_", words);
}

void rn_text_append_c_string(rn_text *text, const char *string)
{
    rn_text_append(text, "\"");
    for (; *string != '\0'; string++) {
        bool is_plain = *string >= ' ' && *string <= '~' && strchr("\"\\?*", *string) == NULL;
        rn_text_append(text, is_plain ? "%c" : "\\%03o", (unsigned char)*string);
    }
    rn_text_append(text, "\"");
}
