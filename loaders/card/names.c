/* Checks the names in a card against its model's. */
#include "loaders/card/card.h"

#include <stdlib.h>
#include <string.h>

enum {
    SYMBOL_CAPACITY = 512
};

/* rn_model_input or rn_model_output. */
typedef const rn_port *port_getter(const rn_model *model, size_t index);

static rn_status check_port(const rn_model *model, port_getter *get_port, const char *name,
                            card_place place)
{
    card_choices choices = {.suggestion.typed = name};

    const rn_port *port = NULL;
    for (size_t i = 0; (port = get_port(model, i)) != NULL; i++) {
        if (strcmp(rn_port_name(port), name) == 0) {
            return RN_OK;
        }
        rn_card_offer(&choices, rn_port_name(port));
    }
    return CARD_MISTAKE(place, "the model has no %s \"%s\"%s",
                        get_port == rn_model_input ? "input" : "output", name,
                        rn_card_advice(&choices));
}

rn_status rn_card_check_input(const rn_model *model, const char *name, card_place place)
{
    return check_port(model, rn_model_input, name, place);
}

/* Where the rank is unknown, the index is left for the stream to check. */
static bool is_position_in(const rn_port *port, const char *name)
{
    size_t length = strlen(rn_port_name(port));
    if (strncmp(name, rn_port_name(port), length) != 0 || name[length] != ':') {
        return false;
    }

    const char *digits = name + length + 1;
    char *end = NULL;
    long index = strtol(digits, &end, 10);
    int rank = rn_port_rank(port);
    return end != digits && *end == '\0' && (rank < 0 || (index >= -rank && index < rank));
}

rn_status rn_card_check_axis(const rn_model *model, const char *name, card_place place)
{
    card_choices choices = {.suggestion.typed = name};
    char symbol[SYMBOL_CAPACITY];
    char nearest[SYMBOL_CAPACITY];

    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        const rn_port *input = rn_model_input(model, i);
        if (is_position_in(input, name)) {
            return RN_OK;
        }

        for (int axis = 0; axis < rn_port_rank(input); axis++) {
            if (rn_port_size(input, axis) >= 0) {
                continue;
            }
            rn_dim_print(rn_port_dim(input, axis), symbol, sizeof symbol);
            if (strcmp(symbol, name) == 0) {
                return RN_OK;
            }

            /* The choices borrow the nearest word, and the next symbol would overwrite it. */
            rn_card_offer(&choices, symbol);
            if (choices.suggestion.nearest == symbol) {
                choices.suggestion.nearest = memcpy(nearest, symbol, strlen(symbol) + 1);
            }
        }
    }
    return CARD_MISTAKE(place, "\"%s\" is neither a symbol of the model's inputs nor INPUT:INDEX%s",
                        name, rn_card_advice(&choices));
}

static bool is_axis_of_output(const rn_model *model, const char *name)
{
    for (size_t i = 0; i < rn_model_output_count(model); i++) {
        if (is_position_in(rn_model_output(model, i), name)) {
            return true;
        }
    }
    return false;
}

static rn_status check_keys(const rn_model *model, port_getter *get_port, const card_node *mapping)
{
    CARD_EACH (member, mapping) {
        STATUS_TRY(check_port(model, get_port, member->key, member->place));
    }
    return RN_OK;
}

static rn_status check_ports(const rn_card *card, const rn_model *model)
{
    STATUS_TRY(check_keys(model, rn_model_input, rn_card_member(&card->root, "inputs")));
    return check_keys(model, rn_model_output, rn_card_member(&card->root, "outputs"));
}

rn_status rn_card_check_file(const rn_card *card, const rn_model *model)
{
    STATUS_TRY(check_ports(card, model));

    CARD_EACH (output, rn_card_member(&card->root, "outputs")) {
        const card_node *scores = rn_card_member(rn_card_member(output, "boxes"), "scores");
        STATUS_TRY(scores ? check_port(model, rn_model_output, scores->text, scores->place)
                          : RN_OK);
    }

    const card_node *stream = rn_card_member(&card->root, "stream");
    CARD_EACH (axis, rn_card_member(stream, "axis")) {
        STATUS_TRY(is_axis_of_output(model, axis->text)
                       ? RN_OK
                       : rn_card_check_axis(model, axis->text, axis->place));
    }
    CARD_EACH (input, rn_card_member(stream, "length_input")) {
        STATUS_TRY(check_port(model, rn_model_input, input->text, input->place));
    }
    CARD_EACH (binding, rn_card_member(stream, "state")) {
        STATUS_TRY(check_port(model, rn_model_output, binding->key, binding->place));
        STATUS_TRY(check_port(model, rn_model_input, binding->text, binding->place));
    }
    return check_keys(model, rn_model_input, rn_card_member(stream, "inputs"));
}

rn_status rn_card_check_model(const rn_card *card, const rn_model *model)
{
    return card->contents.has_features ? check_ports(card, model) : rn_card_check_file(card, model);
}
