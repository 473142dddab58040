/* Making a route: the model's graph for a setup, and the parts that both kinds of route have. */
#include "runtime/stream/route.h"

#include "runtime/stream/pace.h"

#include <stdio.h>
#include <string.h>

void rn_track_cut(rn_track *track, int axis, int64_t fold)
{
    rn_tensor *shape = &track->shape;
    int cut = axis != RN_NO_AXIS ? axis : 0;

    track->axis = axis;
    track->fold = fold;
    track->runs = rn_tensor_extent(shape, 0, cut) * (size_t)fold;
    track->run_size = rn_tensor_extent(shape, axis + 1, shape->rank) * rn_dtype_size(shape->dtype);
}

void rn_route_add_line(rn_route *route, rn_track *track, const rn_station *writer)
{
    track->line = &route->lines[route->line_count];
    *track->line = (rn_line){
        .id = route->line_count++,
        .frame_size = track->runs * track->run_size,
        .writer = writer,
        .is_whole = track->axis == RN_NO_AXIS,
        .capacity = 1,
    };
}

void rn_route_add_reader(rn_operand *operand)
{
    rn_line *line = operand->track.line;
    if (line != NULL) {
        operand->next_reader = line->readers;
        line->readers = operand;
    }
}

void rn_route_add_outlet(rn_route *route, size_t output, const rn_track *track)
{
    rn_outlet *outlet = &route->outlets[output];
    *outlet = (rn_outlet){
        .operand = {.track = *track, .output = output},
        .rate = {0, 1},
    };
    rn_route_add_reader(&outlet->operand);
}

rn_status rn_route_obstruct(rn_route *route, const rn_node *node, const char *name)
{
    rn_arena *arena = route->graph->arena;

    rn_obstacle obstacle = {
        .name = node != NULL ? rn_node_label(node) : name,
        .op = node != NULL ? node->op->name : "output",
        .reason = rn_arena_copy_string(arena, rn_last_error()),
    };

    rn_obstacle *added = rn_arena_copy(arena, &obstacle, 1, sizeof obstacle);
    if (added == NULL || obstacle.reason == NULL) {
        return RN_FAIL_MEMORY();
    }

    *(route->obstacles != NULL ? &route->last_obstacle->next : &route->obstacles) = added;
    route->last_obstacle = added;
    return RN_OK;
}

static rn_status allocate_parts(rn_route *route)
{
    const rn_graph *graph = route->graph;
    const rn_model *model = route->model;

    /*
     * A station may have more outputs than its node lists, and an input may be made again for it.
     */
    size_t most_stations = (size_t)graph->node_count + 1;
    size_t most_lines =
        (size_t)graph->value_count + route->setup->input_count + model->output_count;
    for (const rn_node *node = graph->first; node != graph->sink; node = node->next) {
        most_lines += node->op->max_outputs != RN_ANY_COUNT ? (size_t)node->op->max_outputs : 0;
        most_lines += (size_t)node->input_count;
        most_stations += (size_t)node->input_count;
    }

    route->lines = RN_ARENA_NEW(graph->arena, rn_line, most_lines);
    route->stations = RN_ARENA_NEW(graph->arena, rn_station, most_stations);
    route->inlets = RN_ARENA_NEW(graph->arena, rn_inlet, route->setup->input_count);
    route->outlets = RN_ARENA_NEW(graph->arena, rn_outlet, model->output_count);

    bool has_all = route->lines != NULL && route->stations != NULL && route->inlets != NULL &&
                   route->outlets != NULL;
    return has_all ? RN_OK : RN_FAIL_MEMORY();
}

static void add_inlets(rn_route *route)
{
    for (size_t i = 0; i < route->setup->input_count; i++) {
        const rn_input_setup *input = &route->setup->inputs[i];
        rn_inlet *inlet = &route->inlets[i];

        inlet->track.shape = input->shape;
        if (input->axis != RN_NO_AXIS) {
            inlet->track.shape.shape[input->axis] = 1;
        }
        rn_track_cut(&inlet->track, input->axis, 1);
        rn_route_add_line(route, &inlet->track, NULL);
        inlet->track.line->rate = (rn_rate){input->hop, 1};
    }
}

static rn_status lay_out_state(rn_route *route)
{
    size_t size = rn_position_size(route);

    for (int i = 0; i < route->line_count; i++) {
        rn_line *line = &route->lines[i];
        line->offset = rn_size_round_up(size, RN_ALIGNMENT);
        size = rn_size_add(line->offset, rn_size_mul((size_t)line->capacity, line->frame_size));
    }

    for (size_t i = 0; i < route->setup->input_count; i++) {
        const rn_input_setup *input = &route->setup->inputs[i];
        rn_inlet *inlet = &route->inlets[i];

        inlet->first_value = input->role == RN_ROLE_STATE ? size : inlet->track.line->offset;
        size = rn_size_add(size, input->role == RN_ROLE_STATE ? rn_tensor_bytes(&input->shape) : 0);
    }

    route->state_size = size;
    return size <= PTRDIFF_MAX ? RN_OK : RN_FAIL(RN_LIMIT, "the stream's state is too large");
}

