/* Reading what the bodies of a search take. */
#include "ops/search/ports.h"

#include <string.h>

/* A cache is [rows, heads, tokens, size], or keys and values together as [2, ...]. */
enum {
    CACHE_RANK = 4,
    PAIRED_RANK = 5,
};

static const char *const port_names[] = {
    [RN_PORT_TOKENS] = "input_ids",
    [RN_PORT_POSITIONS] = "position_ids",
    [RN_PORT_MASK] = "attention_mask",
    [RN_PORT_SOURCE] = "encoder_input_ids",
    [RN_PORT_SOURCE_MASK] = "encoder_attention_mask",
    [RN_PORT_ENCODED] = "encoder_hidden_states",
    [RN_PORT_PAST_LENGTH] = "past_sequence_length",
    [RN_PORT_BEAM_WIDTH] = "beam_width",
    [RN_PORT_INDIRECTION] = "cache_indirection",
};

static rn_port_role decoder_role(const char *name)
{
    for (size_t role = 0; name != NULL && role < RN_COUNT_OF(port_names); role++) {
        if (strcmp(name, port_names[role]) == 0) {
            return (rn_port_role)role;
        }
    }
    return RN_PORT_CACHE;
}

static rn_port_role encoder_role(const rn_search_params *params, int index)
{
    if (index == 0) {
        return RN_PORT_SOURCE;
    }
    return index == 1 && params->model_type != RN_MODEL_WHISPER ? RN_PORT_SOURCE_MASK
                                                                : RN_PORT_TOKENS;
}

static rn_tensor integer_rows(int64_t columns)
{
    return (rn_tensor){RN_I32, 2, .shape = {RN_VARYING(RN_SIZE_ROWS), columns}};
}

/* Floats keep their declared sizes, but for their rows and their length. */
static rn_status read_floats(const rn_tensor *declared, int rank, int length_axis,
                             rn_port_size length, rn_tensor *form)
{
    if (declared->rank != rank || !rn_dtype_is_float(declared->dtype)) {
        return RN_FAIL(RN_INVALID_MODEL, "it must be declared as floats of rank %d", rank);
    }

    *form = *declared;
    int row_axis = rank == PAIRED_RANK;
    for (int axis = 0; axis < rank; axis++) {
        if (axis == row_axis || axis == length_axis) {
            form->shape[axis] = RN_VARYING(axis == row_axis ? RN_SIZE_ROWS : length);
        } else if (form->shape[axis] < 1) {
            return RN_FAIL(RN_INVALID_MODEL, "its axis %d must be declared with a size", axis);
        }
    }
    return RN_OK;
}

static rn_status read_form(const rn_search_params *params, const rn_tensor *declared,
                           rn_decoder_port *port)
{
    rn_tensor *form = &port->form;
    int cache_rank = declared->rank == PAIRED_RANK ? PAIRED_RANK : CACHE_RANK;

    switch (port->role) {
    case RN_PORT_TOKENS:
    case RN_PORT_POSITIONS:
        *form = integer_rows(RN_VARYING(RN_SIZE_TOKENS));
        return RN_OK;
    case RN_PORT_MASK:
        *form = integer_rows(RN_VARYING(RN_SIZE_TOTAL));
        return RN_OK;
    case RN_PORT_SOURCE:
    case RN_PORT_SOURCE_MASK:
        *form = integer_rows(RN_VARYING(RN_SIZE_SOURCE));
        return port->role == RN_PORT_SOURCE && params->model_type == RN_MODEL_WHISPER
                   ? read_floats(declared, 3, 2, RN_SIZE_SOURCE, form)
                   : RN_OK;
    case RN_PORT_ENCODED:
        return read_floats(declared, 3, 1, RN_SIZE_SOURCE, form);
    case RN_PORT_PAST_LENGTH:
    case RN_PORT_BEAM_WIDTH:
        *form = (rn_tensor){RN_I32, 1, .shape = {1}};
        return RN_OK;
    case RN_PORT_INDIRECTION:
        *form = (rn_tensor){RN_I32, 3,
                            .shape = {RN_VARYING(RN_SIZE_ENTRIES), RN_VARYING(RN_SIZE_BEAMS),
                                      RN_VARYING(RN_SIZE_PAST)}};
        return RN_OK;
    default:
        return read_floats(declared, cache_rank, cache_rank - 2,
                           port->role == RN_PORT_CACHE ? RN_SIZE_PAST : RN_SIZE_SOURCE, form);
    }
}

