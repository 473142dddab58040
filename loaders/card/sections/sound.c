/* The keys of `audio` and `segments`. */
#include "loaders/card/sections/sound.h"

#include "loaders/card/sections/features.h"

#include <float.h>

const card_rule rn_card_input_audio_rules[] = {
    {"sample_rate", INTEGER(1, RN_MAX_SAMPLE_RATE), .is_required = true},
    {"channels", INTEGER(1, RN_MAX_AUDIO_CHANNELS)},
    {"features", RULE_SECTION, .members = rn_card_input_features_rules},
    {0},
};

const card_rule rn_card_output_audio_rules[] = {
    {"sample_rate", INTEGER(1, RN_MAX_SAMPLE_RATE), .is_required = true},
    {"channels", INTEGER(1, RN_MAX_AUDIO_CHANNELS)},
    {"features", RULE_SECTION, .members = rn_card_output_features_rules},
    {0},
};

const card_rule rn_card_segments_rules[] = {
    {"threshold", REAL(-FLT_MAX, FLT_MAX)},
    {"max_gap", REAL(0, FLT_MAX)},
    {0},
};

rn_audio_section rn_card_read_audio(const card_node *section)
{
    int channels = (int)rn_card_integer_of(section, "channels");
    return (rn_audio_section){
        .sample_rate = (int)rn_card_integer_of(section, "sample_rate"),
        .channels = channels > 0 ? channels : 1,
    };
}

rn_segments_section rn_card_read_segments(const card_node *section)
{
    rn_segments_section segments = RN_SEGMENTS_DEFAULTS;
    rn_card_read_real(section, "threshold", &segments.threshold);
    rn_card_read_real(section, "max_gap", &segments.max_gap);
    return segments;
}
