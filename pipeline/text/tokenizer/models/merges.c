/* Reads a model's member "merges". */
#include "pipeline/text/tokenizer/models/merges.h"

#include "pipeline/text/tokenizer/characters.h"

#include <stdlib.h>

/* Changes the tree's string, which is read only once. */
static rn_string restore(const cJSON *string)
{
    return (rn_string){string->valuestring, rn_json_restore(string->valuestring)};
}

/* A merge is a list of two tokens, or in older files one string with a space between them. */
static bool read_pair(const cJSON *item, rn_string *left, rn_string *right)
{
    if (cJSON_IsString(item)) {
        rn_string both = restore(item);
        const char *space = memchr(both.bytes, ' ', both.length);
        if (!space) {
            return false;
        }
        *left = (rn_string){both.bytes, (size_t)(space - both.bytes)};
        *right = (rn_string){space + 1, both.length - left->length - 1};
        return true;
    }

    if (cJSON_GetArraySize(item) != 2 || !cJSON_IsString(item->child) ||
        !cJSON_IsString(item->child->next)) {
        return false;
    }
    *left = restore(item->child);
    *right = restore(item->child->next);
    return true;
}

static bool read_merge(const cJSON *item, const token_vocabulary *vocabulary, size_t prefix_length,
                       token_merge *merge)
{
    rn_string left;
    rn_string right;
    if (!read_pair(item, &left, &right) || right.length < prefix_length) {
        return false;
    }

    const token_trie *trie = &vocabulary->trie;
    int32_t left_node = rn_trie_follow(trie, TRIE_ROOT, left);
    rn_string ending = {right.bytes + prefix_length, right.length - prefix_length};

    merge->left = rn_trie_find(trie, left_node, LITERAL(""));
    merge->right = id_of_token(vocabulary, right);
    merge->merged = rn_trie_find(trie, left_node, ending);
    return merge->left != NO_TOKEN && merge->right != NO_TOKEN && merge->merged != NO_TOKEN;
}

static int compare_merges(const void *left, const void *right)
{
    const token_merge *a = left;
    const token_merge *b = right;
    if (a->left != b->left) {
        return a->left - b->left;
    }
    return a->right != b->right ? a->right - b->right : (a->rank > b->rank) - (a->rank < b->rank);
}

static bool is_version_line(const cJSON *item)
{
    return cJSON_IsString(item) && strncmp(item->valuestring, "#version", strlen("#version")) == 0;
}

merge_table rn_read_merges(file_reader *reader, const cJSON *list,
                           const token_vocabulary *vocabulary, size_t prefix_length)
{
    merge_table table = {0};
    table.merges =
        rn_reader_allocate(reader, (size_t)cJSON_GetArraySize(list), sizeof *table.merges);
    table.starts = rn_reader_allocate(reader, vocabulary->id_count + 1, sizeof *table.starts);
    if (!table.starts) {
        return table;
    }

    uint32_t count = 0;
    for (const cJSON *item = list->child; item; item = item->next) {
        if (is_version_line(item)) {
            continue;
        }

        token_merge *merge = &table.merges[count];
        if (!read_merge(item, vocabulary, prefix_length, merge)) {
            rn_reader_fail(reader, RN_INVALID_MODEL,
                           "merge %u is not two tokens of \"vocab\" that make a third", count);
            return table;
        }
        merge->rank = count++;
        table.starts[merge->left + 1]++;
    }

    qsort(table.merges, count, sizeof *table.merges, compare_merges);
    for (size_t id = 0; id < vocabulary->id_count; id++) {
        table.starts[id + 1] += table.starts[id];
    }
    return table;
}
