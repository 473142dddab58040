/* Turns a card's `stream` into the library's options. */
#include "loaders/card/card.h"

enum {
    WINDOW_ALL = 0
};

bool rn_card_has_stream(const rn_card *card)
{
    return rn_card_member(&card->root, "stream") != NULL;
}

static rn_status apply_input(const card_node *input, rn_stream_options *options)
{
    const card_node *rate = rn_card_member(input, "rate");
    if (rate != NULL) {
        CARD_TRY(rn_stream_options_set_rate(options, input->key, rate->integer));
    }

    const card_node *window = rn_card_member(input, "window");
    if (window == NULL) {
        return RN_OK;
    }

    const card_node *hop = rn_card_member(input, "hop");
    int64_t size = window->kind == NODE_INTEGER ? window->integer : WINDOW_ALL;
    int64_t usual_hop = size == WINDOW_ALL ? 1 : size;
    return rn_stream_options_set_window(options, input->key, size,
                                        hop != NULL ? hop->integer : usual_hop);
}

static rn_status apply_sizes(const card_node *stream, rn_stream_options *options)
{
    const card_node *capacity = rn_card_member(stream, "capacity");
    if (capacity != NULL) {
        CARD_TRY(rn_stream_options_set_capacity(options, capacity->integer));
    }

    const card_node *quantum = rn_card_member(stream, "quantum");
    if (quantum != NULL) {
        CARD_TRY(rn_stream_options_set_quantum(options, quantum->integer));
    }

    const card_node *length = rn_card_member(stream, "length");
    if (length == NULL) {
        return RN_OK;
    }
    return rn_stream_options_set_remainder(options, rn_card_member(length, "modulus")->integer,
                                           rn_card_member(length, "remainder")->integer);
}

rn_status rn_card_apply_stream(const rn_card *card, rn_stream_options *options)
{
    const card_node *stream = rn_card_member(&card->root, "stream");

    CARD_EACH (axis, rn_card_member(stream, "axis")) {
        CARD_TRY(rn_stream_options_add_axis(options, axis->text));
    }
    CARD_EACH (binding, rn_card_member(stream, "state")) {
        CARD_TRY(rn_stream_options_bind_state(options, binding->key, binding->text));
    }
    CARD_EACH (input, rn_card_member(stream, "inputs")) {
        CARD_TRY(apply_input(input, options));
    }
    return apply_sizes(stream, options);
}
