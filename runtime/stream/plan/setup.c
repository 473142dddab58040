/* Resolving a stream's options against a model. */
#include "runtime/stream/plan/setup.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const rn_model *model;
    const rn_stream_options *options;
    rn_setup *setup;
} resolver;

static const rn_port *port_of(const resolver *state, size_t input)
{
    return &state->model->inputs[state->setup->inputs[input].port];
}

static const rn_tensor *given_value(const resolver *state, size_t input)
{
    const char *name = port_of(state, input)->name;
    const rn_choice *choice = rn_choice_find(state->options, RN_CHOICE_INPUT, name);
    return choice != NULL ? &choice->tensor : NULL;
}

bool rn_names_axis(const char *name, const rn_port *port, int axis)
{
    const char *symbol = rn_dim_symbol_name(port->fact.shape[axis]);
    if (symbol != NULL && strcmp(symbol, name) == 0) {
        return true;
    }

    size_t length = strlen(port->name);
    if (strncmp(name, port->name, length) != 0 || name[length] != ':') {
        return false;
    }

    char *end = NULL;
    long index = strtol(name + length + 1, &end, 10);
    return end > name + length + 1 && *end == '\0' &&
           (index == axis || index == axis - port->fact.rank);
}

static rn_status refuse_axis(const rn_model *model, const char *name)
{
    char inputs[RN_MESSAGE_CAPACITY / 2];
    rn_text text = rn_text_over(inputs, sizeof inputs);
    for (size_t i = 0; i < model->input_count; i++) {
        rn_text_append(&text, "%s\"%s\" %s", i > 0 ? ", " : "", model->inputs[i].name,
                       model->inputs[i].shape_text);
    }

    return RN_FAIL(RN_BAD_INPUT,
                   "the model has no axis \"%s\": give a symbol or INPUT:INDEX from %s, or "
                   "OUTPUT:INDEX if the inputs are whole",
                   name, inputs);
}

rn_status rn_check_axis_name(const rn_model *model, const char *name)
{
    for (size_t i = 0; i < model->input_count; i++) {
        for (int axis = 0; axis < model->inputs[i].fact.rank; axis++) {
            if (rn_names_axis(name, &model->inputs[i], axis)) {
                return RN_OK;
            }
        }
    }
    return refuse_axis(model, name);
}

static rn_status check_names(const resolver *state)
{
    for (const rn_choice *choice = state->options->choices; choice != NULL; choice = choice->next) {
        size_t index = 0;
        if (choice->kind == RN_CHOICE_AXIS || choice->kind == RN_CHOICE_DIM) {
            RN_TRY(rn_check_axis_name(state->model, choice->name));
        } else if (rn_choice_find(state->options, RN_CHOICE_INPUT, choice->name) != NULL) {
            RN_TRY(rn_model_find_feedable(state->model, choice->name, &index));
        } else {
            RN_TRY(rn_model_find_input(state->model, choice->name, &index));
        }

        if (choice->kind == RN_CHOICE_INPUT) {
            rn_tensor value = choice->tensor;
            RN_TRY(rn_port_fit(&state->model->inputs[index], &value));
        }
        state->setup->runs_in_steps |=
            choice->kind == RN_CHOICE_STATE || choice->kind == RN_CHOICE_WINDOW;
    }
    return RN_OK;
}

/* The latest choice of a kind that names this axis, or another that has the same symbol. */
static const rn_choice *choice_for_axis(const resolver *state, rn_choice_kind kind, size_t input,
                                        int axis)
{
    const rn_model *model = state->model;
    rn_dim dim = port_of(state, input)->fact.shape[axis];

    for (const rn_choice *choice = state->options->choices; choice != NULL; choice = choice->next) {
        for (size_t i = 0; choice->kind == kind && i < model->input_count; i++) {
            const rn_port *port = port_of(state, i);

            for (int other = 0; other < port->fact.rank; other++) {
                bool is_itself = i == input && other == axis;
                bool is_namesake = i != input && !rn_dim_is_int(dim) &&
                                   rn_dim_same(port->fact.shape[other], dim) &&
                                   given_value(state, input) == NULL;
                if ((is_itself || is_namesake) && rn_names_axis(choice->name, port, other)) {
                    return choice;
                }
            }
        }
    }
    return NULL;
}

