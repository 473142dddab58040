/* The constants of a front end: its window and its mel filters. */
#ifndef RN_CARD_FEATURES_TABLES_H
#define RN_CARD_FEATURES_TABLES_H

#include "runnel/builder.h"
#include "runnel/card_sections.h"

/* [frame size]. A shorter window stands in the middle of zeros. */
rn_status rn_emit_window(rn_builder *builder, const rn_features_section *section,
                         const rn_wire **window);

/* [bins of the FFT, mels]. */
rn_status rn_emit_mel_filters(rn_builder *builder, const rn_features_section *section,
                              int sample_rate, const rn_wire **filters);

#endif
