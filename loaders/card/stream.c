/* Turns a card's `stream` into the library's options. */
#include "loaders/card/card.h"

bool rn_card_has_stream(const rn_card *card)
{
    return rn_card_stream_section(card)->axis_count > 0;
}

int rn_card_sample_rate(const rn_card *card)
{
    const rn_card_port *input = NULL;
    for (size_t i = 0; (input = rn_card_input_at(card, i)); i++) {
        if (input->audio) {
            return input->audio->sample_rate;
        }
    }
    return 0;
}

bool rn_card_needs_stream(const rn_card *card)
{
    const rn_card_stream *stream = rn_card_stream_section(card);
    bool is_needed =
        stream->state_count > 0 || stream->input_count > 0 || stream->length_input_count > 0;

    const rn_card_port *output = NULL;
    for (size_t i = 0; (output = rn_card_output_at(card, i)) != NULL; i++) {
        is_needed |= output->segments != NULL;
    }
    return is_needed && rn_card_has_stream(card);
}

static rn_status apply_input(const rn_card_streamed_input *input, rn_stream_options *options)
{
    if (input->rate > 0) {
        STATUS_TRY(rn_stream_options_set_rate(options, input->name, input->rate));
    }
    if (input->window == 0) {
        return RN_OK;
    }

    /* To the library, a window of 0 is all frames so far. */
    bool is_all = input->window == RN_CARD_WINDOW_ALL;
    int64_t usual_hop = is_all ? 1 : input->window;
    return rn_stream_options_set_window(options, input->name, is_all ? 0 : input->window,
                                        input->hop > 0 ? input->hop : usual_hop);
}

static rn_status apply_sizes(const rn_card_stream *stream, rn_stream_options *options)
{
    if (stream->capacity > 0) {
        STATUS_TRY(rn_stream_options_set_capacity(options, stream->capacity));
    }
    if (stream->quantum > 0) {
        STATUS_TRY(rn_stream_options_set_quantum(options, stream->quantum));
    }
    if (stream->modulus > 0) {
        STATUS_TRY(rn_stream_options_set_remainder(options, stream->modulus, stream->remainder));
    }
    return RN_OK;
}

rn_status rn_card_apply_stream(const rn_card *card, rn_stream_options *options)
{
    const rn_card_stream *stream = rn_card_stream_section(card);

    for (size_t i = 0; i < stream->axis_count; i++) {
        STATUS_TRY(rn_stream_options_add_axis(options, stream->axes[i]));
    }
    for (size_t i = 0; i < stream->length_input_count; i++) {
        STATUS_TRY(rn_stream_options_set_length_input(options, stream->length_inputs[i]));
    }
    for (size_t i = 0; i < stream->state_count; i++) {
        const rn_card_state *state = &stream->states[i];
        STATUS_TRY(rn_stream_options_bind_state(options, state->output, state->input));
    }
    for (size_t i = 0; i < stream->input_count; i++) {
        STATUS_TRY(apply_input(&stream->inputs[i], options));
    }
    return apply_sizes(stream, options);
}
