/* A folder's `text`: its tokenizer, its chat template, and how long a text may be. */
#include "loaders/folder/parts.h"

#define TOKENIZER_CONFIG "tokenizer_config.json"
#define SENTENCE_CONFIG "sentence_bert_config.json"

/* A tokenizer without a limit says 1e30. */
static bool is_length(folder_setting setting)
{
    return cJSON_IsNumber(setting.value) && setting.value->valuedouble >= 1 &&
           setting.value->valuedouble <= INT32_MAX;
}

static void describe_length(folder_draft *draft)
{
    rn_draft_copy(draft, "text/max_length",
                  rn_draft_find(draft, SENTENCE_CONFIG, "max_seq_length"));

    folder_setting length = rn_draft_find(draft, TOKENIZER_CONFIG, "model_max_length");
    folder_setting positions = rn_draft_find(draft, CONFIG, "max_position_embeddings");
    if (!is_length(length) ||
        (is_length(positions) && positions.value->valuedouble < length.value->valuedouble)) {
        length = positions;
    }
    if (is_length(length)) {
        rn_draft_copy(draft, "text/max_length", length);
    }
}

static void describe_input_names(folder_draft *draft)
{
    static const char *const names[][2] = {
        {"text/ids_input", "model/decoder/inputs/input_ids"},
        {"text/mask_input", "model/decoder/inputs/attention_mask"},
        {"text/positions_input", "model/decoder/inputs/position_ids"},
    };

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        rn_draft_copy(draft, names[i][0], rn_draft_find(draft, GENAI_CONFIG, names[i][1]));
    }
}

void rn_folder_describe_text(folder_draft *draft)
{
    if (!rn_draft_has_file(draft, "tokenizer.json")) {
        return;
    }
    rn_draft_set(draft, "text/tokenizer", "tokenizer.json");

    if (rn_draft_has_file(draft, "chat_template.jinja")) {
        rn_draft_set(draft, "text/chat_template", "chat_template.jinja");
    } else if (rn_draft_find(draft, TOKENIZER_CONFIG, "chat_template").value != NULL) {
        rn_draft_set(draft, "text/chat_template", TOKENIZER_CONFIG);
    }

    describe_length(draft);
    describe_input_names(draft);
    rn_draft_copy(draft, "text/lowercase", rn_draft_find(draft, SENTENCE_CONFIG, "do_lower_case"));

    /* Some files say -1 for none. */
    folder_setting padding = rn_draft_find(draft, CONFIG, "pad_token_id");
    if (is_length(padding)) {
        rn_draft_copy(draft, "text/pad_token", padding);
    }
}
