/* The pairs of tokens that BPE joins. */
#ifndef RN_TOKENIZER_MERGES_H
#define RN_TOKENIZER_MERGES_H

#include "pipeline/text/tokenizer/vocabulary.h"

typedef struct {
    int32_t left;
    int32_t right;
    int32_t merged;
    uint32_t rank; /* its place in the file; the lowest is made first */
} token_merge;

typedef struct {
    token_merge *merges; /* sorted by their left tokens, and then by their right ones */
    uint32_t *starts;    /* where those of each left token start, and one more for the end */
} merge_table;

/* A merge drops the first `prefix_length` bytes of its right token. */
merge_table rn_read_merges(file_reader *reader, const cJSON *list,
                           const token_vocabulary *vocabulary, size_t prefix_length);

/* NULL if the two are not joined. Of a pair that is listed twice, the later one counts. */
static inline const token_merge *find_merge(const merge_table *table, int32_t left, int32_t right)
{
    const token_merge *first = table->merges + table->starts[left];
    size_t count = table->starts[left + 1] - table->starts[left];
    while (count > 1) {
        size_t half = count / 2;
        first += first[half].right <= right ? half : 0;
        count -= half;
    }
    return count > 0 && first->right == right ? first : NULL;
}

#endif
