/* A card's section for the names of classes. */
#ifndef RN_CARD_SECTIONS_LABELS_H
#define RN_CARD_SECTIONS_LABELS_H

#include "loaders/card/sections/section.h"
#include "runnel/card_sections.h"

/* The keys of every section that has classes. */
#define CLASS_RULES                                                                           \
    {"file", .kind = RULE_PATH}, {"names", RULE_TEXT, .is_list = true, .may_be_blank = true}, \
    {                                                                                         \
        "activation", CHOICE(rn_card_activations)                                             \
    }

extern const char *const rn_card_activations[];
extern const card_rule rn_card_labels_rules[];

rn_status rn_card_check_labels(const card_node *labels);
rn_status rn_card_read_labels(const card_node *section, card_memory *memory,
                              rn_labels_section *labels);

#endif
