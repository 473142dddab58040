/* A YAML document as a tree whose nodes know their lines. */
#ifndef RN_CARD_TREE_H
#define RN_CARD_TREE_H

#include "loaders/card/mistake.h"

#include <stdbool.h>
#include <stdint.h>

/* A scalar is read as text or as nothing. The schema gives it one of the later kinds. */
typedef enum {
    NODE_NOTHING,
    NODE_LIST,
    NODE_MAPPING,
    NODE_TEXT,
    NODE_INTEGER,
    NODE_REAL,
} card_node_kind;

typedef struct card_node {
    card_node_kind kind;
    card_place place; /* of its key, if it has one */
    char *key;        /* NULL outside a mapping */
    char *text;       /* NULL for a list or a mapping */
    int64_t integer;  /* for a choice, the position of its word */
    double real;      /* an integer has this too */

    struct card_node *first;
    struct card_node *next;
    size_t count;
} card_node;

#define CARD_EACH(item, parent)                                                          \
    for (card_node * (item) = (parent) != NULL ? (parent)->first : NULL; (item) != NULL; \
         (item) = (item)->next)

/* Reads into `root`, which is zeros, and borrows `path`. Release the tree even when this fails. */
rn_status rn_card_tree_read(const char *path, card_node *root);
void rn_card_tree_release(card_node *node);

/* NULL when there is no such key, or no mapping. */
card_node *rn_card_member(const card_node *mapping, const char *key);

#endif
