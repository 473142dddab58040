/* Copies the values of a checked document into typed structs. What it lacks stays 0. */
#include "loaders/card/contents.h"

#include "loaders/card/features/stream.h"
#include "loaders/card/sections/features.h"
#include "loaders/card/sections/labels.h"
#include "loaders/card/sections/picture.h"
#include "loaders/card/sections/sound.h"
#include "loaders/card/sections/speech.h"
#include "loaders/card/sections/stream.h"
#include "loaders/card/sections/table.h"
#include "loaders/card/sections/text.h"
#include "loaders/card/sections/vision.h"

static rn_status read_sound(const card_node *audio, card_memory *memory, card_port *entry)
{
    entry->audio = rn_card_read_audio(audio);
    entry->port.audio = &entry->audio;

    const card_node *features = rn_card_member(audio, "features");
    if (features == NULL) {
        return RN_OK;
    }
    entry->port.features = &entry->features;
    return rn_card_read_features(features, entry->audio.sample_rate, memory, &entry->features);
}

static rn_status read_port(const card_node *node, card_memory *memory, card_port *entry)
{
    entry->port.name = node->key;

    if (rn_card_member(node, "image") != NULL) {
        entry->image = rn_card_read_image(node->first);
        entry->port.image = &entry->image;
    } else if (rn_card_member(node, "audio") != NULL) {
        STATUS_TRY(read_sound(node->first, memory, entry));
    } else if (rn_card_member(node, "segments") != NULL) {
        entry->segments = rn_card_read_segments(node->first);
        entry->port.segments = &entry->segments;
    } else if (rn_card_member(node, "labels") != NULL) {
        STATUS_TRY(rn_card_read_labels(node->first, memory, &entry->labels));
        entry->port.labels = &entry->labels;
    } else if (rn_card_member(node, "boxes") != NULL) {
        STATUS_TRY(rn_card_read_boxes(node->first, memory, &entry->boxes));
        entry->port.boxes = &entry->boxes;
    } else if (rn_card_member(node, "mask") != NULL) {
        STATUS_TRY(rn_card_read_mask(node->first, memory, &entry->mask));
        entry->port.mask = &entry->mask;
    }
    return RN_OK;
}

static rn_status read_ports(const card_node *mapping, card_memory *memory, card_port_list *ports)
{
    ports->items = rn_card_allocate(memory, rn_card_count_of(mapping), sizeof *ports->items);
    if (ports->items == NULL) {
        return STATUS_FAIL_MEMORY();
    }

    CARD_EACH (node, mapping) {
        STATUS_TRY(read_port(node, memory, &ports->items[ports->count++]));
    }
    return RN_OK;
}

static rn_status read_dims(const card_node *mapping, card_memory *memory, card_contents *contents)
{
    contents->dims = rn_card_allocate(memory, rn_card_count_of(mapping), sizeof *contents->dims);
    if (contents->dims == NULL) {
        return STATUS_FAIL_MEMORY();
    }

    CARD_EACH (dim, mapping) {
        contents->dims[contents->dim_count++] = (rn_card_dim){dim->key, dim->integer};
    }
    return RN_OK;
}

rn_status rn_card_contents_read(const card_node *root, card_memory *memory, card_contents *contents)
{
    contents->model_path = rn_card_text_of(root, "model");
    contents->has_pins = rn_card_count_of(rn_card_member(root, "pins")) > 0;
    contents->text = rn_card_read_text(rn_card_member(root, "text"));

    STATUS_TRY(read_dims(rn_card_member(root, "dims"), memory, contents));
    STATUS_TRY(read_ports(rn_card_member(root, "inputs"), memory, &contents->inputs));
    STATUS_TRY(read_ports(rn_card_member(root, "outputs"), memory, &contents->outputs));
    STATUS_TRY(rn_card_read_table(rn_card_member(root, "table"), memory, &contents->table));
    STATUS_TRY(rn_card_read_embed(rn_card_member(root, "embed"), memory, &contents->embed));
    STATUS_TRY(
        rn_card_read_generate(rn_card_member(root, "generate"), memory, &contents->generate));
    STATUS_TRY(
        rn_card_read_transcribe(rn_card_member(root, "transcribe"), memory, &contents->transcribe));

    const card_node *stream = rn_card_member(root, "stream");
    STATUS_TRY(rn_card_read_stream(stream, memory, &contents->written_stream));
    return rn_card_restate_stream(stream, memory, contents);
}
