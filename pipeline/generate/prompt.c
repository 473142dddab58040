/* Starts a generation from a prompt or a conversation. */
#include "loaders/base/try.h"
#include "pipeline/generate/generation.h"

#include <stdlib.h>
#include <string.h>

static rn_status forget_text(rn_generation *generation)
{
    generation->is_started = false;
    generation->history.count = 0;
    generation->first_chosen = 0;
    generation->prompt_bytes = 0;
    generation->result = (rn_generated){0};
    rn_reply_clear(&generation->reply);

    rn_string rest;
    return rn_detokenizer_flush(generation->detokenizer, &rest);
}

/* The encoder runs with the first token, so that starting is quick and needs no cancelling. */
static rn_status give_to_encoder(rn_generation *generation, const rn_encoding *prompt)
{
    const text_front *front = &generation->model->front;
    size_t context =
        front->fixed_length > 0 ? front->fixed_length : generation->section->context_length;
    if (context > 0 && prompt->count > context) {
        return STATUS_FAIL(RN_LIMIT, "the prompt has %zu tokens, but the model's encoder takes %zu",
                           prompt->count, context);
    }
    if (prompt->count != rn_text_front_length(front, &prompt, 1)) {
        return STATUS_FAIL(RN_UNSUPPORTED, "the model's encoder needs %zu tokens, not %zu",
                           rn_text_front_length(front, &prompt, 1), prompt->count);
    }

    generation->needs_encoding = true;
    return rn_text_front_bind(front, &prompt, 1, rn_decoder_encoder(generation->decoder),
                              generation->encoder_inputs);
}

static rn_status take_tokens(rn_generation *generation, const rn_encoding *prompt)
{
    bool has_encoder = generation->model->models.encoder != NULL;
    if (has_encoder) {
        STATUS_TRY(give_to_encoder(generation, prompt));
    }

    rn_token_list first = {prompt->ids, prompt->count};
    if (has_encoder || first.count == 0) {
        first = generation->section->start_tokens;
    }
    if (first.count == 0) {
        return STATUS_REFUSE("%sthe model names no token to start from",
                             has_encoder ? "" : "the prompt is empty, and ");
    }

    STATUS_TRY(rn_token_array_append(&generation->history, first));
    generation->first_chosen = first.count;
    generation->result.prompt_tokens = prompt->count;
    return rn_generation_check_context(generation);
}

static rn_status encode_prompt(rn_generation *generation, const char *text, bool omits_special)
{
    const rn_encode_request request = {
        .text = {text, strlen(text)},
        .omits_special = omits_special,
        .max_length = SIZE_MAX,
    };
    rn_encoding *prompt = NULL;
    STATUS_TRY(rn_tokenizer_encode(generation->model->front.tokenizer, &request, &prompt));

    rn_status status = take_tokens(generation, prompt);
    rn_encoding_free(prompt);
    return status;
}

/*
 * A tokenizer may drop the space before a text's first word, so a text that continues the prompt
 * is decoded after it. A trial shows how many of the bytes to come are the prompt's own.
 */
static rn_status decode_prompt(rn_generation *generation)
{
    const token_array *prompt = &generation->history;
    rn_detokenizer *detokenizer = generation->detokenizer;

    rn_string text;
    STATUS_TRY(rn_detokenizer_push(detokenizer, prompt->ids, prompt->count, &text));
    STATUS_TRY(rn_detokenizer_flush(detokenizer, &text));
    generation->prompt_bytes = text.length;
    return rn_detokenizer_push(detokenizer, prompt->ids, prompt->count, &text);
}

rn_status rn_generation_start(rn_generation *generation, const char *prompt)
{
    STATUS_TRY(forget_text(generation));
    STATUS_TRY(encode_prompt(generation, prompt, false));
    if (!generation->model->models.encoder) {
        STATUS_TRY(decode_prompt(generation));
    }

    generation->is_started = true;
    return RN_OK;
}

static rn_status render(rn_generation *generation, const rn_conversation *conversation, char **text)
{
    const char *path = generation->model->front.section->chat_template;
    if (!path) {
        return STATUS_REFUSE("the model has no chat template, so it can only continue a text");
    }

    STATUS_TRY(generation->chat ? RN_OK : rn_chat_template_load(path, &generation->chat));
    return rn_chat_template_render(generation->chat, conversation, text);
}

rn_status rn_generation_start_chat(rn_generation *generation, const rn_conversation *conversation)
{
    /* This comes first, since a message may be the generation's own last text. */
    char *text = NULL;
    rn_status status = render(generation, conversation, &text);
    if (status == RN_OK) {
        status = forget_text(generation);
    }

    /* The template writes the special tokens itself. */
    if (status == RN_OK) {
        status = encode_prompt(generation, text, true);
    }

    free(text);
    generation->is_started = status == RN_OK;
    return status;
}
