/* A card's section for tables. */
#ifndef RN_CARD_SECTIONS_TABLE_H
#define RN_CARD_SECTIONS_TABLE_H

#include "loaders/card/sections/section.h"
#include "runnel/card_sections.h"

extern const card_rule rn_card_table_rules[];

rn_status rn_card_read_table(const card_node *section, card_memory *memory,
                             rn_table_section *table);

#endif