static rn_status bind_state(const resolver *state, size_t index, const rn_choice *binding)
{
    rn_input_setup *input = &state->setup->inputs[index];
    input->role = RN_ROLE_STATE;
    RN_TRY(rn_model_find_output(state->model, binding->output, &input->output));

    /* It grows along an axis whose size comes out as a new formula of the size that went in. */
    const rn_fact *before = &port_of(state, index)->fact;
    const rn_fact *after = &state->model->outputs[input->output].fact;
    for (int axis = 0; axis < before->rank && before->rank == after->rank; axis++) {
        const char *symbol = rn_dim_symbol_name(before->shape[axis]);
        rn_dim size = after->shape[axis];
        if (symbol != NULL && rn_dim_mentions(size, symbol) && rn_dim_symbol_name(size) == NULL &&
            !rn_dim_is_broadcast(size)) {
            input->axis = axis;
        }
    }
    return RN_OK;
}

static rn_status find_role(const resolver *state, size_t index)
{
    const rn_port *port = port_of(state, index);
    rn_input_setup *input = &state->setup->inputs[index];
    input->axis = RN_NO_AXIS;
    input->holds_length = rn_choice_find(state->options, RN_CHOICE_LENGTH, port->name) != NULL;

    const rn_choice *binding = rn_choice_find(state->options, RN_CHOICE_STATE, port->name);
    if (binding != NULL) {
        return bind_state(state, index, binding);
    }

    for (int axis = 0; axis < port->fact.rank; axis++) {
        if (choice_for_axis(state, RN_CHOICE_AXIS, index, axis) == NULL) {
            continue;
        }
        if (input->role == RN_ROLE_STREAMED) {
            return RN_FAIL(RN_BAD_INPUT,
                           "input \"%s\" %s has two time axes: name one as INPUT:INDEX", port->name,
                           port->shape_text);
        }
        input->role = RN_ROLE_STREAMED;
        input->axis = axis;
    }

    bool has_value = given_value(state, index) != NULL;
    if (input->role == RN_ROLE_STREAMED && has_value) {
        return RN_FAIL(RN_BAD_INPUT, "input \"%s\" has both a time axis and a value", port->name);
    }
    if (input->role == RN_ROLE_STATIC && !has_value && !input->holds_length) {
        bool may_be_length = port->fact.rank <= 1 && (RN_SET(port->fact.dtype) & RN_INDICES) != 0;
        return RN_FAIL(
            RN_BAD_INPUT, "input \"%s\" (%s %s) needs a value, a time axis or a binding%s",
            port->name, rn_dtype_name(port->fact.dtype), port->shape_text,
            may_be_length ? "; if it holds the signal's length, make it the length input" : "");
    }
    return RN_OK;
}

/* The size of an axis that is not time: fixed, pinned, that of a namesake with a value, or 1. */
static int64_t settled_size(const resolver *state, size_t input, int axis)
{
    rn_dim dim = port_of(state, input)->fact.shape[axis];
    if (rn_dim_is_int(dim)) {
        return dim.constant;
    }

    const rn_choice *pin = choice_for_axis(state, RN_CHOICE_DIM, input, axis);
    if (pin != NULL) {
        return pin->size;
    }

    for (size_t i = 0; i < state->setup->input_count; i++) {
        const rn_tensor *value = given_value(state, i);
        for (int other = 0; value != NULL && other < port_of(state, i)->fact.rank; other++) {
            if (rn_dim_same(port_of(state, i)->fact.shape[other], dim)) {
                return value->shape[other];
            }
        }
    }
    return axis == state->setup->inputs[input].axis ? 0 : 1;
}

static rn_status find_shape(const resolver *state, size_t index)
{
    const rn_port *port = port_of(state, index);
    rn_input_setup *input = &state->setup->inputs[index];

    const rn_tensor *value = given_value(state, index);
    if (rn_timing_check_dtype(value != NULL ? value->dtype : port->fact.dtype) != RN_OK) {
        return RN_FAIL_WITHIN(RN_UNSUPPORTED, "input \"%s\"", port->name);
    }
    if (value != NULL) {
        int rank = port->fact.rank == 0 ? 0 : value->rank;
        return rn_tensor_describe(&input->shape, value->dtype, value->shape, rank);
    }
    if (port->fact.rank == RN_RANK_UNKNOWN) {
        return RN_FAIL(RN_BAD_INPUT, "input \"%s\" has no declared shape, so it needs a value",
                       port->name);
    }

    int64_t shape[RN_MAX_RANK];
    for (int axis = 0; axis < port->fact.rank; axis++) {
        bool is_time = input->role == RN_ROLE_STREAMED && axis == input->axis;
        shape[axis] = is_time ? 1 : settled_size(state, index, axis);
    }
    RN_TRY(rn_tensor_describe(&input->shape, port->fact.dtype, shape, port->fact.rank));

    /* No amount of data would bound the length of such a signal. */
    if (input->role == RN_ROLE_STREAMED && rn_tensor_count(&input->shape) == 0) {
        return RN_FAIL(RN_BAD_INPUT, "the frames of input \"%s\" %s would have no elements",
                       port->name, port->shape_text);
    }
    return RN_OK;
}

