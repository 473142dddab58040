/* Prepares and keeps the values of a pipeline's inputs. */
#include "loaders/base/try.h"
#include "pipeline/base/element.h"
#include "pipeline/run/pipeline.h"

#include <string.h>

typedef enum {
    SECTION_IMAGE,
    SECTION_AUDIO,
} section_kind;

static const char *const section_keys[] = {[SECTION_IMAGE] = "image", [SECTION_AUDIO] = "audio"};

static bool has_section(const pipeline_input *input, section_kind kind)
{
    return kind == SECTION_IMAGE ? input->sections->image != NULL : input->sections->audio != NULL;
}

static void clear_input(pipeline_input *input)
{
    rn_tensor_free(input->value);
    input->value = NULL;
    input->is_signal = false;
    input->is_picture = false;
    input->is_marking = false;
}

static rn_status find_input(const rn_pipeline *pipeline, const char *name, pipeline_input **input)
{
    for (size_t i = 0; i < pipeline->input_count; i++) {
        if (strcmp(rn_port_name(pipeline->inputs[i].port), name) == 0) {
            *input = &pipeline->inputs[i];
            return RN_OK;
        }
    }

    /* The library's message lists what the model has. */
    size_t index = 0;
    STATUS_TRY(rn_model_find_input(pipeline->model, name, &index));
    *input = &pipeline->inputs[index];
    return RN_OK;
}

static rn_status find_only_input(const rn_pipeline *pipeline, section_kind kind,
                                 pipeline_input **input)
{
    size_t count = 0;
    for (size_t i = 0; i < pipeline->input_count; i++) {
        if (has_section(&pipeline->inputs[i], kind)) {
            *input = &pipeline->inputs[i];
            count++;
        }
    }

    if (count == 0) {
        return STATUS_REFUSE("no input has \"%s\" in the card", section_keys[kind]);
    }
    if (count > 1) {
        return STATUS_REFUSE("%zu inputs have \"%s\" in the card; name one", count,
                             section_keys[kind]);
    }
    return RN_OK;
}

/* Finds and clears the input. A model does not say how to prepare it, so the card must. */
static rn_status take_input(const rn_pipeline *pipeline, const char *name, section_kind kind,
                            pipeline_input **input)
{
    STATUS_TRY(name ? find_input(pipeline, name, input) : find_only_input(pipeline, kind, input));
    clear_input(*input);

    if (!has_section(*input, kind)) {
        return STATUS_REFUSE("input \"%s\" has no \"%s\" in the card", rn_port_name((*input)->port),
                             section_keys[kind]);
    }
    return RN_OK;
}

/* Fills the picture's mask_input, unless the caller has. */
static rn_status mark_picture(const rn_pipeline *pipeline, const pipeline_input *picture)
{
    const char *name = picture->sections->image->mask_input;

    for (size_t i = 0; name && i < rn_model_input_count(pipeline->model); i++) {
        pipeline_input *input = &pipeline->inputs[i];
        if (strcmp(rn_port_name(input->port), name) == 0 && (!input->value || input->is_marking)) {
            clear_input(input);
            input->is_marking = true;
            return rn_placement_mark(&picture->placement, input->port, &input->value);
        }
    }
    return RN_OK;
}

rn_status rn_pipeline_set_picture(rn_pipeline *pipeline, const char *input,
                                  const rn_picture *picture)
{
    pipeline_input *found = NULL;
    STATUS_TRY(take_input(pipeline, input, SECTION_IMAGE, &found));

    const rn_image_section *section = found->sections->image;
    STATUS_TRY(rn_picture_place(picture, section, found->port, &found->placement));
    STATUS_TRY(mark_picture(pipeline, found));
    STATUS_TRY(rn_picture_prepare(picture, section, found->port, &found->value));
    found->is_picture = true;
    return RN_OK;
}

rn_status rn_pipeline_set_sound(rn_pipeline *pipeline, const char *input, const rn_sound *sound)
{
    pipeline_input *found = NULL;
    STATUS_TRY(take_input(pipeline, input, SECTION_AUDIO, &found));

    const rn_port *port = found->port;
    rn_dtype dtype = rn_port_dtype(port);
    if (rn_element_kind_of(dtype) != ELEMENT_FLOAT) {
        return STATUS_REFUSE("sound is prepared as floats, but input \"%s\" needs %s",
                             rn_port_name(port), rn_port_type_text(port));
    }

    rn_tensor *samples = NULL;
    found->is_signal = !pipeline->session;
    STATUS_TRY(
        rn_sound_prepare(sound, found->sections->audio, found->is_signal ? NULL : port, &samples));
    if (dtype == RN_F32) {
        found->value = samples;
        return RN_OK;
    }

    rn_status status = rn_elements_convert(samples, dtype, &found->value);
    rn_tensor_free(samples);
    return status;
}

static rn_status set_tokens(rn_pipeline *pipeline, const rn_encoding *tokens)
{
    const text_front *front = &pipeline->text;
    if (front->fixed_rows > 1) {
        return STATUS_REFUSE("the model takes %zu texts at once, not one", front->fixed_rows);
    }

    for (size_t i = 0; i < rn_model_input_count(pipeline->model); i++) {
        pipeline_input *input = &pipeline->inputs[i];
        if (!input->value) {
            STATUS_TRY(rn_text_front_make(front, &tokens, 1, input->port, &input->value));
        }
    }
    return RN_OK;
}

rn_status rn_pipeline_set_text(rn_pipeline *pipeline, const char *text, const char *pair,
                               bool *is_cut)
{
    if (!pipeline->text.tokenizer) {
        STATUS_TRY(rn_text_front_open(pipeline->card, pipeline->model, &pipeline->text));
    }
    for (size_t i = 0; i < rn_model_input_count(pipeline->model); i++) {
        if (rn_token_input_kind(pipeline->text.section, pipeline->inputs[i].port)) {
            clear_input(&pipeline->inputs[i]);
        }
    }

    rn_encoding *tokens = NULL;
    STATUS_TRY(rn_text_front_encode(&pipeline->text, text, pair, &tokens));
    if (is_cut) {
        *is_cut = tokens->cut_count > 0;
    }

    rn_status status = set_tokens(pipeline, tokens);
    rn_encoding_free(tokens);
    return status;
}

rn_status rn_pipeline_set_tensor(rn_pipeline *pipeline, const char *input, const rn_tensor *tensor)
{
    if (!input || !tensor) {
        return STATUS_REFUSE("rn_pipeline_set_tensor needs an input's name and a tensor");
    }

    pipeline_input *found = NULL;
    STATUS_TRY(find_input(pipeline, input, &found));
    clear_input(found);
    return rn_tensor_clone(tensor, &found->value);
}

void rn_pipeline_clear_inputs(rn_pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->input_count; i++) {
        clear_input(&pipeline->inputs[i]);
    }
}

static bool is_state(const rn_card *card, const char *name)
{
    const rn_card_stream *stream = rn_card_stream_section(card);
    for (size_t i = 0; i < stream->state_count; i++) {
        if (strcmp(stream->states[i].input, name) == 0) {
            return true;
        }
    }
    return false;
}

rn_status rn_pipeline_check_inputs(const rn_pipeline *pipeline)
{
    for (size_t i = 0; i < rn_model_input_count(pipeline->model); i++) {
        const char *name = rn_port_name(pipeline->inputs[i].port);
        if (!pipeline->inputs[i].value && !is_state(pipeline->card, name)) {
            return STATUS_REFUSE("input \"%s\" is missing", name);
        }
    }
    return RN_OK;
}
