/* Finding the word that someone meant to type. The command uses it too. */
#ifndef RN_CARD_SUGGEST_H
#define RN_CARD_SUGGEST_H

#include <stddef.h>

/* Set `typed` and zero the rest, then offer each valid word. Words are borrowed. */
typedef struct {
    const char *typed;
    const char *nearest; /* NULL until a word is near enough */
    size_t distance;
    char hint[256];
} rn_suggestion;

void rn_suggestion_offer(rn_suggestion *suggestion, const char *word);

/* The end of a message: `; did you mean "word"?`, or nothing. Valid as long as `suggestion`. */
const char *rn_suggestion_hint(rn_suggestion *suggestion);

#endif
