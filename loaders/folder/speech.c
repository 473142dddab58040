/* A folder's `transcribe`, and the sound that wav2vec 2.0 and its kin take. */
#include "loaders/folder/parts.h"

#include <string.h>

#define WAVEFORM "inputs/input_values/audio/"

enum {
    /* Whisper's models for English alone have one token less. */
    MULTILINGUAL_VOCABULARY = 51865
};

/* transformers 5 keeps these settings inside the processor's file. */
static folder_setting find_extractor_setting(folder_draft *draft, const char *key)
{
    folder_setting setting = rn_draft_find(draft, "preprocessor_config.json", key);
    const char *nested = rn_draft_format(draft, "feature_extractor/%s", key);
    return setting.value != NULL ? setting : rn_draft_find(draft, "processor_config.json", nested);
}

static bool is_text(folder_setting setting, const char *text)
{
    return cJSON_IsString(setting.value) && strcmp(setting.value->valuestring, text) == 0;
}

static void describe_mels(folder_draft *draft)
{
    rn_draft_copy(draft, "transcribe/mels", rn_draft_find(draft, CONFIG, "num_mel_bins"));
    rn_draft_copy(draft, "transcribe/mels", find_extractor_setting(draft, "feature_size"));

    folder_setting steps =
        rn_draft_find(draft, "audio_processor_config.json", "feature_extraction/sequence");
    const cJSON *step = NULL;
    cJSON_ArrayForEach (step, steps.value) {
        const cJSON *attributes = rn_json_member(rn_json_member(step, "operation"), "attrs");
        rn_draft_copy(draft, "transcribe/mels",
                      (folder_setting){rn_json_member(attributes, "n_mel"), steps.path});
    }
}

static void describe_languages(folder_draft *draft)
{
    rn_draft_copy(draft, "transcribe/multilingual",
                  rn_draft_find(draft, GENERATION_CONFIG, "is_multilingual"));

    const cJSON *size = rn_draft_find(draft, CONFIG, "vocab_size").value;
    size = size != NULL ? size : rn_draft_find(draft, GENAI_CONFIG, "model/vocab_size").value;
    if (cJSON_GetNumberValue(size) < MULTILINGUAL_VOCABULARY) {
        rn_draft_set(draft, "transcribe/multilingual", "false");
    }

    /* This is "hi", "<|hi|>" or "hindi". No file says which code a name has. */
    const char *language = rn_draft_find_text(draft, GENERATION_CONFIG, "language");
    language = language != NULL ? language + strspn(language, "<|") : "";
    const char *code = rn_draft_format(draft, "%.*s", (int)strcspn(language, "|"), language);
    const char *key = rn_draft_format(draft, "lang_to_id/<|%s|>", code);
    if (rn_draft_find(draft, GENERATION_CONFIG, key).value != NULL) {
        rn_draft_set(draft, "transcribe/language", code);
    }
}

static void describe_whisper(folder_draft *draft)
{
    static const char *const key = "transcribe/begin_suppress_tokens";

    rn_draft_set(draft, "transcribe/kind", "whisper");
    rn_draft_copy(draft, "transcribe/window", find_extractor_setting(draft, "chunk_length"));
    rn_draft_copy(draft, key, rn_draft_find(draft, GENERATION_CONFIG, "begin_suppress_tokens"));
    rn_draft_copy(draft, key, rn_draft_find(draft, CONFIG, "begin_suppress_tokens"));
    describe_mels(draft);
    describe_languages(draft);
}

/* The oldest files do not name their extractor. */
static bool takes_waveform(folder_draft *draft)
{
    folder_setting kind = find_extractor_setting(draft, "feature_extractor_type");
    return kind.value != NULL
               ? is_text(kind, "Wav2Vec2FeatureExtractor")
               : cJSON_GetNumberValue(find_extractor_setting(draft, "feature_size").value) == 1;
}

static void describe_waveform(folder_draft *draft)
{
    rn_draft_copy(draft, WAVEFORM "sample_rate", find_extractor_setting(draft, "sampling_rate"));
    rn_draft_set(draft, WAVEFORM "sample_rate", "16000");

    if (!cJSON_IsFalse(find_extractor_setting(draft, "do_normalize").value)) {
        rn_draft_set(draft, WAVEFORM "features/kind", "samples");
        rn_draft_set(draft, WAVEFORM "features/normalize", "variance");
    }
}

static void describe_ctc(folder_draft *draft)
{
    bool has_only_tokenizer =
        !rn_draft_has_file(draft, "vocab.json") && rn_draft_has_file(draft, "tokenizer.json");

    rn_draft_set(draft, "transcribe/kind", "ctc");
    rn_draft_set(draft, "transcribe/vocabulary",
                 has_only_tokenizer ? "tokenizer.json" : "vocab.json");
    rn_draft_copy(draft, "transcribe/blank", rn_draft_find(draft, CONFIG, "pad_token_id"));
    rn_draft_set(draft, "transcribe/blank", "0");

    const char *separator =
        rn_draft_find_text(draft, "tokenizer_config.json", "word_delimiter_token");
    if (separator != NULL && separator[strspn(separator, " ")] != '\0') {
        rn_draft_set(draft, "transcribe/separator", separator);
    }
}

void rn_folder_describe_speech(folder_draft *draft)
{
    if (is_text(rn_draft_find(draft, CONFIG, "model_type"), "whisper") ||
        is_text(rn_draft_find(draft, GENAI_CONFIG, "model/type"), "whisper")) {
        describe_whisper(draft);
    } else if (takes_waveform(draft)) {
        describe_waveform(draft);
        if (rn_draft_has_architecture(draft, "ForCTC")) {
            describe_ctc(draft);
        }
    }
}
