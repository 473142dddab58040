/* Builds one model of a card's front ends, its file and its back ends. */
#include "loaders/card/features/joining.h"

#include "loaders/card/features/emit.h"
#include "loaders/card/features/ends.h"
#include "loaders/card/features/sizes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static rn_status about(const card_joining *job, const char *kind, const char *name,
                       rn_status status)
{
    const char *key = strcmp(kind, "input") == 0 ? "inputs" : "outputs";
    const card_node *node = rn_card_member(rn_card_member(&job->card->root, key), name);
    return rn_card_locate(node->place, rn_concerning(kind, name, status));
}

static rn_status check_frames(const card_joining *job, const joined_port *input)
{
    const rn_features_section *features = input->sections->features;
    int64_t frames = input->layout.frames;
    if (frames < 0 || frames == features->frames || features->samples > 0 ||
        rn_card_goes_in_steps(job->stream)) {
        return RN_OK;
    }
    return STATUS_FAIL(RN_INVALID_MODEL,
                       "it takes %" PRId64
                       " frames at once: fit the sound to that with \"samples\" "
                       "or \"frames\", or give it a \"window\" under \"stream\"",
                       frames);
}

static rn_status list_inputs(card_joining *job)
{
    const rn_port *port = NULL;
    for (size_t i = 0; (port = rn_model_input(job->bare, i)) != NULL; i++) {
        const char *name = rn_port_name(port);
        joined_port *input = &job->inputs[job->input_count];
        *input = (joined_port){port, .sections = rn_card_input(job->card, name)};

        if (input->sections->features != NULL) {
            rn_status status = rn_layout_find(input->sections, job->stream, port, &input->layout);
            STATUS_TRY(about(job, "input", name, status ? status : check_frames(job, input)));
            job->input_count++;
        }
    }
    return RN_OK;
}

static bool is_state(const rn_card_stream *stream, const char *output)
{
    for (size_t i = 0; i < stream->state_count; i++) {
        if (strcmp(stream->states[i].output, output) == 0) {
            return true;
        }
    }
    return false;
}

static rn_status list_outputs(card_joining *job)
{
    const rn_port *port = NULL;
    for (size_t i = 0; (port = rn_model_output(job->bare, i)) != NULL; i++) {
        const char *name = rn_port_name(port);
        joined_port *output = &job->outputs[job->output_count];
        *output = (joined_port){port, .sections = rn_card_output(job->card, name)};
        job->output_count += !is_state(job->stream, name);

        if (output->sections->features != NULL) {
            STATUS_TRY(about(job, "output", name,
                             rn_layout_find(output->sections, job->stream, port, &output->layout)));
        }
    }
    return RN_OK;
}

/* Whether a back end undoes what a front end does to time, so that the two sounds line up. */
static bool restores(const rn_card_port *output, const rn_card_port *input)
{
    const rn_features_section *back = output->features;
    const rn_features_section *front = input->features;
    return back != NULL && output->audio->sample_rate == input->audio->sample_rate &&
           back->hop == front->hop && rn_features_lead(back) == rn_features_lead(front);
}

static rn_status add_front_end(const card_joining *job, joined_port *input, const rn_wire **length)
{
    const rn_audio_section *audio = input->sections->audio;
    char shape[sizeof "[-2147483648, " CARD_SAMPLES_SYMBOL "]"];
    snprintf(shape, sizeof shape, "[%d, " CARD_SAMPLES_SYMBOL "]", audio->channels);

    input->wire = rn_builder_input(job->builder, input->sections->name, RN_F32, shape);
    *length = rn_emit_length(job->builder, input->wire);

    front_end front = {input->sections->features, audio->sample_rate, false};
    for (size_t i = 0; i < job->output_count; i++) {
        front.covers_tail |= restores(job->outputs[i].sections, job->inputs[0].sections);
    }
    return rn_emit_front_end(job->builder, &front, &input->wire);
}

/* A model counts the frames in a tensor of the rank that it declares. */
static rn_status feed_length(const card_joining *job, rn_builder *builder, const joined_port *input,
                             rn_joint *joint)
{
    size_t index = 0;
    joint->name = input->sections->features->length_input;
    STATUS_TRY(rn_model_find_input(job->bare, joint->name, &index));
    const rn_port *port = rn_model_input(job->bare, index);

    joint->wire = APPLY("Squeeze", rn_emit_length(builder, input->wire));
    for (int axis = 0; axis < rn_port_rank(port); axis++) {
        joint->wire = APPLY("Unsqueeze", joint->wire, INTS(0));
    }
    joint->wire =
        APPLY("CastLike", joint->wire, rn_builder_scalar(builder, rn_port_dtype(port), 0));
    return RN_OK;
}

