/* Windows and mel filters, worked out in double precision. */
#include "loaders/card/features/tables.h"

#include "loaders/card/features/emit.h"
#include "loaders/card/features/sizes.h"

#include <math.h>

/* `phase` goes from 0 to 1 over the window. */
static double window_at(rn_window_shape shape, double phase)
{
    double cosine = cos(2 * M_PI * phase);
    double hann = 0.5 - 0.5 * cosine;

    switch (shape) {
    case RN_WINDOW_HANN:
        return hann;
    case RN_WINDOW_SQRT_HANN:
        return sqrt(hann);
    case RN_WINDOW_POVEY:
        return pow(hann, 0.85);
    case RN_WINDOW_HAMMING:
        return 0.54 - 0.46 * cosine;
    case RN_WINDOW_BLACKMAN:
        return 0.42 - 0.5 * cosine + 0.08 * cos(4 * M_PI * phase);
    case RN_WINDOW_VORBIS:
        return sin(M_PI / 2 * hann);
    default:
        return 1;
    }
}

static double window_entry(const void *context, int64_t index)
{
    const rn_features_section *section = context;
    int64_t size = section->window_size;
    int64_t place = index - (rn_features_frame_size(section) - size) / 2;
    if (place < 0 || place >= size) {
        return 0;
    }

    /* Vorbis defines its window at the middle of each sample. */
    if (section->window == RN_WINDOW_VORBIS) {
        return window_at(section->window, ((double)place + 0.5) / (double)size);
    }
    return window_at(section->window, (double)place / (double)(size - section->is_symmetric));
}

rn_status rn_emit_window(rn_builder *builder, const rn_features_section *section,
                         const rn_wire **window)
{
    return rn_emit_table(builder, RN_INTS(rn_features_frame_size(section)), window_entry, section,
                         window);
}

/* Slaney's scale is linear up to a knee, and then takes 27 mels for each factor of 6.4. */
#define KNEE_HZ 1000.0
#define KNEE_MELS 15.0
#define MELS_PER_NEPER (27 / log(6.4))

/* The other scales differ from this by a factor, which does not move the filters. */
#define CORNER_HZ 700.0

static double mels_of(rn_mel_scale scale, double hz)
{
    if (scale != RN_MEL_SLANEY) {
        return log1p(hz / CORNER_HZ);
    }
    return hz < KNEE_HZ ? hz / KNEE_HZ * KNEE_MELS : KNEE_MELS + log(hz / KNEE_HZ) * MELS_PER_NEPER;
}

static double hz_of(rn_mel_scale scale, double mels)
{
    if (scale != RN_MEL_SLANEY) {
        return expm1(mels) * CORNER_HZ;
    }
    return mels < KNEE_MELS ? mels / KNEE_MELS * KNEE_HZ
                            : KNEE_HZ * exp((mels - KNEE_MELS) / MELS_PER_NEPER);
}

typedef struct {
    const rn_features_section *section;
    double bin_hz;

    /* A filter rises from one of these to the next, and falls to the one after. */
    double corners[RN_MAX_MELS + 2];
} filter_bank;

/* Kaldi's triangles have straight sides in mels, and the others in hertz. */
static double position_of(const filter_bank *bank, double hz)
{
    return bank->section->mel_scale == RN_MEL_KALDI ? mels_of(RN_MEL_KALDI, hz) : hz;
}

static double filter_entry(const void *context, int64_t index)
{
    const filter_bank *bank = context;
    int64_t bin = index / bank->section->mels;
    double hz = (double)bin * bank->bin_hz;
    const double *corners = &bank->corners[index % bank->section->mels];
    if (hz <= corners[0] || hz >= corners[2]) {
        return 0;
    }

    double foot = position_of(bank, hz < corners[1] ? corners[0] : corners[2]);
    double height = (position_of(bank, hz) - foot) / (position_of(bank, corners[1]) - foot);
    return bank->section->has_equal_areas ? height * 2 / (corners[2] - corners[0]) : height;
}

rn_status rn_emit_mel_filters(rn_builder *builder, const rn_features_section *section,
                              int sample_rate, const rn_wire **filters)
{
    double low = mels_of(section->mel_scale, section->low_hz);
    double high = mels_of(section->mel_scale, rn_features_high_hz(section, sample_rate));

    filter_bank bank = {section, .bin_hz = sample_rate / (double)section->fft_size};
    for (int64_t i = 0; i < section->mels + 2; i++) {
        double share = (double)i / (double)(section->mels + 1);
        bank.corners[i] = hz_of(section->mel_scale, low + share * (high - low));
    }

    return rn_emit_table(builder, RN_INTS(section->fft_size / 2 + 1, section->mels), filter_entry,
                         &bank, filters);
}
