/* Copies the values of a checked document into typed structs. What it lacks stays 0. */
#include "loaders/card/contents.h"

#include <math.h>
#include <stdlib.h>

enum {
    COLOURS = 3
};

static size_t count_of(const card_node *node)
{
    return node != NULL ? node->count : 0;
}

/* Zeros for each child of `node`, which may be NULL. The spare one keeps the size above 0. */
static void *allocate_for(const card_node *node, size_t size)
{
    return calloc(count_of(node) + 1, size);
}

/* A whole number, or the enum value of a choice. */
static int64_t integer_of(const card_node *section, const char *key)
{
    const card_node *member = rn_card_member(section, key);
    return member != NULL ? member->integer : 0;
}

/* Leaves `real` as it is when the key is absent. */
static void read_real(const card_node *section, const char *key, double *real)
{
    const card_node *member = rn_card_member(section, key);
    if (member != NULL) {
        *real = member->real;
    }
}

/* One number stands for all colours. */
static void read_colours(const card_node *section, const char *key, double colours[COLOURS])
{
    const card_node *list = rn_card_member(section, key);
    const card_node *item = list != NULL ? list->first : NULL;

    for (int i = 0; item != NULL && i < COLOURS; i++) {
        colours[i] = item->real;
        item = item->next != NULL ? item->next : item;
    }
}

static rn_status read_texts(const card_node *list, const char *const **texts, size_t *count)
{
    const char **items = allocate_for(list, sizeof *items);
    if (items == NULL) {
        return CARD_FAIL_MEMORY();
    }

    CARD_EACH (item, list) {
        items[(*count)++] = item->text;
    }
    *texts = items;
    return RN_OK;
}

static rn_image_section read_image(const card_node *section)
{
    rn_image_section image = {
        .width = integer_of(section, "width"),
        .height = integer_of(section, "height"),
        .shorter_edge = integer_of(section, "shorter_edge"),
        .fit = (rn_image_fit)integer_of(section, "fit"),
        .filter = (rn_image_filter)integer_of(section, "filter"),
        .channels = (rn_image_channels)integer_of(section, "channels"),
        .layout = (rn_image_layout)integer_of(section, "layout"),
    };
    read_real(section, "full_scale", &image.full_scale);
    read_colours(section, "mean", image.mean);
    read_colours(section, "std", image.std);

    double fill[COLOURS] = {0};
    read_colours(section, "fill", fill);
    for (int i = 0; i < COLOURS; i++) {
        image.fill[i] = (uint8_t)rint(fill[i]);
    }
    return image;
}

static rn_audio_section read_audio(const card_node *section)
{
    int channels = (int)integer_of(section, "channels");
    return (rn_audio_section){
        .sample_rate = (int)integer_of(section, "sample_rate"),
        .channels = channels > 0 ? channels : 1,
    };
}

static rn_segments_section read_segments(const card_node *section)
{
    rn_segments_section segments = RN_SEGMENTS_DEFAULTS;
    read_real(section, "threshold", &segments.threshold);
    read_real(section, "max_gap", &segments.max_gap);
    return segments;
}

static rn_status read_labels(const card_node *section, rn_labels_section *labels)
{
    const card_node *file = rn_card_member(section, "file");
    *labels = (rn_labels_section){
        .file = file != NULL ? file->text : NULL,
        .activation = (rn_score_activation)integer_of(section, "activation"),
        .top_k = (size_t)integer_of(section, "top_k"),
    };
    return read_texts(rn_card_member(section, "names"), &labels->names, &labels->name_count);
}

static rn_status read_port(const card_node *node, card_port *entry)
{
    entry->port.name = node->key;

    if (rn_card_member(node, "image") != NULL) {
        entry->image = read_image(node->first);
        entry->port.image = &entry->image;
    } else if (rn_card_member(node, "audio") != NULL) {
        entry->audio = read_audio(node->first);
        entry->port.audio = &entry->audio;
    } else if (rn_card_member(node, "segments") != NULL) {
        entry->segments = read_segments(node->first);
        entry->port.segments = &entry->segments;
    } else if (rn_card_member(node, "labels") != NULL) {
        CARD_TRY(read_labels(node->first, &entry->labels));
        entry->port.labels = &entry->labels;
    }
    return RN_OK;
}

