/* The keys of `stream`. */
#include "loaders/card/sections/stream.h"

enum {
    MAX_RATIO = 65536
};

static rn_status check_steps(const card_node *input)
{
    const card_node *window = rn_card_member(input, "window");
    const card_node *hop = rn_card_member(input, "hop");

    if (hop != NULL && window == NULL) {
        return CARD_MISTAKE(hop->place, "\"hop\" needs \"window\"");
    }
    if (hop != NULL && window->kind == NODE_INTEGER && hop->integer > window->integer) {
        return CARD_MISTAKE(hop->place, "a hop of %s is more than the window of %s", hop->text,
                            window->text);
    }
    return RN_OK;
}

static rn_status check_length(const card_node *length)
{
    const card_node *remainder = rn_card_member(length, "remainder");
    if (remainder->integer >= rn_card_member(length, "modulus")->integer) {
        return CARD_MISTAKE(remainder->place, "the remainder must be less than the modulus");
    }
    return RN_OK;
}

static const card_rule streamed_input[] = {
    {"window", INTEGER(1, INT32_MAX), .words = WORDS("all")},
    {"hop", INTEGER(1, INT32_MAX)},
    {"rate", INTEGER(1, MAX_RATIO)},
    {0},
};

static const card_rule length[] = {
    {"modulus", INTEGER(1, MAX_RATIO), .is_required = true},
    {"remainder", INTEGER(0, MAX_RATIO), .is_required = true},
    {0},
};

const card_rule rn_card_stream_rules[] = {
    {"axis", RULE_TEXT, .is_list = true, .is_required = true},
    {"state", NAMES(.kind = RULE_TEXT)},
    {"inputs", NAMES(.kind = RULE_SECTION, .members = streamed_input, .check = check_steps)},
    {"length_input", RULE_TEXT, .is_list = true},
    {"capacity", INTEGER(1, INT32_MAX)},
    {"quantum", INTEGER(1, INT32_MAX)},
    {"length", RULE_SECTION, .members = length, .check = check_length},
    {0},
};

static rn_card_streamed_input read_streamed_input(const card_node *input)
{
    const card_node *window = rn_card_member(input, "window");
    bool is_all = window != NULL && window->kind == NODE_TEXT;

    return (rn_card_streamed_input){
        .name = input->key,
        .window = is_all ? RN_CARD_WINDOW_ALL : rn_card_integer_of(input, "window"),
        .hop = rn_card_integer_of(input, "hop"),
        .rate = rn_card_integer_of(input, "rate"),
    };
}

rn_status rn_card_read_stream(const card_node *section, card_memory *memory, rn_card_stream *stream)
{
    const card_node *state_nodes = rn_card_member(section, "state");
    const card_node *input_nodes = rn_card_member(section, "inputs");
    rn_card_state *states = rn_card_allocate(memory, rn_card_count_of(state_nodes), sizeof *states);
    rn_card_streamed_input *inputs =
        rn_card_allocate(memory, rn_card_count_of(input_nodes), sizeof *inputs);

    *stream = (rn_card_stream){
        .states = states,
        .inputs = inputs,
        .capacity = rn_card_integer_of(section, "capacity"),
        .quantum = rn_card_integer_of(section, "quantum"),
        .modulus = rn_card_integer_of(rn_card_member(section, "length"), "modulus"),
        .remainder = rn_card_integer_of(rn_card_member(section, "length"), "remainder"),
    };
    if (states == NULL || inputs == NULL) {
        return STATUS_FAIL_MEMORY();
    }

    CARD_EACH (state, state_nodes) {
        states[stream->state_count++] = (rn_card_state){state->key, state->text};
    }
    CARD_EACH (input, input_nodes) {
        inputs[stream->input_count++] = read_streamed_input(input);
    }
    STATUS_TRY(rn_card_read_texts(rn_card_member(section, "length_input"), memory,
                                  &stream->length_inputs, &stream->length_input_count));
    return rn_card_read_texts(rn_card_member(section, "axis"), memory, &stream->axes,
                              &stream->axis_count);
}
