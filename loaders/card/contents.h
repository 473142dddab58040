/* A checked document as the typed structs of runnel/card.h. */
#ifndef RN_CARD_CONTENTS_H
#define RN_CARD_CONTENTS_H

#include "loaders/card/tree.h"
#include "runnel/card.h"

/* One input or output, with room for the section that its public part points at. */
typedef struct {
    rn_card_port port;
    union {
        rn_image_section image;
        rn_audio_section audio;
        rn_labels_section labels;
        rn_segments_section segments;
    };
} card_port;

typedef struct {
    card_port *items;
    size_t count;
} card_port_list;

typedef struct {
    const char *model_path;
    rn_card_dim *dims;
    size_t dim_count;
    bool has_pins;
    card_port_list inputs;
    card_port_list outputs;
    rn_card_stream stream;
} card_contents;

/* Fills `contents`, which is zeros, and borrows the document's text. Release them either way. */
rn_status rn_card_contents_read(const card_node *root, card_contents *contents);
void rn_card_contents_release(card_contents *contents);

#endif
