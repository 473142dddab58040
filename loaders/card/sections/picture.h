/* A card's sections for pictures. */
#ifndef RN_CARD_SECTIONS_PICTURE_H
#define RN_CARD_SECTIONS_PICTURE_H

#include "loaders/card/sections/section.h"
#include "runnel/card_sections.h"

extern const char *const rn_card_layouts[];
extern const card_rule rn_card_input_image_rules[];
extern const card_rule rn_card_output_image_rules[];

rn_status rn_card_check_image(const card_node *image);
rn_image_section rn_card_read_image(const card_node *section);

#endif
