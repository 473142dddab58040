/* A card's sections for what a model sees in a picture. */
#ifndef RN_CARD_SECTIONS_VISION_H
#define RN_CARD_SECTIONS_VISION_H

#include "loaders/card/sections/section.h"
#include "runnel/card_sections.h"

extern const card_rule rn_card_boxes_rules[];
extern const card_rule rn_card_mask_rules[];

rn_status rn_card_check_boxes(const card_node *boxes);
rn_status rn_card_read_boxes(const card_node *section, card_memory *memory,
                             rn_boxes_section *boxes);
rn_status rn_card_read_mask(const card_node *section, card_memory *memory, rn_mask_section *mask);

#endif
