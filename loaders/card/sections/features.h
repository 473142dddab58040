/* A card's section for the features that a model takes or gives in place of sound. */
#ifndef RN_CARD_SECTIONS_FEATURES_H
#define RN_CARD_SECTIONS_FEATURES_H

#include "loaders/card/sections/section.h"
#include "runnel/card_sections.h"

extern const card_rule rn_card_input_features_rules[];
extern const card_rule rn_card_output_features_rules[];

/* What the kind `whisper` stands for. */
rn_features_section rn_card_whisper_features(void);

/* Fills in what the section's kind implies, and checks the whole. */
rn_status rn_card_read_features(const card_node *section, int sample_rate, card_memory *memory,
                                rn_features_section *features);

#endif
