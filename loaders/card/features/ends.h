/*
 * Front and back ends as nodes. Sound is [channels, samples], and features are [channels, frames,
 * bins, parts]. The sections must have passed rn_features_check.
 */
#ifndef RN_CARD_FEATURES_ENDS_H
#define RN_CARD_FEATURES_ENDS_H

#include "runnel/builder.h"
#include "runnel/card_sections.h"

typedef struct {
    const rn_features_section *section;
    int sample_rate;

    /* Adds frames at the end, until the last sample is in as many as any other. */
    bool covers_tail;
} front_end;

/* Turns the sound at `wire` into its features. */
rn_status rn_emit_front_end(rn_builder *builder, const front_end *front, const rn_wire **wire);

/* The next two are its halves. Between them a frame is [bins], or [bins, 2] if it is complex. */
rn_status rn_emit_spectrum(rn_builder *builder, const front_end *front, const rn_wire **wire);
rn_status rn_emit_scaling(rn_builder *builder, const rn_features_section *section,
                          const rn_wire **wire);

/* Turns the complex spectrum at `wire` into sound. `length` is a list of one, or NULL. */
rn_status rn_emit_back_end(rn_builder *builder, const rn_features_section *section,
                           const rn_wire *length, const rn_wire **wire);

#endif
