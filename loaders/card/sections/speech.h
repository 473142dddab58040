/* A card's section for models that transcribe. */
#ifndef RN_CARD_SECTIONS_SPEECH_H
#define RN_CARD_SECTIONS_SPEECH_H

#include "loaders/card/sections/section.h"
#include "runnel/card_sections.h"

extern const card_rule rn_card_transcribe_rules[];
rn_status rn_card_check_transcribe(const card_node *section);

/* Leaves `transcribe` NULL for a NULL section. */
rn_status rn_card_read_transcribe(const card_node *section, card_memory *memory,
                                  const rn_transcribe_section **transcribe);

#endif
