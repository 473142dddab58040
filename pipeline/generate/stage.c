/* Feeds a decoder's inputs, by the names that Optimum and onnxruntime-genai give them. */
#include "pipeline/generate/stage.h"

#include "loaders/base/try.h"
#include "pipeline/text/token_inputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAME_CAPACITY = 256,
    CACHE_RANK = 4,
};

typedef enum {
    SOURCE_NONE,

    /* Made for each run. */
    SOURCE_IDS,
    SOURCE_MASK,
    SOURCE_POSITIONS,
    SOURCE_ZEROS,
    SOURCE_FALSE,
    SOURCE_ONE,

    /* Set at a restart. */
    SOURCE_ENCODER_MASK,
    SOURCE_ENCODER,
    SOURCE_PROMPT,
    SOURCE_EMPTY,
} input_source;

typedef struct stage_input {
    input_source source;
    size_t output;    /* of the stage that is the source */
    rn_tensor *value; /* if the stage made it */
} stage_input;

static bool find_output(const rn_model *model, const char *name, size_t *index)
{
    for (*index = 0; model && *index < rn_model_output_count(model); (*index)++) {
        if (strcmp(rn_port_name(rn_model_output(model, *index)), name) == 0) {
            return true;
        }
    }
    return false;
}

/* The output that is the next value of a `past` input. */
static bool find_present(const rn_model *model, const char *past, size_t *index)
{
    static const char *const prefixes[][2] = {{"past_key_values", "present"}, {"past", "present"}};

    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        size_t length = strlen(prefixes[i][0]);
        if (strncmp(past, prefixes[i][0], length) == 0) {
            char name[NAME_CAPACITY];
            snprintf(name, sizeof name, "%s%s", prefixes[i][1], past + length);
            if (find_output(model, name, index)) {
                return true;
            }
        }
    }
    return false;
}

static input_source find_token_source(const rn_card *card, const rn_port *port, bool has_encoder)
{
    static const struct {
        const char *name;
        input_source source;
    } by_name[] = {
        {"decoder_input_ids", SOURCE_IDS},
        {"decoder_attention_mask", SOURCE_MASK},
        {"encoder_attention_mask", SOURCE_ENCODER_MASK},
        {"cache_position", SOURCE_POSITIONS},
        {"num_logits_to_keep", SOURCE_ONE},
        {"logits_to_keep", SOURCE_ONE},
        {BRANCH_INPUT, SOURCE_FALSE},
    };
    for (size_t i = 0; i < sizeof by_name / sizeof *by_name; i++) {
        if (strcmp(rn_port_name(port), by_name[i].name) == 0) {
            bool lacks_encoder = by_name[i].source == SOURCE_ENCODER_MASK && !has_encoder;
            return lacks_encoder ? SOURCE_NONE : by_name[i].source;
        }
    }

    const input_source by_kind[] = {
        [TOKEN_INPUT_NONE] = SOURCE_NONE,
        [TOKEN_INPUT_IDS] = SOURCE_IDS,
        [TOKEN_INPUT_MASK] = has_encoder ? SOURCE_ENCODER_MASK : SOURCE_MASK,
        [TOKEN_INPUT_TYPES] = SOURCE_ZEROS,
        [TOKEN_INPUT_POSITIONS] = SOURCE_POSITIONS,
    };
    return by_kind[rn_token_input_kind(rn_card_text(card), port)];
}

static stage_input find_earlier_output(const char *name, earlier_stages earlier)
{
    const rn_model *encoder = earlier.encoder->model;
    size_t output = 0;

    if (find_output(encoder, name, &output) || find_present(encoder, name, &output)) {
        return (stage_input){.source = SOURCE_ENCODER, .output = output};
    }
    if (encoder && strcmp(name, "encoder_hidden_states") == 0) {
        return (stage_input){.source = SOURCE_ENCODER, .output = 0};
    }
    if (find_present(earlier.prompt->model, name, &output)) {
        return (stage_input){.source = SOURCE_PROMPT, .output = output};
    }
    return (stage_input){.source = SOURCE_NONE};
}

static rn_status connect_input(const rn_card *card, earlier_stages earlier, size_t index,
                               decoder_stage *stage)
{
    const rn_port *port = rn_model_input(stage->model, index);
    const char *name = rn_port_name(port);
    stage_input *input = &stage->inputs[index];

    input->source = find_token_source(card, port, earlier.encoder->model != NULL);
    if (input->source != SOURCE_NONE) {
        return RN_OK;
    }
    *input = find_earlier_output(name, earlier);

    /* What attends to the encoder is made once. A merged decoder later gives only a dummy for it.
     */
    bool is_settled = input->source == SOURCE_ENCODER ||
                      (input->source == SOURCE_PROMPT && strstr(name, ".encoder.") != NULL);

    size_t next = 0;
    if (!is_settled && (find_present(stage->model, name, &next) ||
                        rn_model_find_cache(stage->model, index, &next))) {
        input->source = input->source == SOURCE_NONE ? SOURCE_EMPTY : input->source;
        stage->has_state = true;
        return rn_session_bind_state(stage->session,
                                     rn_port_name(rn_model_output(stage->model, next)), name);
    }

    if (input->source == SOURCE_NONE) {
        return STATUS_FAIL(RN_UNSUPPORTED,
                           "Runnel does not know what to give the decoder's input \"%s\"; a card "
                           "can name it under \"text\", or pin it",
                           name);
    }
    return RN_OK;
}

