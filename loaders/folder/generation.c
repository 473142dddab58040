/* A folder's `generate`: its special tokens, its context, and how it samples. */
#include "loaders/folder/parts.h"

/* What transformers keeps when a model asks for sampling and says no more. */
#define USUAL_TOP_K "50"

/* A setting that onnxruntime-genai keeps in `section`, and transformers at the top of its files. */
static folder_setting find_setting(folder_draft *draft, const char *section, const char *key)
{
    const char *const places[][2] = {
        {GENAI_CONFIG, section}, {GENERATION_CONFIG, ""}, {CONFIG, ""}, {CONFIG, "text_config/"}};

    folder_setting setting = {0};
    for (size_t i = 0; setting.value == NULL && i < sizeof places / sizeof *places; i++) {
        const char *nested = rn_draft_format(draft, "%s%s", places[i][1], key);
        setting = rn_draft_find(draft, places[i][0], nested);
    }
    return setting;
}

static void describe_context(folder_draft *draft)
{
    static const char *const keys[] = {"context_length", "max_target_positions",
                                       "max_position_embeddings"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        rn_draft_copy(draft, "generate/context_length", find_setting(draft, "model/", keys[i]));
    }

    /* T5 has this key too, though its positions are relative and so have no end. */
    if (!rn_draft_has(draft, "generate/encoder")) {
        rn_draft_copy(draft, "generate/context_length",
                      rn_draft_find(draft, CONFIG, "n_positions"));
    }
}

static bool append_start_token(folder_draft *draft, const char *key)
{
    const cJSON *token = find_setting(draft, "model/", key).value;
    if (!cJSON_IsNumber(token) || token->valuedouble < 0) {
        return false;
    }

    rn_draft_append(draft, "generate/start_tokens",
                    rn_draft_format(draft, "%.15g", token->valuedouble));
    return true;
}

static void describe_tokens(folder_draft *draft)
{
    if (rn_draft_has(draft, "generate/encoder") &&
        append_start_token(draft, "decoder_start_token_id")) {
        append_start_token(draft, "forced_bos_token_id");
    } else {
        append_start_token(draft, "bos_token_id");
    }

    rn_draft_copy(draft, "generate/stop_tokens", find_setting(draft, "model/", "eos_token_id"));
    rn_draft_copy(draft, "generate/suppress_tokens",
                  find_setting(draft, "search/", "suppress_tokens"));
}

static void describe_sampling(folder_draft *draft)
{
    static const char *const keys[][2] = {
        {"generate/top_p", "top_p"},
        {"generate/min_p", "min_p"},
        {"generate/repetition_penalty", "repetition_penalty"},
        {"generate/no_repeat_ngram", "no_repeat_ngram_size"},
    };
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        rn_draft_copy(draft, keys[i][0], find_setting(draft, "search/", keys[i][1]));
    }

    /* A greedy folder may have a top_k of 1, which would undo a temperature that a user sets. */
    if (cJSON_IsTrue(find_setting(draft, "search/", "do_sample").value)) {
        rn_draft_copy(draft, "generate/temperature", find_setting(draft, "search/", "temperature"));
        rn_draft_set(draft, "generate/temperature", "1");
        rn_draft_copy(draft, "generate/top_k", find_setting(draft, "search/", "top_k"));
        rn_draft_set(draft, "generate/top_k", USUAL_TOP_K);
    }
}

void rn_folder_describe_generation(folder_draft *draft)
{
    bool generates = rn_draft_has(draft, "generate") || rn_draft_has_file(draft, GENAI_CONFIG) ||
                     rn_draft_has_file(draft, GENERATION_CONFIG) ||
                     rn_draft_has_architecture(draft, "ForCausalLM") ||
                     rn_draft_has_architecture(draft, "LMHeadModel");
    if (generates) {
        describe_context(draft);
        rn_draft_copy(draft, "generate/head_size",
                      rn_draft_find(draft, GENAI_CONFIG, "model/decoder/head_size"));
        describe_tokens(draft);
        describe_sampling(draft);
    }
}
