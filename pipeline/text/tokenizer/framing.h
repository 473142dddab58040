/* How the tokens of one text or two are cut, and which special tokens are put around them. */
#ifndef RN_TOKENIZER_FRAMING_H
#define RN_TOKENIZER_FRAMING_H

#include "pipeline/text/tokenizer/reader.h"

enum {
    MAX_TEMPLATE_ITEMS = 64,
    MAX_TEXTS = 2,
    NO_TEXT = -1,
};

/* The tokens of one of the texts, or else one special token. */
typedef struct {
    int text;
    int32_t id;
    int64_t type;
} template_item;

typedef struct {
    template_item items[MAX_TEMPLATE_ITEMS];
    size_t count;
} token_template;

typedef enum {
    CUT_LONGEST_FIRST,
    CUT_ONLY_FIRST,
    CUT_ONLY_SECOND,
} cut_strategy;

typedef struct {
    token_template single;
    token_template pair;
    bool has_templates; /* from the file */

    bool trims_offsets;    /* leaves a token's spaces out of its offsets */
    bool has_prefix_space; /* the first token's one space is not in the text */

    size_t max_length; /* SIZE_MAX for none */
    cut_strategy strategy;
    bool cuts_start;
} token_framing;

/* Each reads the section of that name, which may be NULL. */
void rn_read_post_processor(file_reader *reader, const cJSON *section, token_framing *framing);
void rn_read_truncation(file_reader *reader, const cJSON *section, token_framing *framing);

#endif
