/* Makes an embedder of a card and a model. */
#include "pipeline/embed/embedder.h"

#include "loaders/base/try.h"

#include <stdlib.h>
#include <string.h>

/* Optimum gives this name to the output of all of sentence-transformers' modules. */
#define FINISHED_OUTPUT "sentence_embedding"

static rn_status choose_output(const rn_model *model, rn_embedder *embedder)
{
    if (embedder->section->output) {
        return rn_model_find_output(model, embedder->section->output, &embedder->output);
    }

    /* That output would have pooled the prompt too. */
    if (embedder->section->skips_prompt ||
        rn_model_find_output(model, FINISHED_OUTPUT, &embedder->output) != RN_OK) {
        embedder->output = 0;
    }

    const rn_port *output = rn_model_output(model, embedder->output);
    if (!output || strcmp(rn_port_name(output), "logits") == 0) {
        return STATUS_REFUSE("the model gives scores, not vectors; export it for the task "
                             "feature-extraction, or name an output under \"embed\" in a card");
    }
    return RN_OK;
}

static rn_status load_layers(const rn_model *model, rn_embedder *embedder)
{
    const rn_embed_section *section = embedder->section;
    const char *output = rn_port_name(rn_model_output(model, embedder->output));
    if (section->dense_count == 0 || strcmp(output, FINISHED_OUTPUT) == 0) {
        return RN_OK;
    }

    embedder->layers = calloc(section->dense_count, sizeof *embedder->layers);
    if (!embedder->layers) {
        return STATUS_FAIL_MEMORY();
    }

    embedder->layer_count = section->dense_count;
    for (size_t i = 0; i < section->dense_count; i++) {
        STATUS_TRY(rn_dense_load(section->dense_folders[i], &embedder->layers[i]));
    }
    return rn_scope_create(NULL, &embedder->scope);
}

/* A decoder that serves as an encoder gets empty caches. */
static rn_status empty_caches(const rn_model *model, rn_session *session)
{
    size_t output = 0;
    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        if (rn_model_find_cache(model, i, &output)) {
            return rn_session_keep_caches(session);
        }
    }
    return RN_OK;
}

static rn_status set_up(const rn_card *card, const rn_model *model, rn_embedder *embedder)
{
    embedder->section = rn_card_embed(card);
    STATUS_TRY(rn_text_front_open(card, model, &embedder->front));
    STATUS_TRY(choose_output(model, embedder));
    STATUS_TRY(load_layers(model, embedder));

    embedder->inputs = calloc(rn_model_input_count(model), sizeof(rn_tensor *));
    if (!embedder->inputs) {
        return STATUS_FAIL_MEMORY();
    }

    STATUS_TRY(rn_session_create(model, &embedder->session));
    STATUS_TRY(empty_caches(model, embedder->session));
    return rn_embedder_set_prompt(embedder,
                                  embedder->section->prompt ? embedder->section->prompt : "");
}

rn_status rn_embedder_create(const rn_card *card, const rn_model *model, rn_embedder **embedder)
{
    *embedder = calloc(1, sizeof **embedder);
    rn_status status = *embedder ? set_up(card, model, *embedder) : STATUS_FAIL_MEMORY();
    if (status != RN_OK) {
        rn_embedder_free(*embedder);
        *embedder = NULL;
    }
    return status;
}

rn_status rn_embedder_load(const char *path, const rn_options *options, rn_embedder **embedder)
{
    *embedder = NULL;

    rn_card *card = NULL;
    STATUS_TRY(rn_card_open(path, &card));

    rn_model *model = NULL;
    rn_status status = rn_card_load_model(card, options, &model);
    if (status == RN_OK) {
        status = rn_embedder_create(card, model, embedder);
    }
    if (status != RN_OK) {
        rn_model_free(model);
        rn_card_free(card);
        return status;
    }

    (*embedder)->own_card = card;
    (*embedder)->own_model = model;
    return RN_OK;
}

void rn_embedder_free(rn_embedder *embedder)
{
    if (!embedder) {
        return;
    }

    rn_session_free(embedder->session);
    for (size_t i = 0; embedder->inputs && i < rn_model_input_count(embedder->front.model); i++) {
        rn_tensor_free(embedder->inputs[i]);
    }
    for (size_t i = 0; i < embedder->layer_count; i++) {
        rn_dense_release(&embedder->layers[i]);
    }

    rn_scope_free(embedder->scope);
    rn_text_front_close(&embedder->front);
    free(embedder->inputs);
    free(embedder->layers);
    free(embedder->prompt);
    rn_model_free(embedder->own_model);
    rn_card_free(embedder->own_card);
    free(embedder);
}

/* The prompt's tokens, with the special ones before it but not those after it. */
static rn_status count_prompt_tokens(const rn_embedder *embedder, const char *prompt, size_t *count)
{
    rn_encoding *tokens = NULL;
    STATUS_TRY(rn_text_front_encode(&embedder->front, prompt, NULL, &tokens));

    *count = tokens->count;
    if (*count > 0 && rn_tokenizer_is_special(embedder->front.tokenizer, tokens->ids[*count - 1])) {
        (*count)--;
    }
    rn_encoding_free(tokens);
    return RN_OK;
}

rn_status rn_embedder_set_prompt(rn_embedder *embedder, const char *prompt)
{
    size_t unpooled = 0;
    if (embedder->section->skips_prompt && *prompt != '\0') {
        STATUS_TRY(count_prompt_tokens(embedder, prompt, &unpooled));
    }

    char *copy = strdup(prompt);
    if (!copy) {
        return STATUS_FAIL_MEMORY();
    }

    free(embedder->prompt);
    embedder->prompt = copy;
    embedder->unpooled_tokens = unpooled;
    return RN_OK;
}

size_t rn_embedder_cut_count(const rn_embedder *embedder)
{
    return embedder->cut_count;
}

rn_session *rn_embedder_session(rn_embedder *embedder)
{
    return embedder->session;
}
