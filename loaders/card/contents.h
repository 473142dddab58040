/* A checked document as the typed structs of runnel/card.h. */
#ifndef RN_CARD_CONTENTS_H
#define RN_CARD_CONTENTS_H

#include "loaders/card/memory.h"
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
        rn_boxes_section boxes;
        rn_mask_section mask;
    };
    rn_features_section features;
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
    bool has_features;
    rn_card_stream written_stream; /* about the file */
    rn_card_stream stream;         /* about the model that is loaded, with its features */
    rn_table_section table;
    rn_text_section text;
    rn_embed_section embed;
    rn_generate_section generate;
    const rn_transcribe_section *transcribe; /* or NULL */
} card_contents;

/* Fills `contents`, which is zeros. They borrow the document's text, and take lists from `memory`.
 */
rn_status rn_card_contents_read(const card_node *root, card_memory *memory,
                                card_contents *contents);

#endif
