/* Resolving the options of a stream whose inputs are whole against a model. */
#include "runtime/dim/signal.h"
#include "runtime/stream/cut/cut.h"
#include "runtime/stream/plan/setup.h"

#include <stdlib.h>
#include <string.h>

/* A session's key starts with 0 or 1, and another stream's with its size. */
enum {
    REQUEST_TAG = 2
};

typedef struct {
    const rn_model *model;
    const rn_stream_options *options;
    rn_cut_request *request;
} resolver;

/* Whether `name` is PORT:INDEX for this port, whatever its rank. */
static bool parse_place(const char *name, const rn_port *port, long *index)
{
    size_t length = strlen(port->name);
    if (strncmp(name, port->name, length) != 0 || name[length] != ':') {
        return false;
    }

    char *end = NULL;
    *index = strtol(name + length + 1, &end, 10);
    return end > name + length + 1 && *end == '\0';
}

/* An input of the same name comes first. */
static bool names_output(const rn_model *model, const char *name, size_t *output, long *index)
{
    for (size_t i = 0; i < model->input_count; i++) {
        if (parse_place(name, &model->inputs[i], index)) {
            return false;
        }
    }
    for (*output = 0; *output < model->output_count; ++*output) {
        if (parse_place(name, &model->outputs[*output], index)) {
            return true;
        }
    }
    return false;
}

bool rn_options_name_output_axis(const rn_model *model, const rn_stream_options *options)
{
    for (const rn_choice *choice = options->choices; choice != NULL; choice = choice->next) {
        size_t output = 0;
        long index = 0;
        if (choice->kind == RN_CHOICE_AXIS && names_output(model, choice->name, &output, &index)) {
            return true;
        }
    }
    return false;
}

const rn_cut_port *rn_cut_request_output(const rn_cut_request *request, size_t output)
{
    const rn_cut_port *outputs = request->ports + request->input_count;
    for (size_t i = 0; i < request->output_count; i++) {
        if (outputs[i].index == output) {
            return &outputs[i];
        }
    }
    return NULL;
}

static rn_status add_output(const resolver *state, const char *name)
{
    rn_cut_request *request = state->request;
    size_t output = 0;
    long index = 0;
    if (!names_output(state->model, name, &output, &index)) {
        return RN_FAIL(RN_BAD_INPUT,
                       "the axis \"%s\" is not an output's, but another is: name the axes of "
                       "either inputs or outputs",
                       name);
    }

    const rn_port *port = &state->model->outputs[output];
    int rank = port->fact.rank;
    long axis = index < 0 ? index + rank : index;
    if (axis < 0 || axis >= (rank != RN_RANK_UNKNOWN ? rank : RN_MAX_RANK)) {
        return RN_FAIL(RN_BAD_INPUT, "output \"%s\" %s has no axis %ld", port->name,
                       port->shape_text, index);
    }

    const rn_cut_port *earlier = rn_cut_request_output(request, output);
    if (earlier == NULL) {
        rn_cut_port *added = &request->ports[request->input_count + request->output_count++];
        added->index = output;
        added->time_axis = (int)axis;
    } else if (earlier->time_axis != axis) {
        return RN_FAIL(RN_BAD_INPUT, "output \"%s\" has two time axes: name one", port->name);
    }
    return RN_OK;
}

static rn_status take_choice(const resolver *state, const rn_choice *choice)
{
    size_t index = 0;
    rn_tensor value = choice->tensor;

    switch (choice->kind) {
    case RN_CHOICE_AXIS:
        return add_output(state, choice->name);
    case RN_CHOICE_DIM:
        return rn_check_axis_name(state->model, choice->name);
    case RN_CHOICE_INPUT:
        RN_TRY(rn_model_find_feedable(state->model, choice->name, &index));
        return rn_port_fit(&state->model->inputs[index], &value);
    default:
        return RN_FAIL(RN_BAD_INPUT,
                       "input \"%s\" is whole, since time is an output's axis: give it a value, "
                       "and no setting for streamed inputs",
                       choice->name);
    }
}

/* One axis of one of the request's inputs. */
typedef struct {
    size_t input;
    int axis;
} place;

static const rn_port *port_at(const resolver *state, place at)
{
    return &state->model->inputs[state->request->ports[at.input].index];
}

/* The size that a value or a pin gives it, or -1. */
static int64_t given_size(const resolver *state, place at, bool *is_pinned)
{
    const rn_port *port = port_at(state, at);
    for (const rn_choice *choice = state->options->choices; choice != NULL; choice = choice->next) {
        if (choice->kind == RN_CHOICE_DIM && rn_names_axis(choice->name, port, at.axis)) {
            *is_pinned = true;
            return choice->size;
        }
    }

    const rn_choice *given = rn_choice_find(state->options, RN_CHOICE_INPUT, port->name);
    return given != NULL ? given->tensor.shape[at.axis] : -1;
}

