/* A whole front end, and the inverse STFT that is a back end. */
#include "loaders/card/features/ends.h"

#include "loaders/card/features/emit.h"
#include "loaders/card/features/sizes.h"
#include "loaders/card/features/tables.h"
#include "runnel/card.h"

/* Where the windows add up to less, the sound cannot be restored, and fades out instead. */
#define LEAST_ENVELOPE 1e-11

rn_status rn_emit_front_end(rn_builder *builder, const front_end *front, const rn_wire **wire)
{
    const rn_features_section *section = front->section;
    if (section->samples > 0) {
        *wire = rn_emit_fit(builder, *wire, section->samples);
    }
    if (section->full_scale != 0) {
        *wire = APPLY("Mul", *wire, FLOAT(section->full_scale));
    }

    if (section->spectrum == RN_SPECTRUM_NONE) {
        *wire = APPLY("Unsqueeze", *wire, INTS(-1));
    } else {
        STATUS_TRY(rn_emit_spectrum(builder, front, wire));
    }
    return rn_emit_scaling(builder, section, wire);
}

rn_status rn_builder_features(rn_builder *builder, const rn_features_section *section,
                              int sample_rate, const rn_wire *sound, const rn_wire **features)
{
    *features = NULL;
    STATUS_TRY(rn_features_check(section, sample_rate));
    STATUS_TRY(rn_emit_front_end(builder, &(front_end){section, sample_rate, false}, &sound));
    *features = sound;
    return RN_OK;
}

/* From [channels, frames, samples of a frame] to [channels, samples]. */
static const rn_wire *overlap_and_add(rn_builder *builder, const rn_features_section *section,
                                      const rn_wire *frames)
{
    const rn_wire *hops = APPLY("Mul", rn_emit_length(builder, frames), INT(section->hop));
    const rn_wire *length = APPLY("Add", hops, INT(section->fft_size - section->hop));

    const rn_wire *columns =
        APPLY_WITH("Transpose", rn_ints_attribute("perm", RN_INTS(0, 2, 1)), frames);
    const rn_wire *sums = APPLY_WITH("Col2Im", rn_ints_attribute("strides", RN_INTS(section->hop)),
                                     columns, length, INTS(section->fft_size));
    return APPLY("Squeeze", sums, INTS(1));
}

rn_status rn_emit_back_end(rn_builder *builder, const rn_features_section *section,
                           const rn_wire *length, const rn_wire **wire)
{
    const rn_wire *window = NULL;
    STATUS_TRY(rn_emit_window(builder, section, &window));

    const rn_wire *frames = rn_builder_apply(
        builder, "", "DFT", RN_WIRES(*wire, INT(section->fft_size)),
        RN_ATTRIBUTES(rn_int_attribute("inverse", true), rn_int_attribute("onesided", true)));
    frames = APPLY("Mul", APPLY("Squeeze", frames, INTS(-1)), window);

    const rn_wire *weights = APPLY("Expand", APPLY("Mul", window, window), APPLY("Shape", frames));
    const rn_wire *envelope = overlap_and_add(builder, section, weights);
    const rn_wire *sound = APPLY("Div", overlap_and_add(builder, section, frames),
                                 APPLY("Max", envelope, FLOAT(LEAST_ENVELOPE)));
    if (section->full_scale != 0) {
        sound = APPLY("Div", sound, FLOAT(section->full_scale));
    }

    int64_t lead = rn_features_lead(section);
    const rn_wire *end = INTS(lead > 0 ? -lead : INT64_MAX);
    end = length != NULL ? APPLY("Add", length, INT(lead)) : end;
    *wire = APPLY("Slice", sound, INTS(lead), end, INTS(TIME_AXIS));
    return RN_OK;
}