static rn_status read_port(const rn_node *node, int body, int index, rn_signature *signature)
{
    const rn_search_params *params = node->params;
    const rn_graph *graph = node->bodies[body];
    const rn_value *input = graph->inputs[index];
    bool is_encoder = body == RN_OPENER_BODY && params->encoder != NULL;

    rn_decoder_port *port = &signature->ports[index];
    port->role = is_encoder ? encoder_role(params, index) : decoder_role(input->name);
    if (port->role == RN_PORT_CACHE &&
        signature->caches + RN_DECODER_CACHES < graph->sink->input_count) {
        port->number = signature->caches++;
    } else if (port->role == RN_PORT_CACHE) {
        port->role = RN_PORT_CROSS_CACHE;
        port->number = signature->cross_caches++;
    }

    bool needs_encoder = port->role == RN_PORT_CROSS_CACHE ||
                         (port->role >= RN_PORT_SOURCE && port->role <= RN_PORT_ENCODED);
    if (needs_encoder && params->encoder == NULL) {
        return RN_FAIL(RN_INVALID_MODEL,
                       "it is no cache that the body gives out, and there is no encoder");
    }
    RN_TRY(read_form(params, input->declared, port));

    /* After an encoder, a decoder that takes more than one token gets the whole sequence. */
    if (port->role == RN_PORT_TOKENS && !is_encoder && params->encoder != NULL &&
        input->declared->rank == 2 && input->declared->shape[1] == 1) {
        port->form.shape[1] = 1;
    }
    return RN_OK;
}

rn_status rn_read_signature(const rn_node *node, int body, rn_arena *arena, rn_signature *signature)
{
    const rn_graph *graph = node->bodies[body];
    *signature = (rn_signature){.count = graph->input_count - graph->capture_count};
    signature->ports = RN_ARENA_NEW(arena, rn_decoder_port, (size_t)signature->count);
    if (signature->ports == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < signature->count; i++) {
        rn_status status = read_port(node, body, i, signature);
        if (status != RN_OK) {
            return RN_FAIL_WITHIN(status, "the body's input \"%s\"", graph->inputs[i]->name);
        }
    }
    return RN_OK;
}

const rn_decoder_port *rn_find_port(const rn_signature *signature, rn_port_role role)
{
    for (int i = 0; i < signature->count; i++) {
        if (signature->ports[i].role == role) {
            return &signature->ports[i];
        }
    }
    return NULL;
}

rn_status rn_infer_search_body(rn_infer *ctx, int body, rn_fact *first_output)
{
    rn_signature signature;
    RN_TRY(rn_read_signature(ctx->node, body, ctx->arena, &signature));

    int output_count = rn_infer_body_output_count(ctx, body);
    RN_REQUIRE(ctx, output_count > 0, "a body has no outputs");
    rn_fact *inputs = RN_ARENA_NEW(ctx->arena, rn_fact, (size_t)signature.count);
    rn_fact *outputs = RN_ARENA_NEW(ctx->arena, rn_fact, (size_t)output_count);
    if (inputs == NULL || outputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_dim sizes[RN_SIZE_COUNT];
    for (int i = 0; i < RN_SIZE_COUNT; i++) {
        sizes[i] = rn_dim_opaque_size(ctx->dims);
    }
    for (int i = 0; i < signature.count; i++) {
        const rn_tensor *form = &signature.ports[i].form;
        inputs[i] = (rn_fact){.dtype = form->dtype, .rank = form->rank};
        for (int axis = 0; axis < form->rank; axis++) {
            int64_t size = form->shape[axis];
            inputs[i].shape[axis] = size >= 0 ? rn_dim_int(size) : sizes[RN_VARYING(size)];
        }
        RN_TRY(rn_fact_check_size(&inputs[i]));
    }

    RN_TRY(rn_infer_body(ctx, body, inputs, outputs));
    *first_output = outputs[0];
    return RN_OK;
}

rn_status rn_check_feeds(const rn_signature *signature, const rn_tensor *const *feeds)
{
    const int64_t *sizes[RN_SIZE_COUNT] = {0};

    for (int i = 0; i < signature->count; i++) {
        const rn_tensor *form = &signature->ports[i].form;
        bool fits = feeds[i]->dtype == form->dtype && feeds[i]->rank == form->rank;

        for (int axis = 0; fits && axis < form->rank; axis++) {
            int64_t size = form->shape[axis];
            if (size < 0 && sizes[RN_VARYING(size)] == NULL) {
                sizes[RN_VARYING(size)] = &feeds[i]->shape[axis];
            }
            fits = feeds[i]->shape[axis] == (size >= 0 ? size : *sizes[RN_VARYING(size)]);
        }
        if (!fits) {
            return RN_FAIL(RN_BAD_INPUT,
                           "a body's input %d does not get the type and shape that it declares", i);
        }
    }
    return RN_OK;
}