/* What the requested outputs say of an input's axis. */
typedef struct {
    bool shapes_frames;
    bool is_time;  /* nothing else decides a time axis */
    int64_t batch; /* the size of a first axis that is fixed, or 1 */
} output_hints;

static output_hints read_outputs(const resolver *state, const char *symbol)
{
    const rn_cut_request *request = state->request;
    output_hints hints = {.batch = 1};

    for (size_t i = 0; i < request->output_count && symbol != NULL; i++) {
        const rn_cut_port *output = &request->ports[request->input_count + i];
        const rn_fact *fact = &state->model->outputs[output->index].fact;

        for (int axis = 0; axis < fact->rank; axis++) {
            rn_dim size = fact->shape[axis];
            if (axis != output->time_axis) {
                hints.shapes_frames |= rn_dim_mentions(size, symbol);
                hints.batch = axis == 0 && rn_dim_is_int(size) ? size.constant : hints.batch;
            } else if (rn_dim_mentions(size, symbol) && !rn_dim_is_opaque(size)) {
                hints.is_time |= !rn_dim_mentions_others(size, &symbol, 1);
            }
        }
    }
    return hints;
}

/* What the axes with one symbol say together. Those that are given another size do not count. */
typedef struct {
    int64_t size;  /* or -1 */
    int64_t label; /* of the first of them */
    bool is_pinned;
    bool leads; /* one is the first axis of several, as a batch is */
} namesakes;

static namesakes find_namesakes(const resolver *state, place own)
{
    namesakes found = {0};
    found.size = given_size(state, own, &found.is_pinned);
    rn_dim dim = port_at(state, own)->fact.shape[own.axis];

    for (place at = {0}; at.input < state->request->input_count; at.input++) {
        const rn_fact *fact = &port_at(state, at)->fact;

        for (at.axis = 0; at.axis < fact->rank; at.axis++) {
            bool is_pinned = false;
            int64_t size = given_size(state, at, &is_pinned);
            bool disagrees = size >= 0 && found.size >= 0 && size != found.size;
            if (!rn_dim_same(fact->shape[at.axis], dim) || disagrees) {
                continue;
            }

            int64_t label = (int64_t)at.input * RN_MAX_RANK + at.axis + 1;
            found.label = found.label != 0 ? found.label : label;
            found.size = RN_MAX(found.size, size);
            found.is_pinned |= is_pinned;
            found.leads |= at.axis == 0 && fact->rank > 1;
        }
    }
    return found;
}

/* Frames have one shape for as long as a stream is open, so a batch cannot vary. */
static int64_t choose_size(const resolver *state, place at)
{
    rn_dim dim = port_at(state, at)->fact.shape[at.axis];
    if (rn_dim_is_int(dim)) {
        return dim.constant;
    }

    output_hints hints = read_outputs(state, rn_dim_symbol_name(dim));
    namesakes found = find_namesakes(state, at);
    int64_t size = found.size >= 0 ? found.size : 1;

    bool is_batch = hints.shapes_frames ||
                    (found.leads && !hints.is_time && (size == 1 || size == hints.batch));
    return found.is_pinned || is_batch ? size : -found.label;
}

static rn_status resolve(const resolver *state)
{
    const rn_model *model = state->model;
    rn_cut_request *request = state->request;
    if (state->options->sizes.modulus != 1) {
        return RN_FAIL(RN_BAD_INPUT, "the inputs are whole, since time is an output's axis: they "
                                     "need no promise of a remainder");
    }

    for (size_t i = 0; i < rn_model_feedable_count(model); i++) {
        if (i < model->input_count ||
            rn_choice_find(state->options, RN_CHOICE_INPUT, model->inputs[i].name) != NULL) {
            request->ports[request->input_count++].index = i;
        }
    }
    for (const rn_choice *choice = state->options->choices; choice != NULL; choice = choice->next) {
        RN_TRY(take_choice(state, choice));
    }

    for (place at = {0}; at.input < request->input_count; at.input++) {
        for (at.axis = 0; at.axis < port_at(state, at)->fact.rank; at.axis++) {
            request->ports[at.input].sizes[at.axis] = choose_size(state, at);
        }
    }

    size_t port_count = request->input_count + request->output_count;
    request->tag = REQUEST_TAG;
    request->size = sizeof *request + port_count * sizeof request->ports[0];
    request->capacity = state->options->sizes.capacity;
    return RN_OK;
}

rn_status rn_cut_request_resolve(const rn_model *model, const rn_stream_options *options,
                                 rn_arena *arena, const rn_cut_request **request)
{
    size_t most_ports = rn_model_feedable_count(model) + model->output_count;
    rn_cut_request *resolved =
        rn_arena_allocate(arena, 1, sizeof *resolved + most_ports * sizeof(rn_cut_port));

    *request = resolved;
    return resolved != NULL ? resolve(&(resolver){model, options, resolved}) : RN_FAIL_MEMORY();
}
