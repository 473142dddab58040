/* What a card may hold, as a tree of rules, and checking a document against it. */
#ifndef RN_CARD_SCHEMA_H
#define RN_CARD_SCHEMA_H

#include "loaders/card/tree.h"

enum {
    CARD_VERSION = 1
};

typedef enum {
    RULE_SECTION, /* a mapping with the keys of `members` */
    RULE_NAMES,   /* a mapping from the model's names to what `members` points at */
    RULE_TEXT,
    RULE_PATH,
    RULE_CHOICE,  /* one of `words`, in either case */
    RULE_INTEGER, /* from `low` to `high`, or one of `words` */
    RULE_REAL,    /* from `low` to `high` */
    RULE_ARRAY,   /* a number, true, false or text, or lists of them to any depth */
} card_rule_kind;

typedef struct card_rule {
    const char *key; /* NULL ends a section's members */
    card_rule_kind kind;
    bool is_required;
    bool may_be_blank;
    bool is_list; /* of such values. One alone becomes a list of one. */
    double low;
    double high;
    const char *const *words; /* NULL ends them */
    const struct card_rule *members;

    /* What concerns several keys or items together. It sees them once each is valid. */
    rn_status (*check)(const card_node *node);
} card_rule;

extern const card_rule rn_card_format;

/* Gives each node its kind and value, and paths their folder. */
rn_status rn_card_validate(card_node *root);

#endif