static rn_status list_feeds(const card_joining *job, rn_builder *builder, rn_joint *feeds,
                            size_t *count)
{
    for (size_t i = 0; i < job->input_count; i++) {
        const joined_port *input = &job->inputs[i];
        const char *name = input->sections->name;
        feeds[(*count)++] =
            (rn_joint){name, rn_emit_to_layout(builder, &input->layout, input->wire)};

        if (input->sections->features->length_input != NULL) {
            rn_joint *length = &feeds[(*count)++];
            STATUS_TRY(about(job, "input", name, feed_length(job, builder, input, length)));
        }
    }
    return RN_OK;
}

rn_status rn_emit_model(card_joining *job, rn_builder *builder, const rn_wire **states)
{
    size_t state_count = states != NULL ? job->stream->state_count : 0;
    size_t feed_count = state_count;
    rn_joint *feeds =
        rn_card_allocate(&job->memory, state_count + 2 * job->input_count, sizeof *feeds);
    rn_joint *results =
        rn_card_allocate(&job->memory, state_count + job->output_count, sizeof *results);
    if (feeds == NULL || results == NULL) {
        return STATUS_FAIL_MEMORY();
    }

    for (size_t i = 0; i < state_count; i++) {
        feeds[i] = (rn_joint){job->stream->states[i].input, states[i]};
        results[i].name = job->stream->states[i].output;
    }
    for (size_t i = 0; i < job->output_count; i++) {
        results[state_count + i].name = rn_port_name(job->outputs[i].port);
    }
    STATUS_TRY(list_feeds(job, builder, feeds, &feed_count));

    rn_builder_load(builder, rn_card_model_path(job->card), (rn_joints){feeds, feed_count}, results,
                    state_count + job->output_count);

    for (size_t i = 0; i < state_count; i++) {
        states[i] = results[i].wire;
    }
    for (size_t i = 0; i < job->output_count; i++) {
        joined_port *output = &job->outputs[i];
        output->wire = results[state_count + i].wire;
        if (output->sections->features != NULL) {
            output->wire = rn_emit_from_layout(builder, &output->layout, output->wire);
        }
    }
    return RN_OK;
}

static rn_status build(card_joining *job)
{
    STATUS_TRY(list_inputs(job));
    STATUS_TRY(list_outputs(job));

    const rn_wire *length = NULL;
    for (size_t i = 0; i < job->input_count; i++) {
        const char *name = job->inputs[i].sections->name;
        STATUS_TRY(about(job, "input", name, add_front_end(job, &job->inputs[i], &length)));
    }

    STATUS_TRY(rn_card_goes_in_steps(job->stream) ? rn_emit_steps(job)
                                                  : rn_emit_model(job, job->builder, NULL));

    for (size_t i = 0; i < job->output_count; i++) {
        joined_port *output = &job->outputs[i];
        if (output->sections->features != NULL) {
            bool lines_up = length != NULL && restores(output->sections, job->inputs[0].sections);
            STATUS_TRY(rn_emit_back_end(job->builder, output->sections->features,
                                        lines_up ? length : NULL, &output->wire));
        }
        rn_builder_output(job->builder, rn_port_name(output->port), output->wire);
    }
    return RN_OK;
}

/* The nodes here are written for the default opset, whichever the caller's own builders follow. */
static rn_status create_builder(const rn_options *options, rn_builder **builder)
{
    rn_options *own = NULL;
    STATUS_TRY(rn_options_clone(options, &own));

    rn_status status = rn_options_set_opset(own, 0);
    status = status == RN_OK ? rn_builder_create(own, builder) : status;
    rn_options_free(own);
    return status;
}

rn_status rn_card_join(const rn_card *card, const rn_model *bare, const rn_options *options,
                       rn_model **model)
{
    card_joining job = {card, bare, .stream = &card->contents.written_stream};
    job.inputs = rn_card_allocate(&job.memory, rn_model_input_count(bare), sizeof *job.inputs);
    job.outputs = rn_card_allocate(&job.memory, rn_model_output_count(bare), sizeof *job.outputs);

    rn_status status =
        job.inputs && job.outputs ? create_builder(options, &job.builder) : STATUS_FAIL_MEMORY();
    status = status == RN_OK ? build(&job) : status;
    if (status == RN_OK) {
        status = rn_card_locate(card->root.place, rn_builder_finish(job.builder, model));
    }

    rn_builder_free(job.builder);
    rn_card_memory_release(&job.memory);
    return status;
}