/* Callers may keep a frame's description for as long as the model, which can outlive the route. */
static rn_status describe_frame(const rn_route *route, const rn_track *track,
                                const rn_tensor **kept)
{
    rn_tensor frame = {.dtype = track->shape.dtype};
    for (int axis = 0; axis < track->shape.rank; axis++) {
        if (axis != track->axis) {
            frame.shape[frame.rank++] = track->shape.shape[axis];
        }
    }

    *kept = rn_model_keep_shape(route->model, &frame);
    return *kept != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static rn_status describe_frames(rn_route *route)
{
    for (size_t i = 0; i < route->setup->input_count; i++) {
        if (route->setup->inputs[i].role == RN_ROLE_STREAMED) {
            RN_TRY(describe_frame(route, &route->inlets[i].track, &route->inlets[i].frame));
        }
    }
    for (size_t i = 0; i < route->model->output_count; i++) {
        rn_outlet *outlet = &route->outlets[i];
        if (outlet->operand.track.shape.dtype != RN_DTYPE_UNKNOWN) {
            RN_TRY(describe_frame(route, &outlet->operand.track, &outlet->frame));
        }
    }
    return RN_OK;
}

/* What the variant's callbacks get. */
typedef struct {
    const rn_model *model;
    const rn_setup *setup;
} request;

static rn_status make_route(void *user, rn_executable *executable)
{
    const request *wanted = user;

    rn_route *route = RN_ARENA_NEW(&executable->arena, rn_route, 1);
    if (route == NULL) {
        return RN_FAIL_MEMORY();
    }
    *route = (rn_route){.model = wanted->model,
                        .executable = executable,
                        .setup = executable->key,
                        .graph = executable->graph};
    executable->extension = route;

    RN_TRY(allocate_parts(route));
    add_inlets(route);
    RN_TRY(route->setup->runs_in_steps ? rn_route_add_stepper(route) : rn_route_derive(route));
    if (route->obstacles != NULL) {
        return RN_OK;
    }

    RN_TRY(describe_frames(route));
    return lay_out_state(route);
}

/* Callers set the capacity to each signal's length, which most models have no use for. */
static bool differs_in_idle_capacity(void *user, const rn_executable *executable)
{
    const rn_setup *wanted = ((const request *)user)->setup;
    const rn_route *route = executable->extension;
    if (route == NULL || route->obstacles != NULL || route->has_cache) {
        return false;
    }

    rn_stream_sizes sizes = wanted->sizes;
    sizes.capacity = route->setup->sizes.capacity;
    size_t inputs_size = wanted->input_count * sizeof wanted->inputs[0];
    return memcmp(&sizes, &route->setup->sizes, sizeof sizes) == 0 &&
           wanted->runs_in_steps == route->setup->runs_in_steps &&
           memcmp(wanted->inputs, route->setup->inputs, inputs_size) == 0;
}

/* The size of the one axis of an input that is not the same from call to call. */
static rn_dim varying_size(const request *wanted, size_t index, rn_dims *dims)
{
    const rn_setup *setup = wanted->setup;
    const rn_input_setup *input = &setup->inputs[index];

    if (!setup->runs_in_steps) {
        rn_dim length = rn_dim_symbol(dims, RN_LENGTH_SYMBOL);
        rn_dim frames = rn_dim_affine(dims, length, setup->sizes.modulus, setup->sizes.remainder);
        return rn_dim_affine(dims, frames, input->hop, 0);
    }
    if (input->role == RN_ROLE_STATE) {
        return rn_dim_import(dims, wanted->model->inputs[input->port].fact.shape[input->axis]);
    }

    char name[64];
    snprintf(name, sizeof name, "frames of input %zu so far", index);
    return input->window > 0 ? rn_dim_int(input->window) : rn_dim_symbol(dims, name);
}

static void describe_input(void *user, size_t index, rn_executable *executable, rn_fact *fact)
{
    const rn_input_setup *input = &((const rn_setup *)executable->key)->inputs[index];

    rn_fact_from_tensor(fact, &input->shape);
    fact->data = input->is_pinned ? input->contents : NULL;
    if (input->axis != RN_NO_AXIS) {
        fact->shape[input->axis] = varying_size(user, index, &executable->dims);
    }
}

/* Growing state is kept with its growing axis outermost, so that a step only appends to it. */
static int outermost_axis(void *user, bool is_output, size_t index)
{
    const request *wanted = user;

    for (size_t i = 0; i < wanted->setup->input_count; i++) {
        const rn_input_setup *input = &wanted->setup->inputs[i];
        if (input->role == RN_ROLE_STATE && (is_output ? input->output : i) == index) {
            return input->axis;
        }
    }
    return RN_NO_AXIS;
}

rn_status rn_route_get(const rn_model *model, const rn_setup *setup, const rn_route **route)
{
    size_t default_count = setup->input_count - model->input_count;
    size_t *defaults = rn_allocate(&model->allocator, default_count * sizeof *defaults);
    if (defaults == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (size_t i = 0; i < default_count; i++) {
        defaults[i] = setup->inputs[model->input_count + i].port;
    }

    rn_variant variant = {
        .key = setup,
        .key_size = setup->size,
        .is_for_streams = true,
        .user = &(request){model, setup},
        .is_served_by = differs_in_idle_capacity,
        .fed_defaults = defaults,
        .fed_default_count = default_count,
        .describe_input = describe_input,
        .outermost_axis = outermost_axis,
        .extend = make_route,
    };

    const rn_executable *executable = NULL;
    rn_status status = rn_model_variant(model, &variant, &executable);
    rn_release(&model->allocator, defaults);

    *route = status == RN_OK ? executable->extension : NULL;
    return status;
}
