/* Derives Unicode's full case mappings from utf8proc's simple ones and its case folding. */
#include "pipeline/text/template/letter_case.h"

#include <utf8proc.h>

enum {
    CAPITAL_I_WITH_DOT = 0x130,
    IOTA_SUBSCRIPT = 0x345,
    CAPITAL_SIGMA = 0x3a3,
    SMALL_IOTA = 0x3b9,
    FINAL_SIGMA = 0x3c2,
    MAX_FOLDED = 4,
};

static bool is_cased(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LL ||
           category == UTF8PROC_CATEGORY_LT || utf8proc_tolower(character) != character ||
           utf8proc_toupper(character) != character;
}

/* Marks, and the punctuation that can stand inside a word. */
static bool is_case_ignorable(int32_t character)
{
    enum {
        MIDDLE_DOT = 0xb7,
        CURLY_APOSTROPHE = 0x2019,
    };
    utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_ME ||
           category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_LM ||
           category == UTF8PROC_CATEGORY_SK || character == '\'' || character == '.' ||
           character == ':' || character == MIDDLE_DOT || character == CURLY_APOSTROPHE;
}

static bool has_letter_beside(jinja_text text, size_t offset, jinja_sides side)
{
    while (side == JINJA_LEFT ? offset > 0 : offset < text.length) {
        int32_t character = side == JINJA_LEFT ? rn_jinja_previous_character(text, &offset)
                                               : rn_jinja_next_character(text, &offset);
        if (!is_case_ignorable(character)) {
            return is_cased(character);
        }
    }
    return false;
}

static void append_lower(jinja_job *job, jinja_text *result, jinja_text text, size_t start)
{
    size_t end = start;
    int32_t character = rn_jinja_next_character(text, &end);

    if (character == CAPITAL_I_WITH_DOT) {
        rn_jinja_append_word(job, result, "i\xcc\x87");
    } else if (character == CAPITAL_SIGMA && has_letter_beside(text, start, JINJA_LEFT) &&
               !has_letter_beside(text, end, JINJA_RIGHT)) {
        rn_jinja_append_character(job, result, FINAL_SIGMA);
    } else {
        rn_jinja_append_character(job, result, utf8proc_tolower(character));
    }
}

/* A letter such as a sharp s or a ligature has no capital, so those that it folds to get theirs. */
static void append_capital(jinja_job *job, jinja_text *result, int32_t character, bool is_title)
{
    int32_t folded[MAX_FOLDED];
    utf8proc_ssize_t count =
        utf8proc_decompose_char(character, folded, MAX_FOLDED, UTF8PROC_CASEFOLD, NULL);

    int32_t simple = is_title ? utf8proc_totitle(character) : utf8proc_toupper(character);
    if (count < 2 || utf8proc_category(character) == UTF8PROC_CATEGORY_LU ||
        (is_title && utf8proc_category(simple) == UTF8PROC_CATEGORY_LT)) {
        rn_jinja_append_character(job, result, simple);
        return;
    }

    for (utf8proc_ssize_t i = 0; i < count; i++) {
        int32_t letter = utf8proc_toupper(folded[i]);
        if (is_title && i > 0 && is_cased(folded[0])) {
            letter = folded[i] == SMALL_IOTA ? IOTA_SUBSCRIPT : folded[i];
        }
        rn_jinja_append_character(job, result, letter);
    }
}

jinja_text rn_jinja_change_case(jinja_job *job, jinja_text text, jinja_case wanted)
{
    jinja_text result = jinja_text_of("");
    bool is_in_word = false;

    for (size_t offset = 0; offset < text.length;) {
        size_t start = offset;
        int32_t character = rn_jinja_next_character(text, &offset);

        if (wanted == JINJA_LOWER || is_in_word) {
            append_lower(job, &result, text, start);
        } else {
            append_capital(job, &result, character, wanted != JINJA_UPPER);
        }
        is_in_word = wanted == JINJA_CAPITALIZED || (wanted == JINJA_TITLE && is_cased(character));
    }
    return result;
}
