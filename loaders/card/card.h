/* What rn_card holds, and what its parts share. */
#ifndef RN_CARD_CARD_H
#define RN_CARD_CARD_H

#include "loaders/card/contents.h"

struct rn_card {
    char *path;
    card_memory memory;
    card_contents contents;

    /* The document holds the contents' text, the values of pins, and the lines for messages. */
    card_node root;
    char *json;
};

/*
 * A card is made in three steps: begin, fill `root`, and finish with the status so far. The last
 * checks and reads the document, or else frees the card.
 */
rn_status rn_card_begin(const char *path, rn_card **card);
rn_status rn_card_finish(rn_status status, rn_card **card);

/* As rn_model_load on the card's model, with the card's line in a failure's message. */
rn_status rn_card_read_file(const rn_card *card, const rn_options *options, rn_model **model);

/* A quick load of the file alone, with no pins but the card's `dims`, for its names and shapes. */
rn_status rn_card_read_bare(const rn_card *card, const rn_options *options, rn_model **bare);

/* As rn_card_check_model, but for the file's own ports, which is what `stream` is about. */
rn_status rn_card_check_file(const rn_card *card, const rn_model *model);

/* Fails unless `name` is an axis of an input: a symbol, or INPUT:INDEX. */
rn_status rn_card_check_axis(const rn_model *model, const char *name, card_place place);

/* Fails, with the nearest name, unless the model lists such an input. */
rn_status rn_card_check_input(const rn_model *model, const char *name, card_place place);

#endif
