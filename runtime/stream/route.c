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

static rn_tensor frame_of(const rn_track *track)
{
    rn_tensor frame = {.dtype = track->shape.dtype};
    for (int axis = 0; axis < track->shape.rank; axis++) {
        if (axis != track->axis) {
            frame.shape[frame.rank++] = track->shape.shape[axis];
        }
    }
    return frame;
}

void rn_route_add_outlet(rn_route *route, size_t output, const rn_track *track)
{
    rn_outlet *outlet = &route->outlets[output];
    *outlet = (rn_outlet){
        .operand = {.track = *track, .output = output},
        .frame = frame_of(track),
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
    size_t most_lines = (size_t)graph->value_count + model->input_count + model->output_count;
    for (const rn_node *node = graph->first; node != graph->sink; node = node->next) {
        most_lines += node->op->max_outputs != RN_ANY_COUNT ? (size_t)node->op->max_outputs : 0;
        most_lines += (size_t)node->input_count;
        most_stations += (size_t)node->input_count;
    }

    route->lines = RN_ARENA_NEW(graph->arena, rn_line, most_lines);
    route->stations = RN_ARENA_NEW(graph->arena, rn_station, most_stations);
    route->inlets = RN_ARENA_NEW(graph->arena, rn_inlet, model->input_count);
    route->outlets = RN_ARENA_NEW(graph->arena, rn_outlet, model->output_count);

    bool has_all = route->lines != NULL && route->stations != NULL && route->inlets != NULL &&
                   route->outlets != NULL;
    return has_all ? RN_OK : RN_FAIL_MEMORY();
}

static void add_inlets(rn_route *route)
{
    for (size_t i = 0; i < route->model->input_count; i++) {
        const rn_input_setup *input = &route->setup->inputs[i];
        rn_inlet *inlet = &route->inlets[i];

        inlet->track.shape = input->shape;
        if (input->axis != RN_NO_AXIS) {
            inlet->track.shape.shape[input->axis] = 1;
        }
        rn_track_cut(&inlet->track, input->axis, 1);
        rn_route_add_line(route, &inlet->track, NULL);
        inlet->track.line->rate = (rn_rate){input->hop, 1};
        inlet->frame = frame_of(&inlet->track);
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

    for (size_t i = 0; i < route->model->input_count; i++) {
        const rn_input_setup *input = &route->setup->inputs[i];
        rn_inlet *inlet = &route->inlets[i];

        inlet->first_value = input->role == RN_ROLE_STATE ? size : inlet->track.line->offset;
        size = rn_size_add(size, input->role == RN_ROLE_STATE ? rn_tensor_bytes(&input->shape) : 0);
    }

    route->state_size = size;
    return size <= PTRDIFF_MAX ? RN_OK : RN_FAIL(RN_LIMIT, "the stream's state is too large");
}

/* What the variant's callbacks get. */
typedef struct {
    const rn_model *model;
    const rn_setup *setup;
} request;

static rn_status make_route(void *user, rn_program *program)
{
    const request *wanted = user;

    rn_route *route = RN_ARENA_NEW(&program->arena, rn_route, 1);
    if (route == NULL) {
        return RN_FAIL_MEMORY();
    }
    *route = (rn_route){.model = wanted->model, .setup = program->key, .graph = program->graph};
    program->extension = route;

    RN_TRY(allocate_parts(route));
    add_inlets(route);
    RN_TRY(route->setup->runs_in_steps ? rn_route_add_stepper(route) : rn_route_derive(route));
    return route->obstacles == NULL ? lay_out_state(route) : RN_OK;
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
        return rn_dim_import(dims, wanted->model->inputs[index].fact.shape[input->axis]);
    }

    char name[64];
    snprintf(name, sizeof name, "frames of input %zu so far", index);
    return input->window > 0 ? rn_dim_int(input->window) : rn_dim_symbol(dims, name);
}

static void describe_input(void *user, size_t index, rn_program *program, rn_fact *fact)
{
    const rn_input_setup *input = &((const rn_setup *)program->key)->inputs[index];

    rn_fact_from_tensor(fact, &input->shape);
    fact->data = input->is_pinned ? input->contents : NULL;
    if (input->axis != RN_NO_AXIS) {
        fact->shape[input->axis] = varying_size(user, index, &program->dims);
    }
}

/* Growing state is kept with its growing axis outermost, so that a step only appends to it. */
static int outermost_axis(void *user, bool is_output, size_t index)
{
    const request *wanted = user;

    for (size_t i = 0; i < wanted->model->input_count; i++) {
        const rn_input_setup *input = &wanted->setup->inputs[i];
        if (input->role == RN_ROLE_STATE && (is_output ? input->output : i) == index) {
            return input->axis;
        }
    }
    return RN_NO_AXIS;
}

rn_status rn_route_get(const rn_model *model, const rn_setup *setup, const rn_route **route)
{
    rn_variant variant = {
        .key = setup,
        .key_size = setup->size,
        .is_for_streams = true,
        .user = &(request){model, setup},
        .describe_input = describe_input,
        .outermost_axis = outermost_axis,
        .extend = make_route,
    };

    const rn_program *program = NULL;
    RN_TRY(rn_model_variant(model, &variant, &program));
    *route = program->extension;
    return RN_OK;
}
