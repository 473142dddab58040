/* Fuzzes the reader of Hugging Face folders. NULs divide an input into the folder's files. */
#include "runnel/card.h"
#include "runtime/base/integer.h"
#include "tests/fuzz/target.h"

#include <cJSON.h>
#include <stdio.h>
#include <string.h>

/* seeds.py has the same list. */
static const char *const names[] = {
    "config.json",
    "generation_config.json",
    "genai_config.json",
    "tokenizer_config.json",
    "preprocessor_config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
};

/* An empty piece stands for a file that is absent. */
static void write_folder(const uint8_t *bytes, size_t size)
{
    fuzz_write_file("model.onnx", "", 0);
    fuzz_write_file("tokenizer.json", "{}", 2);

    size_t done = 0;
    for (size_t i = 0; i < RN_COUNT_OF(names); i++) {
        size_t length = strnlen((const char *)bytes + done, size - done);
        const char *path = fuzz_write_file(names[i], bytes + done, length);
        if (length == 0) {
            remove(path);
        }
        done = RN_MIN(done + length + 1, size);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    write_folder(bytes, size);

    rn_card *card = NULL;
    if (fuzz_succeeded(rn_card_load_folder(fuzz_folder(), NULL, &card))) {
        cJSON *json = cJSON_ParseWithOpts(rn_card_json(card), NULL, true);
        FUZZ_CHECK(json != NULL);
        cJSON_Delete(json);
    }
    rn_card_free(card);
    return 0;
}