static rn_status find_window(const resolver *state, size_t index)
{
    const rn_port *port = port_of(state, index);
    rn_input_setup *input = &state->setup->inputs[index];
    const rn_choice *choice = rn_choice_find(state->options, RN_CHOICE_WINDOW, port->name);

    if (input->role != RN_ROLE_STREAMED) {
        return choice == NULL ? RN_OK
                              : RN_FAIL(RN_BAD_INPUT, "input \"%s\" has a window but no time axis",
                                        port->name);
    }

    int64_t fixed = rn_port_size(port, input->axis);
    if (fixed > RN_MAX_SYMBOL) {
        return RN_FAIL(RN_LIMIT, "input \"%s\" %s takes a window past the limit of %d frames",
                       port->name, port->shape_text, RN_MAX_SYMBOL);
    }

    input->window = choice != NULL ? choice->size : RN_MAX(fixed, 1);
    input->hop = choice != NULL ? choice->hop : input->window;
    if (fixed >= 0 && input->window != fixed) {
        return RN_FAIL(RN_BAD_INPUT, "input \"%s\" %s takes a window of %" PRId64, port->name,
                       port->shape_text, fixed);
    }
    return RN_OK;
}

static rn_status find_rate(const resolver *state, size_t index)
{
    const char *name = port_of(state, index)->name;
    rn_input_setup *input = &state->setup->inputs[index];
    const rn_choice *choice = rn_choice_find(state->options, RN_CHOICE_RATE, name);

    bool has_rate = input->role == RN_ROLE_STREAMED || input->holds_length;
    if (choice != NULL && (!has_rate || state->setup->runs_in_steps)) {
        return RN_FAIL(RN_BAD_INPUT,
                       "input \"%s\" cannot have a rate: it is not streamed, or its hop sets that",
                       name);
    }
    input->hop = choice != NULL ? choice->hop : has_rate;
    return RN_OK;
}

/* Exporters often give the batch of lengths a symbol of its own. */
static void share_batch(const resolver *state, size_t index)
{
    rn_tensor *lengths = &state->setup->inputs[index].shape;
    const rn_fact *declared = &port_of(state, index)->fact;
    if (lengths->rank != 1 || lengths->shape[0] != 1 || rn_dim_is_int(declared->shape[0]) ||
        choice_for_axis(state, RN_CHOICE_DIM, index, 0) != NULL) {
        return;
    }

    for (size_t i = 0; i < state->setup->input_count; i++) {
        const rn_input_setup *signal = &state->setup->inputs[i];
        if (signal->role == RN_ROLE_STREAMED && signal->axis > 0 &&
            !rn_dim_is_int(port_of(state, i)->fact.shape[0])) {
            lengths->shape[0] = signal->shape.shape[0];
            return;
        }
    }
}

static rn_status settle_length_input(const resolver *state, size_t index)
{
    const rn_port *port = port_of(state, index);
    const rn_input_setup *input = &state->setup->inputs[index];

    const char *fault = NULL;
    if (state->setup->runs_in_steps) {
        fault = "the model runs in steps, each of which sees only its window";
    } else if (input->role != RN_ROLE_STATIC || given_value(state, index) != NULL) {
        fault = "it also has a time axis or a value";
    } else if ((RN_SET(port->fact.dtype) & (RN_INDICES | RN_SET(RN_F32) | RN_SET(RN_F64))) == 0) {
        fault = "a length is an int32, an int64, a float32 or a float64";
    }
    if (fault != NULL) {
        return RN_FAIL(RN_BAD_INPUT, "input \"%s\" (%s %s) cannot hold the signal's length: %s",
                       port->name, rn_dtype_name(port->fact.dtype), port->shape_text, fault);
    }

    share_batch(state, index);
    size_t count = rn_tensor_count(&input->shape);
    if (count == 0 || count > RN_SMALL_COUNT) {
        return RN_FAIL(RN_LIMIT,
                       "input \"%s\" would hold %zu lengths, but a stream takes from 1 to %d: use "
                       "a group of streams for a larger batch",
                       port->name, count, RN_SMALL_COUNT);
    }
    return RN_OK;
}

