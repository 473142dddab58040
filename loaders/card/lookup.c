/* Hands out a card's contents. */
#include "loaders/card/card.h"

#include <string.h>

static const card_contents *contents_of(const rn_card *card)
{
    static const card_contents nothing = {.generate.sampling = RN_SAMPLING_GREEDY};
    return card != NULL ? &card->contents : &nothing;
}

static const rn_card_port *find_port(const card_port_list *ports, const char *name)
{
    static const rn_card_port unlisted;

    for (size_t i = 0; i < ports->count; i++) {
        if (strcmp(ports->items[i].port.name, name) == 0) {
            return &ports->items[i].port;
        }
    }
    return &unlisted;
}

static const rn_card_port *port_at(const card_port_list *ports, size_t index)
{
    return index < ports->count ? &ports->items[index].port : NULL;
}

const rn_labels_section *rn_card_port_labels(const rn_card_port *port)
{
    if (port->boxes != NULL) {
        return &port->boxes->labels;
    }
    return port->mask != NULL ? &port->mask->labels : port->labels;
}

const rn_card_port *rn_card_input(const rn_card *card, const char *name)
{
    return find_port(&contents_of(card)->inputs, name);
}

const rn_card_port *rn_card_output(const rn_card *card, const char *name)
{
    return find_port(&contents_of(card)->outputs, name);
}

const rn_card_port *rn_card_input_at(const rn_card *card, size_t index)
{
    return port_at(&contents_of(card)->inputs, index);
}

const rn_card_port *rn_card_output_at(const rn_card *card, size_t index)
{
    return port_at(&contents_of(card)->outputs, index);
}

const rn_card_dim *rn_card_dim_at(const rn_card *card, size_t index)
{
    const card_contents *contents = contents_of(card);
    return index < contents->dim_count ? &contents->dims[index] : NULL;
}

bool rn_card_has_pins(const rn_card *card)
{
    return contents_of(card)->has_pins;
}

const rn_card_stream *rn_card_stream_section(const rn_card *card)
{
    return &contents_of(card)->stream;
}

const rn_text_section *rn_card_text(const rn_card *card)
{
    const rn_text_section *text = &contents_of(card)->text;
    return text->tokenizer != NULL ? text : NULL;
}

const rn_table_section *rn_card_table(const rn_card *card)
{
    return &contents_of(card)->table;
}

const rn_embed_section *rn_card_embed(const rn_card *card)
{
    return &contents_of(card)->embed;
}

const rn_generate_section *rn_card_generate(const rn_card *card)
{
    return &contents_of(card)->generate;
}

const rn_transcribe_section *rn_card_transcribe(const rn_card *card)
{
    return contents_of(card)->transcribe;
}
