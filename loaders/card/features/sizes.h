/* What follows from the numbers of a features section. */
#ifndef RN_CARD_FEATURES_SIZES_H
#define RN_CARD_FEATURES_SIZES_H

#include "runnel/card_sections.h"
#include "runnel/status.h"

/* Fails with RN_BAD_INPUT, in the words of a card's keys, unless the section can be carried out. */
rn_status rn_features_check(const rn_features_section *section, int sample_rate);

/* Of a frame of the finished features. */
int64_t rn_features_bins(const rn_features_section *section);
int64_t rn_features_parts(const rn_features_section *section);

/* The samples of a frame, which are the FFT's or, in Kaldi's manner, only the window's. */
int64_t rn_features_frame_size(const rn_features_section *section);

/* How many samples the padding puts before the sound. */
int64_t rn_features_lead(const rn_features_section *section);

/* Where the highest mel filter ends. */
double rn_features_high_hz(const rn_features_section *section, int sample_rate);

#endif
