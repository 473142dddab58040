/* Makes a pipeline of a card and a model, and holds its settings. */
#include "pipeline/run/pipeline.h"

#include "loaders/base/try.h"
#include "pipeline/result/result.h"

#include <math.h>
#include <stdlib.h>

static rn_status list_inputs(rn_pipeline *pipeline)
{
    const rn_model *model = pipeline->model;
    size_t listed = rn_model_input_count(model);
    size_t count = listed + rn_model_default_input_count(model);

    pipeline->inputs = calloc(count + 1, sizeof *pipeline->inputs);
    if (!pipeline->inputs) {
        return STATUS_FAIL_MEMORY();
    }

    for (size_t i = 0; i < count; i++) {
        const rn_port *port =
            i < listed ? rn_model_input(model, i) : rn_model_default_input_at(model, i - listed);
        pipeline->inputs[i].port = port;
        pipeline->inputs[i].sections = rn_card_input(pipeline->card, rn_port_name(port));
    }
    pipeline->input_count = count;
    return RN_OK;
}

static rn_status list_outputs(rn_pipeline *pipeline)
{
    size_t count = rn_model_output_count(pipeline->model);
    pipeline->outputs = calloc(count + 1, sizeof *pipeline->outputs);
    if (!pipeline->outputs) {
        return STATUS_FAIL_MEMORY();
    }
    pipeline->output_count = count;

    for (size_t i = 0; i < count; i++) {
        pipeline_output *output = &pipeline->outputs[i];
        output->name = rn_port_name(rn_model_output(pipeline->model, i));

        const rn_card_port *sections = rn_card_output(pipeline->card, output->name);
        output->segments = sections->segments;
        output->boxes = sections->boxes;
        output->mask = sections->mask;

        const rn_labels_section *labels = rn_card_port_labels(sections);
        if (labels) {
            rn_status status = rn_labels_create(labels, &output->labels);
            STATUS_TRY(rn_concerning("the labels of output", output->name, status));
        }
    }
    return RN_OK;
}

static rn_status check_streamable(const rn_pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->output_count; i++) {
        if (pipeline->outputs[i].boxes || pipeline->outputs[i].mask) {
            return STATUS_REFUSE("output \"%s\": a card that streams cannot have boxes or a mask",
                                 pipeline->outputs[i].name);
        }
    }
    return RN_OK;
}

static rn_status set_up(rn_pipeline *pipeline)
{
    STATUS_TRY(rn_card_check_model(pipeline->card, pipeline->model));
    STATUS_TRY(list_inputs(pipeline));
    STATUS_TRY(list_outputs(pipeline));

    if (rn_card_needs_stream(pipeline->card)) {
        return check_streamable(pipeline);
    }
    return rn_session_create(pipeline->model, &pipeline->session);
}

rn_status rn_pipeline_create(const rn_card *card, const rn_model *model, rn_pipeline **pipeline)
{
    *pipeline = calloc(1, sizeof **pipeline);
    if (!*pipeline) {
        return STATUS_FAIL_MEMORY();
    }
    (*pipeline)->card = card;
    (*pipeline)->model = model;
    (*pipeline)->threshold = NAN;
    atomic_init(&(*pipeline)->is_cancelled, false);

    rn_status status = set_up(*pipeline);
    if (status != RN_OK) {
        rn_pipeline_free(*pipeline);
        *pipeline = NULL;
    }
    return status;
}

rn_status rn_pipeline_load(const char *card_path, const rn_options *options, rn_pipeline **pipeline)
{
    *pipeline = NULL;

    rn_card *card = NULL;
    STATUS_TRY(rn_card_open(card_path, &card));

    rn_model *model = NULL;
    rn_status status = rn_card_load_model(card, options, &model);
    if (status == RN_OK) {
        status = rn_pipeline_create(card, model, pipeline);
    }
    if (status != RN_OK) {
        rn_model_free(model);
        rn_card_free(card);
        return status;
    }

    (*pipeline)->own_card = card;
    (*pipeline)->own_model = model;
    return RN_OK;
}

void rn_pipeline_free(rn_pipeline *pipeline)
{
    if (!pipeline) {
        return;
    }

    rn_session_free(pipeline->session);
    for (size_t i = 0; i < pipeline->input_count; i++) {
        rn_tensor_free(pipeline->inputs[i].value);
    }
    for (size_t i = 0; i < pipeline->output_count; i++) {
        rn_labels_free(pipeline->outputs[i].labels);
    }

    rn_text_front_close(&pipeline->text);
    free(pipeline->inputs);
    free(pipeline->outputs);
    rn_model_free(pipeline->own_model);
    rn_card_free(pipeline->own_card);
    free(pipeline);
}

void rn_pipeline_set_top_k(rn_pipeline *pipeline, size_t top_k)
{
    pipeline->top_k = top_k;
}

void rn_pipeline_set_threshold(rn_pipeline *pipeline, double threshold)
{
    pipeline->threshold = threshold;
}

rn_status rn_pipeline_set_time_limit(rn_pipeline *pipeline, double seconds)
{
    if (pipeline->session) {
        STATUS_TRY(rn_session_set_time_limit(pipeline->session, seconds));
    } else if (!isgreaterequal(seconds, 0)) {
        return STATUS_REFUSE("a time limit must be 0 seconds or more, not %g", seconds);
    }

    pipeline->time_limit = seconds;
    return RN_OK;
}

void rn_pipeline_set_cancelled(rn_pipeline *pipeline, bool cancelled)
{
    atomic_store(&pipeline->is_cancelled, cancelled);
    if (pipeline->session) {
        rn_session_set_cancelled(pipeline->session, cancelled);
    }
}

rn_session *rn_pipeline_session(rn_pipeline *pipeline)
{
    return pipeline->session;
}

rn_status rn_pipeline_run(rn_pipeline *pipeline, rn_result **result)
{
    *result = NULL;
    STATUS_TRY(rn_pipeline_check_inputs(pipeline));
    STATUS_TRY(rn_result_create(result));

    rn_status status = pipeline->session ? rn_pipeline_run_whole(pipeline, *result)
                                         : rn_pipeline_run_stream(pipeline, *result);
    return rn_result_finish(status, result);
}
