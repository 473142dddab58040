/* The keys of `transcribe`. */
#include "loaders/card/sections/speech.h"

#include "loaders/card/sections/features.h"

enum {
    USUAL_WINDOW_SECONDS = 30,
    MAX_WINDOW_SECONDS = 3600,
};

static const char *const kinds[] = {[RN_SPEECH_WHISPER] = "whisper", [RN_SPEECH_CTC] = "ctc", NULL};

const card_rule rn_card_transcribe_rules[] = {
    {"kind", CHOICE(kinds), .is_required = true},
    {"window", INTEGER(1, MAX_WINDOW_SECONDS)},
    {"mels", INTEGER(1, RN_MAX_MELS)},
    {"multilingual", SWITCH},
    {"language", .kind = RULE_TEXT},
    {"begin_suppress_tokens", INTEGER(0, INT32_MAX), .is_list = true},
    {"vocabulary", .kind = RULE_PATH},
    {"blank", INTEGER(0, INT32_MAX)},
    {"separator", .kind = RULE_TEXT},
    {"output", .kind = RULE_TEXT},
    {0},
};

rn_status rn_card_check_transcribe(const card_node *section)
{
    int64_t kind = rn_card_integer_of(section, "kind");
    const char *const *whisper_keys =
        WORDS("mels", "multilingual", "language", "begin_suppress_tokens");
    const char *const *ctc_keys = WORDS("vocabulary", "blank", "separator", "output");

    for (const char *const *key = kind == RN_SPEECH_CTC ? whisper_keys : ctc_keys; *key; key++) {
        const card_node *member = rn_card_member(section, *key);
        if (member != NULL) {
            return CARD_MISTAKE(member->place, "the kind \"%s\" has no \"%s\"", kinds[kind], *key);
        }
    }

    /* Some models have the blank first and some last, so any default would spoil the others. */
    if (kind == RN_SPEECH_CTC && (rn_card_member(section, "vocabulary") == NULL ||
                                  rn_card_member(section, "blank") == NULL)) {
        return CARD_MISTAKE(section->place, "a CTC model needs a \"vocabulary\" and a \"blank\"");
    }
    return RN_OK;
}

typedef struct {
    rn_transcribe_section section;
    rn_features_section features;
} transcribe_contents;

rn_status rn_card_read_transcribe(const card_node *section, card_memory *memory,
                                  const rn_transcribe_section **transcribe)
{
    if (section == NULL) {
        return RN_OK;
    }

    transcribe_contents *contents = rn_card_allocate(memory, 1, sizeof *contents);
    if (contents == NULL) {
        return STATUS_FAIL_MEMORY();
    }
    *transcribe = &contents->section;

    int64_t window = USUAL_WINDOW_SECONDS;
    int64_t is_multilingual = true;
    rn_card_read_integer(section, "window", &window);
    rn_card_read_integer(section, "multilingual", &is_multilingual);

    contents->features = rn_card_whisper_features();
    contents->features.samples = window * RN_WHISPER_SAMPLE_RATE;
    rn_card_read_integer(section, "mels", &contents->features.mels);

    const char *separator = rn_card_text_of(section, "separator");
    contents->section = (rn_transcribe_section){
        .kind = (rn_speech_kind)rn_card_integer_of(section, "kind"),
        .window = (double)window,
        .features = &contents->features,
        .is_multilingual = is_multilingual,
        .language = rn_card_text_of(section, "language"),
        .vocabulary = rn_card_text_of(section, "vocabulary"),
        .blank = (size_t)rn_card_integer_of(section, "blank"),
        .separator = separator != NULL ? separator : "|",
        .output = rn_card_text_of(section, "output"),
    };

    rn_token_list *tokens = &contents->section.begin_suppress_tokens;
    return rn_card_read_integers(rn_card_member(section, "begin_suppress_tokens"), memory,
                                 &tokens->ids, &tokens->count);
}
