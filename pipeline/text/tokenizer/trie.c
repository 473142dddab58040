/* Builds a trie from sorted keys, and searches it. */
#include "pipeline/text/tokenizer/trie.h"

#include <stdlib.h>

enum {
    MAX_NODES = 1 << 25
};

/* The entries that a node leads to, which agree in their first `depth` bytes. */
typedef struct {
    uint32_t start;
    uint32_t end;
    uint32_t depth;
} entry_range;

static size_t shared_length(rn_string a, rn_string b)
{
    size_t length = 0;
    while (length < a.length && length < b.length && a.bytes[length] == b.bytes[length]) {
        length++;
    }
    return length;
}

/* -1 at the end, so that a key comes before those that extend it. */
static int byte_at(rn_string key, size_t position)
{
    return position < key.length ? (unsigned char)key.bytes[position] : -1;
}

static int compare_entries(const void *left, const void *right)
{
    const trie_entry *a = left;
    const trie_entry *b = right;
    size_t shared = shared_length(a->key, b->key);
    int order = byte_at(a->key, shared) - byte_at(b->key, shared);
    return order != 0 ? order : a->value - b->value;
}

static size_t count_nodes(const trie_entry *entries, size_t count)
{
    size_t nodes = 1;
    for (size_t i = 0; i < count; i++) {
        nodes += entries[i].key.length;
        nodes -= i > 0 ? shared_length(entries[i - 1].key, entries[i].key) : 0;
    }
    return nodes;
}

/* `ranges` has one for each node, and serves as the queue. The root's is set. */
static void fill_nodes(token_trie *trie, const trie_entry *entries, entry_range *ranges)
{
    int32_t count = 1;
    for (int32_t node = 0; node < count; node++) {
        entry_range range = ranges[node];
        trie->nodes[node] = (trie_node){count, NO_TOKEN};

        for (uint32_t i = range.start; i < range.end; i++) {
            int label = byte_at(entries[i].key, range.depth);
            if (label < 0) {
                trie->nodes[node].value = entries[i].value;
            } else if (count > trie->nodes[node].first_child && trie->labels[count - 1] == label) {
                ranges[count - 1].end++;
            } else {
                trie->labels[count] = (unsigned char)label;
                ranges[count++] = (entry_range){i, i + 1, range.depth + 1};
            }
        }
    }
    trie->nodes[count].first_child = count;
}

token_trie rn_trie_build(file_reader *reader, trie_entry *entries, size_t count)
{
    token_trie trie = {0};
    if (reader->status != RN_OK) {
        return trie;
    }

    qsort(entries, count, sizeof *entries, compare_entries);
    size_t node_count = count_nodes(entries, count);
    if (node_count > MAX_NODES) {
        rn_reader_fail(reader, RN_LIMIT, "its tokens are past the limit of %d different beginnings",
                       MAX_NODES);
    }
    trie.nodes = rn_reader_allocate(reader, node_count + 1, sizeof *trie.nodes);
    trie.labels = rn_reader_allocate(reader, node_count, 1);

    entry_range *ranges = rn_reader_borrow(reader, node_count, sizeof *ranges);
    if (ranges) {
        ranges[TRIE_ROOT] = (entry_range){0, (uint32_t)count, 0};
        fill_nodes(&trie, entries, ranges);
    }
    free(ranges);
    return trie;
}

int32_t rn_trie_follow(const token_trie *trie, int32_t node, rn_string bytes)
{
    for (size_t i = 0; i < bytes.length && node != NO_NODE; i++) {
        node = trie_child(trie, node, bytes.bytes[i]);
    }
    return node;
}

int32_t rn_trie_find(const token_trie *trie, int32_t node, rn_string key)
{
    node = rn_trie_follow(trie, node, key);
    return node == NO_NODE ? NO_TOKEN : trie->nodes[node].value;
}

trie_match rn_trie_longest(const token_trie *trie, int32_t node, rn_string text)
{
    trie_match longest = {NO_TOKEN, 0};
    for (size_t i = 0; i < text.length && node != NO_NODE; i++) {
        node = trie_child(trie, node, text.bytes[i]);
        if (node != NO_NODE && trie->nodes[node].value != NO_TOKEN) {
            longest = (trie_match){trie->nodes[node].value, i + 1};
        }
    }
    return longest;
}
