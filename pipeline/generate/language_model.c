/* Loads a language model's files and its tokenizer. */
#include "pipeline/generate/language_model.h"

#include "loaders/base/try.h"

#include <stdlib.h>

/* Classifiers and masked language models have logits too, but those do not predict what follows. */
static rn_status check_it_writes(const rn_generate_section *section)
{
    if (section->stop_tokens.count == 0 && section->context_length == 0) {
        return STATUS_REFUSE(
            "nothing says that this model writes text; a language model's folder or card gives its "
            "stop tokens or its context's length");
    }
    return RN_OK;
}

static rn_status load_parts(const rn_card *card, const rn_options *options,
                            rn_language_model *model)
{
    decoder_models *models = &model->models;
    STATUS_TRY(rn_decoder_models_load(card, options, models));
    STATUS_TRY(check_it_writes(rn_card_generate(card)));
    return rn_text_front_open(card, models->encoder ? models->encoder : models->prompt,
                              &model->front);
}

rn_status rn_language_model_create(const rn_card *card, const rn_options *options,
                                   rn_language_model **model)
{
    *model = calloc(1, sizeof **model);
    rn_status status = *model ? load_parts(card, options, *model) : STATUS_FAIL_MEMORY();
    if (status != RN_OK) {
        rn_language_model_free(*model);
        *model = NULL;
    }
    return status;
}

rn_status rn_language_model_load(const char *path, const rn_options *options,
                                 rn_language_model **model)
{
    *model = NULL;

    rn_card *card = NULL;
    STATUS_TRY(rn_card_open(path, &card));

    rn_status status = rn_language_model_create(card, options, model);
    if (status != RN_OK) {
        rn_card_free(card);
        return status;
    }
    (*model)->own_card = card;
    return RN_OK;
}

void rn_language_model_free(rn_language_model *model)
{
    if (model) {
        rn_text_front_close(&model->front);
        rn_decoder_models_release(&model->models);
        rn_card_free(model->own_card);
        free(model);
    }
}
