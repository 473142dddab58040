/* A map from strings to numbers, which can be followed a byte at a time. */
#ifndef RN_TOKENIZER_TRIE_H
#define RN_TOKENIZER_TRIE_H

#include "pipeline/text/tokenizer/reader.h"

#include <string.h>

enum {
    NO_TOKEN = -1,
    TRIE_ROOT = 0,
    NO_NODE = -1,
};

/* Nodes are in breadth-first order, so a node's children end where those of the next one start. */
typedef struct {
    int32_t first_child;
    int32_t value; /* or NO_TOKEN */
} trie_node;

typedef struct {
    trie_node *nodes;
    unsigned char *labels; /* the byte that leads to each node */
} token_trie;

typedef struct {
    rn_string key;
    int32_t value;
} trie_entry;

/* Sorts the entries, which it does not keep. Of those with one key, the largest value counts. */
token_trie rn_trie_build(file_reader *reader, trie_entry *entries, size_t count);

/* The node that one more byte leads to, or NO_NODE. */
static inline int32_t trie_child(const token_trie *trie, int32_t node, char byte)
{
    int32_t first = trie->nodes[node].first_child;
    size_t count = (size_t)(trie->nodes[node + 1].first_child - first);
    const unsigned char *label = memchr(trie->labels + first, byte, count);
    return label ? (int32_t)(label - trie->labels) : NO_NODE;
}

/* These take NO_NODE too, from which nothing is found. */
int32_t rn_trie_follow(const token_trie *trie, int32_t node, rn_string bytes);
int32_t rn_trie_find(const token_trie *trie, int32_t node, rn_string key);

typedef struct {
    int32_t value;
    size_t length; /* 0 if there is none */
} trie_match;

/* The longest start of `text` that leads from `node` to a value. */
trie_match rn_trie_longest(const token_trie *trie, int32_t node, rn_string text);

#endif
