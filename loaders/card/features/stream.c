/* A card's `stream` is about its file. This restates it for the model that takes and gives sound.
 */
#include "loaders/card/features/stream.h"

#include <stdio.h>
#include <string.h>

bool rn_card_goes_in_steps(const rn_card_stream *stream)
{
    bool has_window = false;
    for (size_t i = 0; i < stream->input_count; i++) {
        has_window |= stream->inputs[i].window != 0;
    }
    return has_window || stream->state_count > 0;
}

/* The port with features whose name is the first `length` bytes of `word`. NULL asks for any. */
static const rn_card_port *find_featured(const card_port_list *ports, const char *word,
                                         size_t length)
{
    for (size_t i = 0; i < ports->count; i++) {
        const rn_card_port *port = &ports->items[i].port;
        if (port->features != NULL && (word == NULL || (strlen(port->name) == length &&
                                                        !strncmp(port->name, word, length)))) {
            return port;
        }
    }
    return NULL;
}

/* NULL when there is no memory. */
static const char *restate_axis(const card_contents *contents, const char *axis,
                                card_memory *memory)
{
    const char *colon = strrchr(axis, ':');
    size_t length = colon != NULL ? (size_t)(colon - axis) : 0;
    if (find_featured(&contents->inputs, colon != NULL ? axis : NULL, length) != NULL) {
        return CARD_SAMPLES_SYMBOL;
    }
    if (colon == NULL || find_featured(&contents->outputs, axis, length) == NULL) {
        return axis;
    }

    char *restated = rn_card_allocate(memory, length + sizeof ":1", 1);
    if (restated != NULL) {
        snprintf(restated, length + sizeof ":1", "%.*s:1", (int)length, axis);
    }
    return restated;
}

static rn_status check_steps(const card_node *section, const card_contents *contents)
{
    bool has_only_features = true;
    for (size_t i = 0; i < contents->stream.axis_count; i++) {
        has_only_features &= strcmp(contents->stream.axes[i], CARD_SAMPLES_SYMBOL) == 0;
    }
    for (size_t i = 0; i < contents->inputs.count; i++) {
        const rn_card_port *input = &contents->inputs.items[i].port;
        has_only_features &= input->audio == NULL || input->features != NULL;
    }

    for (size_t i = 0; i < contents->written_stream.input_count; i++) {
        const rn_card_streamed_input *input = &contents->written_stream.inputs[i];
        has_only_features &=
            find_featured(&contents->inputs, input->name, strlen(input->name)) != NULL;
        if (input->window == RN_CARD_WINDOW_ALL) {
            return CARD_MISTAKE(section->place, "a window of all does not go with \"features\"");
        }
    }

    if (!has_only_features || find_featured(&contents->inputs, NULL, 0) == NULL) {
        return CARD_MISTAKE(section->place, "a model that goes in steps needs \"features\" on all "
                                            "of its streamed inputs, or on none of its ports");
    }
    return RN_OK;
}

rn_status rn_card_restate_stream(const card_node *section, card_memory *memory,
                                 card_contents *contents)
{
    const rn_card_stream *written = &contents->written_stream;
    bool has_front_end = find_featured(&contents->inputs, NULL, 0) != NULL;
    contents->has_features = has_front_end || find_featured(&contents->outputs, NULL, 0) != NULL;
    contents->stream = *written;
    if (!contents->has_features) {
        return RN_OK;
    }
    if (has_front_end && written->length_input_count > 0) {
        return CARD_MISTAKE(section->place, "\"length_input\" belongs under \"features\" here");
    }

    const char **axes = rn_card_allocate(memory, written->axis_count, sizeof *axes);
    for (size_t i = 0; i < written->axis_count; i++) {
        if (axes == NULL || (axes[i] = restate_axis(contents, written->axes[i], memory)) == NULL) {
            return STATUS_FAIL_MEMORY();
        }
    }
    contents->stream.axes = axes;

    if (!rn_card_goes_in_steps(written)) {
        return RN_OK;
    }
    contents->stream.state_count = 0;
    contents->stream.input_count = 0;
    return check_steps(section, contents);
}
