/* The keys of `features`, and the defaults of each kind. */
#include "loaders/card/sections/features.h"

#include "loaders/card/features/sizes.h"

#include <float.h>
#include <math.h>

typedef enum {
    KIND_STFT,
    KIND_TORCHAUDIO,
    KIND_LIBROSA,
    KIND_WHISPER,
    KIND_KALDI,
    KIND_SAMPLES,
} features_kind;

enum {
    KALDI_WINDOW_MS = 25,
    KALDI_HOP_MS = 10,
};

#define KINDS WORDS("stft", "torchaudio", "librosa", "whisper", "kaldi", "samples")
#define WINDOWS WORDS("hann", "sqrt_hann", "hamming", "blackman", "povey", "vorbis", "rectangular")
#define AXES WORDS("channels", "time", "bins", "parts", "batch")

#define TRANSFORM_RULES                                                                     \
    {"full_scale", REAL(FLT_MIN, FLT_MAX)}, {"fft_size", INTEGER(2, RN_MAX_FFT_SIZE)},      \
        {"window_size", INTEGER(2, RN_MAX_FFT_SIZE)}, {"hop", INTEGER(1, RN_MAX_FFT_SIZE)}, \
        {"window", CHOICE(WINDOWS)}, {"symmetric", SWITCH},                                 \
        {"padding", CHOICE(WORDS("none", "reflect", "zeros", "causal", "mirror"))},         \
    {                                                                                       \
        "layout", CHOICE(AXES), .is_list = true                                             \
    }

const card_rule rn_card_input_features_rules[] = {
    {"kind", CHOICE(KINDS), .is_required = true},
    TRANSFORM_RULES,
    {"samples", INTEGER(1, RN_MAX_FITTED_LENGTH)},
    {"preemphasis", REAL(0, 1)},
    {"remove_dc", SWITCH},
    {"spectrum", CHOICE(WORDS("", "complex", "magnitude", "power"))},
    {"mels", INTEGER(0, RN_MAX_MELS)},
    {"low_hz", REAL(0, RN_MAX_SAMPLE_RATE)},
    {"high_hz", REAL(-RN_MAX_SAMPLE_RATE, RN_MAX_SAMPLE_RATE)},
    {"mel_scale", CHOICE(WORDS("htk", "slaney", "kaldi"))},
    {"equal_areas", SWITCH},
    {"log", CHOICE(WORDS("none", "natural", "log10", "decibels"))},
    {"log_offset", REAL(0, FLT_MAX)},
    {"floor", REAL(0, FLT_MAX)},
    {"range", REAL(0, FLT_MAX)},
    {"normalize", CHOICE(WORDS("none", "mean", "variance", "per_feature"))},
    {"stack", INTEGER(1, RN_MAX_STACKED_FRAMES)},
    {"stack_hop", INTEGER(1, RN_MAX_STACKED_FRAMES)},
    {"frames", INTEGER(1, RN_MAX_FITTED_LENGTH)},
    {"statistics", .kind = RULE_PATH},
    {"mean", REAL(-FLT_MAX, FLT_MAX), .is_list = true},
    {"std", REAL(FLT_MIN, FLT_MAX), .is_list = true},
    {"length_input", .kind = RULE_TEXT},
    {0},
};

const card_rule rn_card_output_features_rules[] = {
    {"kind", CHOICE(WORDS("stft")), .is_required = true},
    TRANSFORM_RULES,
    {0},
};

/* Sizes that are 0 here follow from other sizes. */
static const rn_features_section kinds[] = {
    [KIND_STFT] = {.padding = RN_PADDING_REFLECT, .spectrum = RN_SPECTRUM_COMPLEX, .floor = 1e-10},
    [KIND_TORCHAUDIO] =
        {
            .fft_size = 400,
            .padding = RN_PADDING_REFLECT,
            .spectrum = RN_SPECTRUM_POWER,
            .mels = 128,
            .log = RN_LOG_DECIBELS,
            .floor = 1e-10,
        },
    [KIND_LIBROSA] =
        {
            .fft_size = 2048,
            .hop = 512,
            .padding = RN_PADDING_ZEROS,
            .spectrum = RN_SPECTRUM_POWER,
            .mels = 128,
            .mel_scale = RN_MEL_SLANEY,
            .has_equal_areas = true,
            .log = RN_LOG_DECIBELS,
            .floor = 1e-10,
            .range = 80,
        },
    [KIND_WHISPER] =
        {
            .fft_size = 400,
            .window_size = 400,
            .hop = 160,
            .padding = RN_PADDING_REFLECT,
            .drops_last_frame = true,
            .spectrum = RN_SPECTRUM_POWER,
            .mels = 80,
            .mel_scale = RN_MEL_SLANEY,
            .has_equal_areas = true,
            .log = RN_LOG_10,
            .floor = 1e-10,
            .range = 8,
            .mean = {(const double[]){-4}, 1},
            .std = {(const double[]){4}, 1},
        },
    [KIND_KALDI] =
        {
            .full_scale = 32768,
            .has_kaldi_frames = true,
            .removes_dc = true,
            .preemphasis = 0.97,
            .window = RN_WINDOW_POVEY,
            .is_symmetric = true,
            .spectrum = RN_SPECTRUM_POWER,
            .mels = 80,
            .low_hz = 20,
            .mel_scale = RN_MEL_KALDI,
            .log = RN_LOG_NATURAL,
            .floor = FLT_EPSILON,
        },
    [KIND_SAMPLES] = {.spectrum = RN_SPECTRUM_NONE},
};

rn_features_section rn_card_whisper_features(void)
{
    return kinds[KIND_WHISPER];
}

