/* A model's tokens, by id and by spelling. */
#ifndef RN_TOKENIZER_VOCABULARY_H
#define RN_TOKENIZER_VOCABULARY_H

#include "pipeline/text/tokenizer/trie.h"

enum {
    BYTE_VALUES = 256
};

typedef struct {
    token_trie trie;
    rn_string *spellings; /* by id; NULL bytes where no token has it */
    size_t id_count;
    size_t token_count;
    int32_t byte_ids[BYTE_VALUES]; /* of tokens such as <0x41>, or NO_TOKEN */
} token_vocabulary;

/* `tokens` is an object of ids, or a list in which each item starts with a spelling. */
void rn_read_vocabulary(file_reader *reader, const cJSON *tokens, token_vocabulary *vocabulary);

static inline int32_t id_of_token(const token_vocabulary *vocabulary, rn_string spelling)
{
    return rn_trie_find(&vocabulary->trie, TRIE_ROOT, spelling);
}

/* Whether each byte of the text has a token of its own. */
bool rn_vocabulary_has_bytes(const token_vocabulary *vocabulary, rn_string text);

#endif
