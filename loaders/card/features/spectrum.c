/* The first half of a front end: from samples to frames, to their spectrum and its mel bands. */
#include "loaders/card/features/emit.h"
#include "loaders/card/features/ends.h"
#include "loaders/card/features/sizes.h"
#include "loaders/card/features/tables.h"

enum {
    LAST_AXIS = -1
};

/*
 * Mirrors one end of the sound, and repeats the sample at that end, for which Pad has no mode. So
 * each sample is doubled, that is reflected, and every second one is kept.
 */
static const rn_wire *mirror(rn_builder *builder, const rn_wire *sound, int64_t before,
                             int64_t after)
{
    const rn_wire *column = APPLY("Unsqueeze", sound, INTS(LAST_AXIS));
    const rn_wire *pairs =
        APPLY_WITH("Concat", rn_int_attribute("axis", LAST_AXIS), column, column);
    const rn_wire *doubled = APPLY("Reshape", pairs, INTS(0, -1));

    const rn_wire *padded = rn_emit_padding(builder, doubled, 2 * before, 2 * after, "reflect");
    return APPLY("Slice", padded, INTS(before > 0), INTS(INT64_MAX), INTS(TIME_AXIS), INTS(2));
}

static const rn_wire *pad(rn_builder *builder, const front_end *front, const rn_wire *sound)
{
    const rn_features_section *section = front->section;
    int64_t size = rn_features_frame_size(section);
    int64_t before = rn_features_lead(section);
    int64_t after = section->padding == RN_PADDING_CAUSAL ? 0 : before;

    if (section->padding == RN_PADDING_MIRROR) {
        after = size - before - section->hop + section->hop / 2;
        sound = mirror(builder, mirror(builder, sound, before, 0), 0, after);
    } else {
        const char *mode = section->padding == RN_PADDING_REFLECT ? "reflect" : "constant";
        sound = rn_emit_padding(builder, sound, before, after, mode);
    }

    if (section->drops_last_frame) {
        sound = APPLY("Slice", sound, INTS(0), INTS(-section->hop), INTS(TIME_AXIS));
    }
    return front->covers_tail ? rn_emit_padding(builder, sound, 0, size - 1 - after, "constant")
                              : sound;
}

/* Takes a share of its predecessor from each sample. `mode` says what stands before the first. */
static const rn_wire *emphasize(rn_builder *builder, const rn_wire *samples, double share,
                                const char *mode)
{
    if (share == 0) {
        return samples;
    }

    const rn_wire *padded = APPLY_WITH("Pad", rn_string_attribute("mode", mode), samples,
                                       INTS(1, 0), NULL, INTS(LAST_AXIS));
    const rn_wire *delayed = APPLY("Slice", padded, INTS(0), INTS(-1), INTS(LAST_AXIS));
    return APPLY("Sub", samples, APPLY("Mul", delayed, FLOAT(share)));
}

/* Kaldi treats each frame alone, and puts the zeros that fill the FFT after it. */
static const rn_wire *transform_as_kaldi(rn_builder *builder, const front_end *front,
                                         const rn_wire *sound, const rn_wire *window)
{
    const rn_features_section *section = front->section;
    const rn_wire *frames =
        rn_emit_windows(builder, pad(builder, front, sound), section->window_size, section->hop);

    if (section->removes_dc) {
        frames = APPLY("Sub", frames, APPLY("ReduceMean", frames, INTS(LAST_AXIS)));
    }
    frames = APPLY("Mul", emphasize(builder, frames, section->preemphasis, "edge"), window);

    return APPLY_WITH("DFT", rn_int_attribute("onesided", true),
                      APPLY("Unsqueeze", frames, INTS(LAST_AXIS)), INT(section->fft_size));
}

static const rn_wire *transform(rn_builder *builder, const front_end *front, const rn_wire *sound,
                                const rn_wire *window)
{
    const rn_features_section *section = front->section;
    if (section->has_kaldi_frames) {
        return transform_as_kaldi(builder, front, sound, window);
    }

    sound = pad(builder, front, emphasize(builder, sound, section->preemphasis, "constant"));
    return APPLY("STFT", APPLY("Unsqueeze", sound, INTS(LAST_AXIS)), INT(section->hop), window);
}

static const rn_wire *power_of(rn_builder *builder, const rn_wire *spectrum)
{
    const rn_wire *real = APPLY_WITH("Gather", rn_int_attribute("axis", -1), spectrum, INT(0));
    const rn_wire *imaginary = APPLY_WITH("Gather", rn_int_attribute("axis", -1), spectrum, INT(1));
    return APPLY("Add", APPLY("Mul", real, real), APPLY("Mul", imaginary, imaginary));
}

rn_status rn_emit_spectrum(rn_builder *builder, const front_end *front, const rn_wire **wire)
{
    const rn_features_section *section = front->section;
    const rn_wire *window = NULL;
    STATUS_TRY(rn_emit_window(builder, section, &window));

    *wire = transform(builder, front, *wire, window);
    if (section->spectrum != RN_SPECTRUM_COMPLEX) {
        *wire = power_of(builder, *wire);
    }
    if (section->spectrum == RN_SPECTRUM_MAGNITUDE) {
        *wire = APPLY("Sqrt", *wire);
    }

    if (section->mels > 0) {
        const rn_wire *filters = NULL;
        STATUS_TRY(rn_emit_mel_filters(builder, section, front->sample_rate, &filters));
        *wire = APPLY("MatMul", *wire, filters);
    }
    return RN_OK;
}
