/* Loads the files of a decoder. */
#include "loaders/base/try.h"
#include "pipeline/generate/decoder.h"
#include "pipeline/generate/stage.h"
#include "runnel/load.h"

#include <string.h>

static const rn_port *find_branch_input(const rn_model *model)
{
    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        if (strcmp(rn_port_name(rn_model_input(model, i)), BRANCH_INPUT) == 0) {
            return rn_model_input(model, i);
        }
    }
    return NULL;
}

/* With its branch pinned, a merged decoder has no If, and its cache is extended in place. */
static rn_status load_cached_branch(const rn_port *branch, rn_options *options,
                                    decoder_models *models)
{
    uint8_t is_true = 1;
    rn_tensor *value = NULL;
    STATUS_TRY(
        rn_tensor_wrap(RN_BOOL, (const int64_t[]){1}, rn_port_rank(branch) != 0, &is_true, &value));

    rn_status status = rn_options_pin_input(options, BRANCH_INPUT, value);
    rn_tensor_free(value);
    return status == RN_OK ? rn_card_load_model(models->card, options, &models->steps) : status;
}

static rn_status load_all(rn_options *options, decoder_models *models)
{
    const rn_generate_section *section = rn_card_generate(models->card);
    STATUS_TRY(rn_card_load_model(models->card, options, &models->prompt));
    if (section->encoder) {
        STATUS_TRY(rn_model_load(section->encoder, options, &models->encoder));
    }

    if (section->decoder_with_past) {
        return rn_model_load(section->decoder_with_past, options, &models->steps);
    }
    const rn_port *branch = find_branch_input(models->prompt);
    return branch ? load_cached_branch(branch, options, models) : RN_OK;
}

rn_status rn_decoder_models_load(const rn_card *card, const rn_options *options,
                                 decoder_models *models)
{
    *models = (decoder_models){.card = card};

    rn_options *own_options = NULL;
    STATUS_TRY(rn_options_clone(options, &own_options));
    rn_status status = load_all(own_options, models);
    rn_options_free(own_options);
    return status;
}

void rn_decoder_models_release(decoder_models *models)
{
    rn_model_free(models->encoder);
    rn_model_free(models->prompt);
    rn_model_free(models->steps);
}
