/* Runs a pipeline's model once, on whole inputs. */
#include "loaders/base/try.h"
#include "pipeline/result/labels.h"
#include "pipeline/result/segments.h"
#include "pipeline/run/pipeline.h"
#include "pipeline/vision/boxes.h"
#include "pipeline/vision/mask.h"

#include <math.h>

static rn_status bind_inputs(const rn_pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->input_count; i++) {
        const pipeline_input *input = &pipeline->inputs[i];
        STATUS_TRY(input->value ? rn_session_bind_tensor(pipeline->session, i, input->value)
                                : rn_session_unbind(pipeline->session, rn_port_name(input->port)));
    }
    return RN_OK;
}

/* How long the first input that is sound lasts, or 0. */
static double sound_seconds(const rn_pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->input_count; i++) {
        const pipeline_input *input = &pipeline->inputs[i];
        const rn_audio_section *audio = input->sections->audio;
        if (audio && input->value) {
            return (double)rn_tensor_count(input->value) / audio->channels / audio->sample_rate;
        }
    }
    return 0;
}

static const rn_placement *first_placement(const rn_pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->input_count; i++) {
        if (pipeline->inputs[i].is_picture) {
            return &pipeline->inputs[i].placement;
        }
    }
    return NULL;
}

static rn_status read_vision(const rn_pipeline *pipeline, size_t index, rn_result *result)
{
    const pipeline_output *output = &pipeline->outputs[index];
    bool has_threshold = !isnan(pipeline->threshold);
    rn_vision_output seen = {
        .values = rn_session_output_at(pipeline->session, index),
        .labels = output->labels,
        .placement = first_placement(pipeline),
        .output = index,
    };

    if (output->mask) {
        rn_mask_section mask = *output->mask;
        mask.threshold = has_threshold ? pipeline->threshold : mask.threshold;
        return rn_mask_find_into(&mask, &seen, result);
    }

    rn_boxes_section boxes = *output->boxes;
    boxes.threshold = has_threshold ? pipeline->threshold : boxes.threshold;
    boxes.labels.top_k = pipeline->top_k > 0 ? pipeline->top_k : boxes.labels.top_k;
    if (boxes.scores) {
        STATUS_TRY(rn_model_find_output(pipeline->model, boxes.scores, &index));
        seen.scores = rn_session_output_at(pipeline->session, index);
    }
    return rn_boxes_find_into(&boxes, &seen, result);
}

static rn_status read_output(const rn_pipeline *pipeline, size_t index, rn_result *result)
{
    const pipeline_output *output = &pipeline->outputs[index];
    const rn_tensor *values = rn_session_output_at(pipeline->session, index);

    if (output->boxes || output->mask) {
        return read_vision(pipeline, index, result);
    }
    if (output->labels) {
        rn_scored_label origin = {.output = index, .seconds = NAN};
        return rn_labels_rank_into(output->labels, values, pipeline->top_k, origin, result);
    }
    if (output->segments) {
        return rn_segments_find_into(output->segments, values, sound_seconds(pipeline), index,
                                     result);
    }
    return RN_OK;
}

rn_status rn_pipeline_run_whole(const rn_pipeline *pipeline, rn_result *result)
{
    STATUS_TRY(bind_inputs(pipeline));
    STATUS_TRY(rn_session_run(pipeline->session));

    for (size_t i = 0; i < pipeline->output_count; i++) {
        rn_status status = read_output(pipeline, i, result);
        STATUS_TRY(rn_concerning("output", pipeline->outputs[i].name, status));
    }
    return RN_OK;
}