static bool shapes_depend_on_data(const rn_graph *graph)
{
    for (int i = 0; i < graph->value_count; i++) {
        const rn_value *value = graph->values[i];
        bool is_vague = value->fact.rank == RN_RANK_UNKNOWN ||
                        (value->producer != NULL && value->producer->body_count > 0);

        for (int axis = 0; axis < value->fact.rank; axis++) {
            is_vague |= rn_dim_is_opaque(value->fact.shape[axis]);
        }
        if (is_vague) {
            return true;
        }
    }
    return false;
}

/*
 * Where nothing hangs on them, such inputs stay data, and streams with other values share a plan.
 */
static void pin_small_integers(const resolver *state)
{
    if (!shapes_depend_on_data(state->model->main->graph)) {
        return;
    }

    for (size_t i = 0; i < state->setup->input_count; i++) {
        rn_input_setup *input = &state->setup->inputs[i];
        const rn_tensor *value = input->role == RN_ROLE_STATIC ? given_value(state, i) : NULL;

        input->is_pinned = value != NULL && !rn_dtype_is_float(value->dtype) &&
                           rn_tensor_bytes(value) <= sizeof input->contents;
        if (input->is_pinned) {
            memcpy(input->contents, value->data, rn_tensor_bytes(value));
        }
    }
}

static rn_status resolve(const resolver *state)
{
    RN_TRY(check_names(state));

    const rn_choice *axis = state->options->choices;
    while (axis != NULL && axis->kind != RN_CHOICE_AXIS) {
        axis = axis->next;
    }
    if (axis == NULL) {
        return RN_FAIL(RN_BAD_INPUT, "a stream needs a time axis");
    }

    bool streams_any = false;
    for (size_t i = 0; i < state->setup->input_count; i++) {
        RN_TRY(find_role(state, i));
        RN_TRY(find_shape(state, i));
        RN_TRY(find_rate(state, i));
        if (state->setup->runs_in_steps) {
            RN_TRY(find_window(state, i));
        }
        streams_any |= state->setup->inputs[i].role == RN_ROLE_STREAMED;
    }
    if (!streams_any) {
        return RN_FAIL(RN_BAD_INPUT, "the axis \"%s\" is only on inputs that are state",
                       axis->name);
    }

    for (size_t i = 0; i < state->setup->input_count; i++) {
        RN_TRY(state->setup->inputs[i].holds_length ? settle_length_input(state, i) : RN_OK);
    }
    pin_small_integers(state);
    return RN_OK;
}

static bool is_stream_input(const rn_model *model, const rn_stream_options *options, size_t port)
{
    return port < model->input_count ||
           rn_choice_find(options, RN_CHOICE_INPUT, model->inputs[port].name) != NULL;
}

rn_status rn_setup_resolve(const rn_model *model, const rn_stream_options *options,
                           rn_setup **setup)
{
    size_t size = sizeof(rn_setup);
    for (size_t port = 0; port < rn_model_feedable_count(model); port++) {
        size += is_stream_input(model, options, port) ? sizeof(rn_input_setup) : 0;
    }

    *setup = rn_allocate(&model->allocator, size);
    if (*setup == NULL) {
        return RN_FAIL_MEMORY();
    }

    memset(*setup, 0, size);
    (*setup)->size = size;
    (*setup)->sizes = options->sizes;
    (*setup)->wants_spread = options->wants_spread;
    for (size_t port = 0; port < rn_model_feedable_count(model); port++) {
        if (is_stream_input(model, options, port)) {
            (*setup)->inputs[(*setup)->input_count++].port = port;
        }
    }

    rn_status status = resolve(&(resolver){model, options, *setup});
    if (status != RN_OK) {
        rn_release(&model->allocator, *setup);
        *setup = NULL;
    }
    return status;
}
