/* A card's sections for models of text. */
#ifndef RN_CARD_SECTIONS_TEXT_H
#define RN_CARD_SECTIONS_TEXT_H

#include "loaders/card/sections/section.h"
#include "runnel/card_sections.h"

extern const card_rule rn_card_text_rules[];
extern const card_rule rn_card_embed_rules[];
extern const card_rule rn_card_generate_rules[];

rn_text_section rn_card_read_text(const card_node *section);
rn_status rn_card_read_embed(const card_node *section, card_memory *memory,
                             rn_embed_section *embed);
rn_status rn_card_read_generate(const card_node *section, card_memory *memory,
                                rn_generate_section *generate);

#endif
