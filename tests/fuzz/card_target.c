/* Fuzzes the reader of model cards, and what a card then does to a load and a stream. */
#include "loaders/data/file.h"
#include "runnel/card.h"
#include "tests/fuzz/target.h"

#include <cJSON.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* A card may name any file, so only one that names this model is followed. */
static const char *model_path(void)
{
    static char path[PATH_MAX];

    if (path[0] == '\0') {
        static byte_buffer model;
        FUZZ_CHECK(file_read("tests/fuzz/card_model.onnx", &model));
        snprintf(path, sizeof path, "%s", fuzz_write_file("model.onnx", model.data, model.size));
    }
    return path;
}

static void use_card(const rn_card *card, fuzz_choices *choices)
{
    rn_options *options = fuzz_options(choices);
    rn_stream_options *stream_options = NULL;
    FUZZ_CHECK(rn_stream_options_create(&stream_options) == RN_OK);

    rn_model *model = NULL;
    rn_stream *stream = NULL;
    if (fuzz_succeeded(rn_card_apply_stream(card, stream_options)) &&
        strcmp(rn_card_model_path(card), model_path()) == 0 &&
        fuzz_succeeded(rn_card_load_model(card, options, &model)) && rn_card_has_stream(card)) {
        fuzz_succeeded(rn_stream_open(model, stream_options, &stream));
    }

    rn_stream_close(stream);
    rn_model_free(model);
    rn_stream_options_free(stream_options);
    rn_options_free(options);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_choices choices = fuzz_choices_for(bytes, size);

    rn_card *card = NULL;
    if (fuzz_succeeded(rn_card_load(fuzz_write_file("card.yaml", bytes, size), &card))) {
        cJSON *json = cJSON_ParseWithOpts(rn_card_json(card), NULL, true);
        FUZZ_CHECK(json != NULL);
        cJSON_Delete(json);

        use_card(card, &choices);
    }
    rn_card_free(card);
    return 0;
}
