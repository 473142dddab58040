/* Reporting what is wrong with a card, through rn_last_error. */
#ifndef RN_CARD_MISTAKE_H
#define RN_CARD_MISTAKE_H

#include "loaders/base/try.h"
#include "loaders/card/suggest.h"

/* A line counts from 1, and 0 stands for the whole file. */
typedef struct {
    const char *path;
    size_t line;
} card_place;

/* The arguments may quote the old message. */
void rn_card_set_message(card_place place, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Macros, so that static analysis sees which status results. */
#define CARD_FAIL(status, place, ...) (rn_card_set_message(place, __VA_ARGS__), (status))
#define CARD_MISTAKE(place, ...) CARD_FAIL(RN_INVALID_MODEL, place, __VA_ARGS__)

/* Passes on the status of a call into the library, with the place before a failure's message. */
rn_status rn_card_locate(card_place place, rn_status status);

/* The words that would have been right. Set `suggestion.typed` and zero the rest. */
typedef struct {
    rn_suggestion suggestion;
    char list[1024];
} card_choices;

void rn_card_offer(card_choices *choices, const char *word);

/* The end of a message: the nearest word, or else all of them. Valid as long as `choices`. */
const char *rn_card_advice(card_choices *choices);

#endif
