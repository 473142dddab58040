/* What the sections of a card share. Each has rules for its keys, and is read into a struct. */
#ifndef RN_CARD_SECTIONS_SECTION_H
#define RN_CARD_SECTIONS_SECTION_H

#include "loaders/card/memory.h"
#include "loaders/card/schema.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SECTION(...) .kind = RULE_SECTION, .members = ((const card_rule[]){__VA_ARGS__, {0}})
#define NAMES(...) .kind = RULE_NAMES, .members = (&(const card_rule){__VA_ARGS__})
#define INTEGER(from, to) .kind = RULE_INTEGER, .low = (from), .high = (to)
#define REAL(from, to) .kind = RULE_REAL, .low = (from), .high = (to)

/* A choice's value is its position, so its list follows an enum. "" stands for no word. */
#define CHOICE(list) .kind = RULE_CHOICE, .words = (list)
#define SWITCH CHOICE(WORDS("false", "true"))

/* The rest reads a checked section, which may be NULL. What it lacks is 0 or NULL. */

size_t rn_card_count_of(const card_node *node);

/* A whole number, the enum value of a choice, or 1 for a switch that is on. */
int64_t rn_card_integer_of(const card_node *section, const char *key);

/* Text or a path, which the document owns. */
const char *rn_card_text_of(const card_node *section, const char *key);

/* These two leave the value as it is when the key is absent. */
void rn_card_read_integer(const card_node *section, const char *key, int64_t *integer);
void rn_card_read_real(const card_node *section, const char *key, double *real);

rn_status rn_card_read_texts(const card_node *list, card_memory *memory, const char *const **texts,
                             size_t *count);
rn_status rn_card_read_integers(const card_node *list, card_memory *memory,
                                const int64_t **integers, size_t *count);

#endif