static rn_status read_ports(const card_node *mapping, card_port_list *ports)
{
    ports->items = allocate_for(mapping, sizeof *ports->items);
    if (ports->items == NULL) {
        return CARD_FAIL_MEMORY();
    }

    CARD_EACH (node, mapping) {
        CARD_TRY(read_port(node, &ports->items[ports->count++]));
    }
    return RN_OK;
}

static rn_status read_dims(const card_node *mapping, card_contents *contents)
{
    contents->dims = allocate_for(mapping, sizeof *contents->dims);
    if (contents->dims == NULL) {
        return CARD_FAIL_MEMORY();
    }

    CARD_EACH (dim, mapping) {
        contents->dims[contents->dim_count++] = (rn_card_dim){dim->key, dim->integer};
    }
    return RN_OK;
}

static rn_card_streamed_input read_streamed_input(const card_node *input)
{
    const card_node *window = rn_card_member(input, "window");
    bool is_all = window != NULL && window->kind == NODE_TEXT;

    return (rn_card_streamed_input){
        .name = input->key,
        .window = is_all ? RN_CARD_WINDOW_ALL : integer_of(input, "window"),
        .hop = integer_of(input, "hop"),
        .rate = integer_of(input, "rate"),
    };
}

static rn_status read_stream(const card_node *section, rn_card_stream *stream)
{
    const card_node *state_nodes = rn_card_member(section, "state");
    const card_node *input_nodes = rn_card_member(section, "inputs");
    rn_card_state *states = allocate_for(state_nodes, sizeof *states);
    rn_card_streamed_input *inputs = allocate_for(input_nodes, sizeof *inputs);

    *stream = (rn_card_stream){
        .states = states,
        .inputs = inputs,
        .capacity = integer_of(section, "capacity"),
        .quantum = integer_of(section, "quantum"),
        .modulus = integer_of(rn_card_member(section, "length"), "modulus"),
        .remainder = integer_of(rn_card_member(section, "length"), "remainder"),
    };
    if (states == NULL || inputs == NULL) {
        return CARD_FAIL_MEMORY();
    }

    CARD_EACH (state, state_nodes) {
        states[stream->state_count++] = (rn_card_state){state->key, state->text};
    }
    CARD_EACH (input, input_nodes) {
        inputs[stream->input_count++] = read_streamed_input(input);
    }
    CARD_TRY(read_texts(rn_card_member(section, "length_input"), &stream->length_inputs,
                        &stream->length_input_count));
    return read_texts(rn_card_member(section, "axis"), &stream->axes, &stream->axis_count);
}

rn_status rn_card_contents_read(const card_node *root, card_contents *contents)
{
    contents->model_path = rn_card_member(root, "model")->text;
    contents->has_pins = count_of(rn_card_member(root, "pins")) > 0;

    CARD_TRY(read_dims(rn_card_member(root, "dims"), contents));
    CARD_TRY(read_ports(rn_card_member(root, "inputs"), &contents->inputs));
    CARD_TRY(read_ports(rn_card_member(root, "outputs"), &contents->outputs));
    return read_stream(rn_card_member(root, "stream"), &contents->stream);
}

void rn_card_contents_release(card_contents *contents)
{
    for (size_t i = 0; i < contents->outputs.count; i++) {
        const rn_labels_section *labels = contents->outputs.items[i].port.labels;
        if (labels != NULL) {
            free((void *)labels->names);
        }
    }

    free(contents->dims);
    free(contents->inputs.items);
    free(contents->outputs.items);
    free((void *)contents->stream.axes);
    free((void *)contents->stream.length_inputs);
    free((void *)contents->stream.states);
    free((void *)contents->stream.inputs);
}