static int64_t choice_or(const card_node *section, const char *key, int64_t usual)
{
    rn_card_read_integer(section, key, &usual);
    return usual;
}

static void read_sizes(const card_node *section, features_kind kind, int sample_rate,
                       rn_features_section *features)
{
    if (kind == KIND_KALDI) {
        features->window_size =
            choice_or(section, "window_size", sample_rate * KALDI_WINDOW_MS / 1000);
        features->hop = sample_rate * KALDI_HOP_MS / 1000;
        for (features->fft_size = 2; features->fft_size < features->window_size;) {
            features->fft_size *= 2;
        }
    }
    rn_card_read_integer(section, "fft_size", &features->fft_size);

    if (kind != KIND_KALDI) {
        features->window_size = choice_or(section, "window_size", features->fft_size);
    }
    if (features->hop == 0) {
        features->hop = kind == KIND_STFT ? features->fft_size / 4 : features->window_size / 2;
    }
    rn_card_read_integer(section, "hop", &features->hop);

    features->samples = rn_card_integer_of(section, "samples");
    features->frames = rn_card_integer_of(section, "frames");
    features->stack = rn_card_integer_of(section, "stack");
    features->stack_hop = choice_or(section, "stack_hop", features->stack > 0);
    rn_card_read_integer(section, "mels", &features->mels);
}

static void read_choices(const card_node *section, rn_features_section *features)
{
    features->removes_dc = choice_or(section, "remove_dc", features->removes_dc);
    features->window = (rn_window_shape)choice_or(section, "window", features->window);
    features->is_symmetric = choice_or(section, "symmetric", features->is_symmetric);
    features->padding = (rn_sound_padding)choice_or(section, "padding", features->padding);
    features->spectrum = (rn_spectrum)choice_or(section, "spectrum", features->spectrum);
    features->mel_scale = (rn_mel_scale)choice_or(section, "mel_scale", features->mel_scale);
    features->has_equal_areas = choice_or(section, "equal_areas", features->has_equal_areas);
    features->log = (rn_logarithm)choice_or(section, "log", features->log);
    features->normalizing = (rn_normalizing)rn_card_integer_of(section, "normalize");
}

static void read_levels(const card_node *section, features_kind kind, rn_features_section *features)
{
    if (kind == KIND_LIBROSA && features->spectrum == RN_SPECTRUM_MAGNITUDE) {
        features->floor = sqrt(features->floor);
    }

    /* A kind's range is in the units of its own logarithm. */
    if (features->log != kinds[kind].log) {
        features->range = 0;
    }

    rn_card_read_real(section, "full_scale", &features->full_scale);
    rn_card_read_real(section, "preemphasis", &features->preemphasis);
    rn_card_read_real(section, "low_hz", &features->low_hz);
    rn_card_read_real(section, "high_hz", &features->high_hz);
    rn_card_read_real(section, "log_offset", &features->log_offset);
    rn_card_read_real(section, "floor", &features->floor);
    rn_card_read_real(section, "range", &features->range);
}

static rn_status read_list(const card_node *list, card_memory *memory, rn_real_list *numbers)
{
    if (list == NULL) {
        return RN_OK;
    }

    double *items = rn_card_allocate(memory, list->count, sizeof *items);
    if (items == NULL) {
        return STATUS_FAIL_MEMORY();
    }

    *numbers = (rn_real_list){items, list->count};
    CARD_EACH (item, list) {
        *items++ = item->real;
    }
    return RN_OK;
}

static rn_status read_layout(const card_node *list, rn_features_section *features)
{
    if (rn_card_count_of(list) > RN_MAX_FEATURE_AXES) {
        return CARD_MISTAKE(list->place, "a layout may have %d axes", RN_MAX_FEATURE_AXES);
    }

    CARD_EACH (axis, list) {
        features->layout[features->layout_rank++] = (rn_feature_axis)axis->integer;
    }
    return RN_OK;
}

/* A key that did nothing would leave its writer to think that it had. */
static rn_status check_keys(const card_node *section, features_kind kind)
{
    if (kind == KIND_STFT && rn_card_member(section, "fft_size") == NULL) {
        return CARD_MISTAKE(section->place, "an stft needs the key \"fft_size\"");
    }

    const char *const *spectral = WORDS("spectrum", "window_size", "hop", "window", "symmetric",
                                        "padding", "preemphasis", "remove_dc");
    for (; kind == KIND_SAMPLES && *spectral != NULL; spectral++) {
        const card_node *member = rn_card_member(section, *spectral);
        if (member != NULL) {
            return CARD_MISTAKE(member->place, "samples have no \"%s\"", member->key);
        }
    }
    return RN_OK;
}

rn_status rn_card_read_features(const card_node *section, int sample_rate, card_memory *memory,
                                rn_features_section *features)
{
    features_kind kind = (features_kind)rn_card_integer_of(section, "kind");
    STATUS_TRY(check_keys(section, kind));

    *features = kinds[kind];
    features->statistics = rn_card_text_of(section, "statistics");
    features->length_input = rn_card_text_of(section, "length_input");
    read_sizes(section, kind, sample_rate, features);
    read_choices(section, features);
    read_levels(section, kind, features);

    STATUS_TRY(read_list(rn_card_member(section, "mean"), memory, &features->mean));
    STATUS_TRY(read_list(rn_card_member(section, "std"), memory, &features->std));
    STATUS_TRY(read_layout(rn_card_member(section, "layout"), features));

    return rn_features_check(features, sample_rate) == RN_OK
               ? RN_OK
               : CARD_MISTAKE(section->place, "%s", rn_last_error());
}
