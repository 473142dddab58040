/* The work of joining a card's front and back ends to its model. */
#ifndef RN_CARD_FEATURES_JOINING_H
#define RN_CARD_FEATURES_JOINING_H

#include "loaders/card/card.h"
#include "loaders/card/features/layout.h"
#include "loaders/card/features/stream.h"

/* An input or an output of the file. */
typedef struct {
    const rn_port *port;
    const rn_card_port *sections;
    feature_layout layout; /* if it has features */
    const rn_wire *wire;   /* with features, they are in their own order of axes */
} joined_port;

typedef struct {
    const rn_card *card;
    const rn_model *bare;         /* the file alone, for its names and shapes */
    const rn_card_stream *stream; /* as the card has it, which is about the file */
    rn_builder *builder;
    card_memory memory;

    joined_port *inputs; /* those with features */
    size_t input_count;
    joined_port *outputs; /* all but the state */
    size_t output_count;
} card_joining;

/* Loads the card's model between its front and back ends. */
rn_status rn_card_join(const rn_card *card, const rn_model *bare, const rn_options *options,
                       rn_model **model);

/*
 * Adds the file's graph to `builder`, from the wires of the job's inputs to those of its outputs.
 * `states` has a wire for each piece of the card's state, and gets its next value; or is NULL.
 */
rn_status rn_emit_model(card_joining *job, rn_builder *builder, const rn_wire **states);

/* The same for a model that goes in steps, as the body of a Scan that carries its state. */
rn_status rn_emit_steps(card_joining *job);

#endif
