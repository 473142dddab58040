/* Words a card's mistakes. */
#include "loaders/card/mistake.h"

#include "runtime/os/numbers.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MESSAGE_CAPACITY = 4096
};

void rn_card_set_message(card_place place, const char *format, ...)
{
    /* A long path must leave room for the fault itself. */
    char message[MESSAGE_CAPACITY];
    if (place.line > 0) {
        snprintf(message, sizeof message, "%.1000s:%zu: ", place.path, place.line);
    } else {
        snprintf(message, sizeof message, "%.1000s: ", place.path);
    }

    va_list arguments;
    va_start(arguments, format);
    rn_c_vsnprintf(message + strlen(message), sizeof message - strlen(message), format, arguments);
    va_end(arguments);

    rn_fail(RN_INVALID_MODEL, "%s", message);
}

rn_status rn_card_locate(card_place place, rn_status status)
{
    return status == RN_OK ? RN_OK : CARD_FAIL(status, place, "%s", rn_last_error());
}

void rn_card_offer(card_choices *choices, const char *word)
{
    rn_suggestion_offer(&choices->suggestion, word);

    size_t length = strlen(choices->list);
    snprintf(choices->list + length, sizeof choices->list - length, "%s \"%s\"",
             length == 0 ? "; the choices are" : ",", word);
}

const char *rn_card_advice(card_choices *choices)
{
    return choices->suggestion.nearest != NULL ? rn_suggestion_hint(&choices->suggestion)
                                               : choices->list;
}
