/* The tokens that are picked out of a text before the model sees it. */
#ifndef RN_TOKENIZER_ADDED_TOKENS_H
#define RN_TOKENIZER_ADDED_TOKENS_H

#include "pipeline/text/tokenizer/chain.h"
#include "pipeline/text/tokenizer/vocabulary.h"

typedef struct {
    int32_t id;
    rn_string content;
    rn_string sought; /* the content, normalized if the token is */
    bool is_special;
    bool is_normalized;
    bool is_single_word;
    bool takes_left_spaces;
    bool takes_right_spaces;
} added_token;

typedef struct {
    added_token *tokens;
    size_t count;
    token_trie by_content;     /* to places in `tokens` */
    const added_token **by_id; /* NULL for the model's other tokens */
    size_t id_count;           /* of these and the model's together */
} added_vocabulary;

/* `section` may be NULL. `normalizer` has the steps of the section of that name. */
void rn_read_added_tokens(file_reader *reader, const cJSON *section,
                          const token_vocabulary *vocabulary, const step_list *normalizer,
                          added_vocabulary *added);

/* Appends the step that picks out the tokens that are normalized, or those that are not. */
void rn_add_token_picking(file_reader *reader, step_list *list, const added_vocabulary *added,
                          bool is_normalized);

#endif
