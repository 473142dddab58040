/*
 * Characters as a given version of Unicode has them. The parts of Hugging Face's tokenizers have
 * tables of different ages, and the same text must give the same ids here, whether the system's
 * tables are those of Unicode 14 or newer.
 */
#ifndef RN_TOKENIZER_UNICODE_VERSIONS_H
#define RN_TOKENIZER_UNICODE_VERSIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    UNICODE_FOR_BERT = 8,         /* punctuation, controls and nonspacing marks */
    UNICODE_FOR_NORMAL_FORMS = 9, /* and for all marks */
    UNICODE_OF_SYSTEM = 14,       /* at least */
    UNICODE_FOR_REGEXES = 16,     /* and for the characters of words */
    UNICODE_FOR_THE_REST = 17,    /* numbers, case and grapheme clusters */
} unicode_version;

typedef struct {
    int32_t first;
    int32_t last;
    uint8_t version; /* the first of those above that has them */
    char category[sizeof "Lo"];
} added_characters;

/*
 * In order, what has been added since Unicode 8 and makes a difference: up to 14 the punctuation,
 * marks, formatting characters and those that decompose; in 15 and 16 all; in 17 marks and numbers.
 */
extern const added_characters rn_added_characters[];
extern const size_t rn_added_character_count;

/* Whether that list has the character, and the version does not. */
bool rn_is_newer_than(unicode_version version, int32_t character);

/* The general category, such as "Lu". */
const char *rn_category_in(unicode_version version, int32_t character);

/* The simple mapping of UNICODE_FOR_THE_REST. */
int32_t rn_lower_case_of(int32_t character);

#endif
