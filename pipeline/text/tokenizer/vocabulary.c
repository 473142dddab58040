/* Reads a model's member "vocab". */
#include "pipeline/text/tokenizer/vocabulary.h"

#include <stdio.h>
#include <stdlib.h>

/* NULL if the item has none. */
static const char *spelling_of(const cJSON *item)
{
    return item->string ? item->string : cJSON_GetStringValue(item->child);
}

/* Counts the tokens, and returns the bytes of their spellings with a NUL after each. */
static size_t measure(file_reader *reader, const cJSON *tokens, token_vocabulary *vocabulary)
{
    size_t size = 0;
    for (const cJSON *item = tokens->child; item && reader->status == RN_OK; item = item->next) {
        const char *spelling = spelling_of(item);
        if (!spelling) {
            rn_reader_fail(reader, RN_INVALID_MODEL, "token %zu of \"vocab\" has no spelling",
                           vocabulary->token_count);
        } else if (strlen(spelling) > MAX_TOKEN_BYTES) {
            rn_reader_fail(reader, RN_LIMIT, "a token is past the limit of %d bytes",
                           MAX_TOKEN_BYTES);
        } else if (vocabulary->token_count++ > MAX_TOKEN_ID) {
            rn_reader_fail(reader, RN_LIMIT, "an id is past the limit of %d", MAX_TOKEN_ID);
        } else {
            size += strlen(spelling) + 1;
        }
    }
    return size;
}

/* Returns one more than the largest id. */
static size_t copy_entries(file_reader *reader, const cJSON *tokens, char *bytes,
                           trie_entry *entries)
{
    size_t id_count = 0;
    int32_t place = 0;
    for (const cJSON *item = tokens->child; item; item = item->next, place++) {
        char *end = stpcpy(bytes, spelling_of(item));
        size_t length = rn_json_restore(bytes);
        bytes[length] = '\0';

        int32_t id = item->string ? rn_read_token_id(reader, item) : place;
        entries[place] = (trie_entry){{bytes, length}, id};
        id_count = (size_t)id < id_count ? id_count : (size_t)id + 1;
        bytes = end + 1;
    }
    return id_count;
}

static void find_byte_tokens(token_vocabulary *vocabulary)
{
    for (unsigned byte = 0; byte < BYTE_VALUES; byte++) {
        char spelling[sizeof "<0x00>"];
        snprintf(spelling, sizeof spelling, "<0x%02X>", byte);
        vocabulary->byte_ids[byte] =
            id_of_token(vocabulary, (rn_string){spelling, strlen(spelling)});
    }
}

void rn_read_vocabulary(file_reader *reader, const cJSON *tokens, token_vocabulary *vocabulary)
{
    char *bytes = rn_reader_allocate(reader, measure(reader, tokens, vocabulary), 1);
    trie_entry *entries = rn_reader_borrow(reader, vocabulary->token_count, sizeof *entries);
    if (!entries) {
        return;
    }

    vocabulary->id_count = copy_entries(reader, tokens, bytes, entries);
    vocabulary->spellings = rn_reader_allocate(reader, vocabulary->id_count, sizeof(rn_string));
    for (size_t i = 0; vocabulary->spellings && i < vocabulary->token_count; i++) {
        vocabulary->spellings[entries[i].value] = entries[i].key;
    }

    vocabulary->trie = rn_trie_build(reader, entries, vocabulary->token_count);
    free(entries);
    if (reader->status == RN_OK) {
        find_byte_tokens(vocabulary);
    }
}

bool rn_vocabulary_has_bytes(const token_vocabulary *vocabulary, rn_string text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (vocabulary->byte_ids[(unsigned char)text.bytes[i]] == NO_TOKEN) {
            return false;
        }
    }
    return true;
}
