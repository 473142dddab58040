/* A card's sections for sound, and for stretches of time. */
#ifndef RN_CARD_SECTIONS_SOUND_H
#define RN_CARD_SECTIONS_SOUND_H

#include "loaders/card/sections/section.h"
#include "runnel/card_sections.h"

extern const card_rule rn_card_input_audio_rules[];
extern const card_rule rn_card_output_audio_rules[];
extern const card_rule rn_card_segments_rules[];

rn_audio_section rn_card_read_audio(const card_node *section);
rn_segments_section rn_card_read_segments(const card_node *section);

#endif
