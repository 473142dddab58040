/* Checks a features section, and works out the sizes that follow from it. */
#include "loaders/card/features/sizes.h"

#include "loaders/base/try.h"

#include <inttypes.h>

int64_t rn_features_bins(const rn_features_section *section)
{
    int64_t bins = section->mels > 0 ? section->mels : section->fft_size / 2 + 1;
    return section->stack > 0 ? section->stack * bins : bins;
}

int64_t rn_features_parts(const rn_features_section *section)
{
    return section->spectrum == RN_SPECTRUM_COMPLEX ? 2 : 1;
}

int64_t rn_features_frame_size(const rn_features_section *section)
{
    return section->has_kaldi_frames ? section->window_size : section->fft_size;
}

int64_t rn_features_lead(const rn_features_section *section)
{
    int64_t size = rn_features_frame_size(section);

    switch (section->padding) {
    case RN_PADDING_REFLECT:
    case RN_PADDING_ZEROS:
        return size / 2;
    case RN_PADDING_CAUSAL:
        return size - section->hop;
    case RN_PADDING_MIRROR:
        return size / 2 - section->hop / 2;
    default:
        return 0;
    }
}

double rn_features_high_hz(const rn_features_section *section, int sample_rate)
{
    return section->high_hz > 0 ? section->high_hz : sample_rate / 2.0 + section->high_hz;
}

static rn_status check_between(const char *key, int64_t value, int64_t low, int64_t high)
{
    if (value < low || value > high) {
        return STATUS_REFUSE("\"%s\" is %" PRId64 ", but must be from %" PRId64 " to %" PRId64, key,
                             value, low, high);
    }
    return RN_OK;
}

static rn_status check_frames(const rn_features_section *section)
{
    STATUS_TRY(check_between("fft_size", section->fft_size, 2, RN_MAX_FFT_SIZE));
    STATUS_TRY(check_between("window_size", section->window_size, 2, section->fft_size));
    STATUS_TRY(check_between("hop", section->hop, 1, rn_features_frame_size(section)));
    STATUS_TRY(check_between("stack", section->stack, 0, RN_MAX_STACKED_FRAMES));
    STATUS_TRY(check_between("stack_hop", section->stack_hop, section->stack > 0, section->stack));

    if (section->removes_dc && !section->has_kaldi_frames) {
        return STATUS_REFUSE("\"remove_dc\" goes only with the kind \"kaldi\"");
    }
    return RN_OK;
}

static rn_status check_bands(const rn_features_section *section, int sample_rate)
{
    STATUS_TRY(check_between("mels", section->mels, 0, RN_MAX_MELS));

    bool needs_reals = section->mels > 0 || section->log != RN_LOG_NONE || section->stack > 0;
    if (needs_reals && section->spectrum == RN_SPECTRUM_COMPLEX) {
        return STATUS_REFUSE("\"mels\", \"log\" and \"stack\" need a \"spectrum\" of magnitude or "
                             "power, not a complex one");
    }

    double high = rn_features_high_hz(section, sample_rate);
    if (section->mels > 0 && !(section->low_hz >= 0 && section->low_hz < high)) {
        return STATUS_REFUSE("\"low_hz\" must be below \"high_hz\", and not below 0");
    }
    return RN_OK;
}

rn_status rn_features_check(const rn_features_section *section, int sample_rate)
{
    STATUS_TRY(check_between("sample_rate", sample_rate, 1, RN_MAX_SAMPLE_RATE));
    STATUS_TRY(check_between("samples", section->samples, 0, RN_MAX_FITTED_LENGTH));
    STATUS_TRY(check_between("frames", section->frames, 0, RN_MAX_FITTED_LENGTH));

    if (section->spectrum != RN_SPECTRUM_NONE) {
        STATUS_TRY(check_frames(section));
        STATUS_TRY(check_bands(section, sample_rate));
    } else if (section->fft_size != 0 || section->mels != 0 || section->stack != 0) {
        return STATUS_REFUSE("samples have no \"fft_size\", \"mels\" or \"stack\"");
    }

    size_t bins = (size_t)rn_features_bins(section);
    if ((section->mean.count > 1 && section->mean.count != bins) ||
        (section->std.count > 1 && section->std.count != bins)) {
        return STATUS_REFUSE("\"mean\" and \"std\" need one number, or one for each of %zu bins",
                             bins);
    }
    for (size_t i = 0; i < section->std.count; i++) {
        STATUS_TRY(section->std.at[i] > 0 ? RN_OK : STATUS_REFUSE("\"std\" must be above 0"));
    }
    return RN_OK;
}