rn_status rn_stage_open(const rn_card *card, const rn_model *model, earlier_stages earlier,
                        decoder_stage *stage)
{
    *stage = (decoder_stage){.model = model};
    if (!find_output(model, "logits", &stage->logits)) {
        return STATUS_REFUSE("the model has no output \"logits\", so it does not predict tokens");
    }

    STATUS_TRY(rn_session_create(model, &stage->session));
    stage->inputs = calloc(rn_model_input_count(model) + 1, sizeof *stage->inputs);
    if (!stage->inputs) {
        return STATUS_FAIL_MEMORY();
    }

    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        STATUS_TRY(connect_input(card, earlier, i, stage));
    }
    return RN_OK;
}

void rn_stage_close(decoder_stage *stage)
{
    rn_session_free(stage->session);
    for (size_t i = 0; stage->inputs && i < rn_model_input_count(stage->model); i++) {
        rn_tensor_free(stage->inputs[i].value);
    }
    free(stage->inputs);
}

/* The numbers `start`, `start + step` and so on. */
typedef struct {
    int64_t start;
    int64_t step;
    size_t count;
} progression;

static rn_status bind_values(decoder_stage *stage, size_t index, const int64_t *values,
                             size_t count)
{
    rn_tensor **value = &stage->inputs[index].value;
    rn_tensor_free(*value);
    *value = NULL;

    STATUS_TRY(rn_token_input_make(rn_model_input(stage->model, index), values, 1, count, value));
    return rn_session_bind_tensor(stage->session, index, *value);
}

static rn_status bind_progression(decoder_stage *stage, size_t index, progression numbers)
{
    int64_t *values = reallocarray(NULL, numbers.count + 1, sizeof *values);
    if (!values) {
        return STATUS_FAIL_MEMORY();
    }

    for (size_t i = 0; i < numbers.count; i++) {
        values[i] = numbers.start + (int64_t)i * numbers.step;
    }
    rn_status status = bind_values(stage, index, values, numbers.count);
    free(values);
    return status;
}

/* A session makes an axis that the file leaves open empty, which is wrong for a head's size. */
static rn_status bind_empty_cache(const rn_card *card, decoder_stage *stage, size_t index)
{
    const rn_port *port = rn_model_input(stage->model, index);
    if (rn_port_rank(port) != CACHE_RANK || rn_port_size(port, CACHE_RANK - 1) >= 0) {
        return RN_OK;
    }

    size_t head_size = rn_card_generate(card)->head_size;
    if (head_size == 0 || rn_port_size(port, 1) < 0) {
        return STATUS_REFUSE("input \"%s\" has the shape %s; give its size as \"head_size\" under "
                             "\"generate\" in a card",
                             rn_port_name(port), rn_port_shape_text(port));
    }

    const int64_t shape[CACHE_RANK] = {1, rn_port_size(port, 1), 0, (int64_t)head_size};
    rn_tensor **value = &stage->inputs[index].value;
    STATUS_TRY(*value ? RN_OK : rn_tensor_create(rn_port_dtype(port), shape, CACHE_RANK, value));
    return rn_session_bind_tensor(stage->session, index, *value);
}

static rn_status bind_encoder_mask(decoder_stage *stage, size_t index, const decoder_stage *encoder)
{
    const rn_tensor *states = rn_session_output_at(encoder->session, 0);
    if (!states || rn_tensor_rank(states) < 2) {
        return STATUS_REFUSE("the encoder's first output is not a vector for each token");
    }

    size_t length = (size_t)rn_tensor_shape(states)[rn_tensor_rank(states) - 2];
    return bind_progression(stage, index, (progression){.start = 1, .count = length});
}

static rn_status restart_input(const rn_card *card, decoder_stage *stage, size_t index,
                               earlier_stages earlier)
{
    const stage_input *input = &stage->inputs[index];
    const decoder_stage *source = input->source == SOURCE_PROMPT ? earlier.prompt : earlier.encoder;

    switch (input->source) {
    case SOURCE_ENCODER:
    case SOURCE_PROMPT:
        return rn_session_bind_tensor(stage->session, index,
                                      rn_session_output_at(source->session, input->output));
    case SOURCE_ENCODER_MASK:
        return bind_encoder_mask(stage, index, source);
    case SOURCE_EMPTY:
        return bind_empty_cache(card, stage, index);
    default:
        return RN_OK;
    }
}

rn_status rn_stage_restart(const rn_card *card, decoder_stage *stage, earlier_stages earlier)
{
    rn_session_reset_state(stage->session);
    for (size_t i = 0; i < rn_model_input_count(stage->model); i++) {
        STATUS_TRY(restart_input(card, stage, i, earlier));
    }
    return RN_OK;
}

static rn_status bind_for_run(decoder_stage *stage, size_t index, const int64_t *tokens,
                              size_t first, size_t end)
{
    size_t count = end - first;

    switch (stage->inputs[index].source) {
    case SOURCE_IDS:
        return bind_values(stage, index, tokens + first, count);
    case SOURCE_MASK:
        return bind_progression(stage, index, (progression){.start = 1, .count = end});
    case SOURCE_POSITIONS:
        return bind_progression(stage, index, (progression){(int64_t)first, 1, count});
    case SOURCE_ZEROS:
        return bind_progression(stage, index, (progression){.count = count});
    case SOURCE_FALSE:
        return bind_progression(stage, index, (progression){.count = 1});
    case SOURCE_ONE:
        return bind_progression(stage, index, (progression){.start = 1, .count = 1});
    default:
        return RN_OK;
    }
}

rn_status rn_stage_run(decoder_stage *stage, const int64_t *tokens, size_t first, size_t end)
{
    for (size_t i = 0; i < rn_model_input_count(stage->model); i++) {
        STATUS_TRY(bind_for_run(stage, i, tokens, first, end));
    }
    return rn_session_run(stage->session);
}
