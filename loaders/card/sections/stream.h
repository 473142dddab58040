/* A card's section for streaming. */
#ifndef RN_CARD_SECTIONS_STREAM_H
#define RN_CARD_SECTIONS_STREAM_H

#include "loaders/card/sections/section.h"
#include "runnel/card.h"

extern const card_rule rn_card_stream_rules[];

rn_status rn_card_read_stream(const card_node *section, card_memory *memory,
                              rn_card_stream *stream);

#endif
