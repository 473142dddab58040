/* Version 1 of the card format. docs/cards.md says what each key means. */
#include "loaders/card/sections/labels.h"
#include "loaders/card/sections/picture.h"
#include "loaders/card/sections/sound.h"
#include "loaders/card/sections/speech.h"
#include "loaders/card/sections/stream.h"
#include "loaders/card/sections/table.h"
#include "loaders/card/sections/text.h"
#include "loaders/card/sections/vision.h"

static rn_status check_only_one(const card_node *section)
{
    if (section->count > 1) {
        const card_node *second = section->first->next;
        return CARD_MISTAKE(second->place, "\"%s\" and \"%s\" do not go together",
                            section->first->key, second->key);
    }
    return RN_OK;
}

static const card_rule input[] = {
    {"image", RULE_SECTION, .members = rn_card_input_image_rules, .check = rn_card_check_image},
    {"audio", RULE_SECTION, .members = rn_card_input_audio_rules},
    {0},
};

static const card_rule output[] = {
    {"labels", RULE_SECTION, .members = rn_card_labels_rules, .check = rn_card_check_labels},
    {"segments", RULE_SECTION, .members = rn_card_segments_rules},
    {"audio", RULE_SECTION, .members = rn_card_output_audio_rules},
    {"image", RULE_SECTION, .members = rn_card_output_image_rules, .check = rn_card_check_image},
    {"boxes", RULE_SECTION, .members = rn_card_boxes_rules, .check = rn_card_check_boxes},
    {"mask", RULE_SECTION, .members = rn_card_mask_rules, .check = rn_card_check_labels},
    {0},
};

static const card_rule card[] = {
    {"version", INTEGER(1, CARD_VERSION), .is_required = true},
    {"model", RULE_PATH, .is_required = true},
    {"description", RULE_TEXT, .may_be_blank = true},
    {"device", .kind = RULE_TEXT},
    {"dims", NAMES(INTEGER(0, INT32_MAX))},
    {"pins", NAMES(.kind = RULE_ARRAY)},
    {"inputs", NAMES(.kind = RULE_SECTION, .members = input, .check = check_only_one)},
    {"outputs", NAMES(.kind = RULE_SECTION, .members = output, .check = check_only_one)},
    {"stream", RULE_SECTION, .members = rn_card_stream_rules},
    {"table", RULE_SECTION, .members = rn_card_table_rules},
    {"text", RULE_SECTION, .members = rn_card_text_rules},
    {"embed", RULE_SECTION, .members = rn_card_embed_rules},
    {"generate", RULE_SECTION, .members = rn_card_generate_rules},
    {"transcribe", RULE_SECTION, .members = rn_card_transcribe_rules,
     .check = rn_card_check_transcribe},
    {0},
};

const card_rule rn_card_format = {.kind = RULE_SECTION, .members = card};
