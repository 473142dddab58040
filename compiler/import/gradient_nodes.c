/*
 * The Gradient nodes that options ask for are written into the model's description, so pins,
 * variants and ports treat them as they would a file's.
 */
#include "compiler/import/gradient_nodes.h"

#include "compiler/gradient/sweep.h"
#include "compiler/import/import.h"
#include "ops/shared/operators.h"
#include "ops/training/gradient.h"
#include "runtime/graph/propagate.h"
#include "runtime/tensor/indirect.h"

#include <string.h>

static bool has_value(const rn_source_graph *graph, const char *name)
{
    bool is_found = false;
    for (size_t i = 0; i < graph->input_count; i++) {
        is_found |= strcmp(graph->inputs[i].name, name) == 0;
    }
    for (size_t i = 0; i < graph->weight_count; i++) {
        is_found |= strcmp(graph->weights[i].name, name) == 0;
    }
    for (size_t i = 0; i < graph->node_count; i++) {
        for (size_t j = 0; j < graph->nodes[i].output_count; j++) {
            is_found |= strcmp(graph->nodes[i].outputs[j], name) == 0;
        }
    }
    return is_found && name[0] != '\0';
}

static bool has_output(const rn_source_graph *graph, const char *name)
{
    for (size_t i = 0; i < graph->output_count; i++) {
        if (strcmp(graph->outputs[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

static rn_status check_known(const rn_source_graph *graph, const char *name)
{
    if (!has_value(graph, name)) {
        return RN_FAIL(RN_BAD_INPUT,
                       "a gradient needs \"%s\", but the model has no input, weight or value of "
                       "that name",
                       name);
    }
    return RN_OK;
}

static rn_status check_free(const rn_source_graph *graph, const char *name, const char *role)
{
    if (has_value(graph, name) || has_output(graph, name)) {
        return RN_FAIL(RN_BAD_INPUT, "the name \"%s\" is taken; give the %s another", name, role);
    }
    return RN_OK;
}

/* A copy of a list of the description, with one more item. NULL when out of memory. */
static void *extended(rn_source *source, const void *items, size_t *count, const void *item,
                      size_t size)
{
    char *copy = rn_arena_allocate(&source->arena, *count + 1, size);
    if (copy != NULL) {
        if (*count > 0) {
            memcpy(copy, items, *count * size);
        }
        memcpy(copy + (*count)++ * size, item, size);
    }
    return copy;
}

typedef struct {
    rn_source *source;
    const rn_options *options;
    const rn_machine *machine;
} extension;

/* Declares `port` like the one output of `source`, which only inference can tell the shape of. */
static rn_status declare_like_output(const extension *job, const rn_source *source,
                                     rn_executable *executable, rn_source_port *port)
{
    RN_TRY(rn_import_graph(executable, source, job->options, &executable->arena));
    RN_TRY(rn_graph_infer(executable->graph, job->machine));
    RN_TRY(rn_graph_expand(executable->graph, job->machine));

    const rn_fact *fact = &executable->graph->sink->inputs[0]->fact;
    rn_declared_axis *axes = RN_ARENA_NEW(&job->source->arena, rn_declared_axis, RN_MAX_RANK);
    if (axes == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int axis = 0; axis < fact->rank; axis++) {
        rn_dim size = fact->shape[axis];
        const char *symbol = rn_dim_symbol_name(size);
        axes[axis].size = rn_dim_is_int(size) ? size.constant : -1;
        axes[axis].symbol = rn_arena_copy_string(&job->source->arena, symbol != NULL ? symbol : "");
        if (axes[axis].symbol == NULL) {
            return RN_FAIL_MEMORY();
        }
    }

    port->dtype = fact->dtype;
    port->rank = fact->rank;
    port->axes = axes;
    return RN_OK;
}

static rn_status add_seed(const extension *job, const rn_gradient_request *request)
{
    rn_source_graph *graph = &job->source->graph;
    RN_TRY(check_free(graph, request->seed, "seed"));

    rn_source up_to_y = *job->source;
    up_to_y.graph.outputs = &(rn_source_port){.name = request->y};
    up_to_y.graph.output_count = 1;

    rn_allocator allocator = job->source->arena.allocator;
    rn_executable executable = {.arena.allocator = allocator, .dims.arena.allocator = allocator};
    rn_source_port port = {.name = request->seed};
    rn_status status = declare_like_output(job, &up_to_y, &executable, &port);
    rn_arena_release(&executable.dims.arena);
    rn_arena_release(&executable.arena);
    RN_TRY(status);

    graph->inputs = extended(job->source, graph->inputs, &graph->input_count, &port, sizeof port);
    return graph->inputs != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static bool share_a_pass(const rn_gradient_request *one, const rn_gradient_request *other)
{
    return strcmp(one->y, other->y) == 0 && strcmp(one->seed, other->seed) == 0;
}

/* One node for `first` and for the later requests that share its pass, of `room` at most. */
static rn_status add_node(rn_source *source, const rn_gradient_request *first, size_t room)
{
    static const int64_t yes = 1;

    rn_arena *arena = &source->arena;
    const char **inputs = RN_ARENA_NEW(arena, const char *, room);
    const char **outputs = RN_ARENA_NEW(arena, const char *, room);
    rn_string *xs = RN_ARENA_NEW(arena, rn_string, room);
    rn_string *y = rn_arena_copy(arena, (rn_string[]){rn_string_of(first->y)}, 1, sizeof *y);
    rn_string *seed =
        rn_arena_copy(arena, (rn_string[]){rn_string_of(first->seed)}, 1, sizeof *seed);
    if (inputs == NULL || outputs == NULL || xs == NULL || y == NULL || seed == NULL) {
        return RN_FAIL_MEMORY();
    }

    size_t count = 0;
    for (const rn_gradient_request *request = first; request != NULL; request = request->next) {
        if (share_a_pass(first, request)) {
            inputs[count] = request->x;
            outputs[count] = request->name;
            xs[count++] = rn_string_of(request->x);
        }
    }

    const rn_attr attrs[] = {
        {"xs", RN_ATTR_KIND_STRINGS, count, .strings = xs},
        {"y", RN_ATTR_KIND_STRINGS, 1, .strings = y},
        {"seed", RN_ATTR_KIND_STRINGS, 1, .strings = seed},
        {"total", RN_ATTR_KIND_INTS, 1, .ints = &yes},
    };
    rn_source_node node = {
        .name = "",
        .domain = rn_op_gradient.domain,
        .type = rn_op_gradient.name,
        .overload = "",
        .inputs = inputs,
        .input_count = count,
        .outputs = outputs,
        .output_count = count,
        .attrs = rn_arena_copy(arena, attrs, RN_COUNT_OF(attrs), sizeof *attrs),
        .attr_count = RN_COUNT_OF(attrs),
    };

    rn_source_graph *graph = &source->graph;
    graph->nodes = extended(source, graph->nodes, &graph->node_count, &node, sizeof node);
    return node.attrs != NULL && graph->nodes != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static bool starts_a_pass(const rn_gradient_request *request, const rn_gradient_request *earlier)
{
    while (!share_a_pass(request, earlier)) {
        earlier = earlier->next;
    }
    return earlier == request;
}

/* Lists every gradient as an output, while the description still has only the model's names. */
static rn_status add_outputs(rn_source *source, const rn_gradient_request *requests, size_t count)
{
    rn_source_graph *graph = &source->graph;
    rn_source_port *outputs =
        RN_ARENA_NEW(&source->arena, rn_source_port, graph->output_count + count);
    if (outputs == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (size_t i = 0; i < graph->output_count; i++) {
        outputs[i] = graph->outputs[i];
    }
    graph->outputs = outputs;

    for (const rn_gradient_request *request = requests; request != NULL; request = request->next) {
        RN_TRY(check_free(graph, request->name, "gradient"));
        outputs[graph->output_count++] = (rn_source_port){.name = request->name, .rank = -1};
    }
    return RN_OK;
}

rn_status rn_add_gradients(rn_source *source, const rn_options *options, const rn_machine *machine)
{
    const rn_gradient_request *requests = options->gradients;
    if (requests == NULL) {
        return RN_OK;
    }

    size_t count = 0;
    for (const rn_gradient_request *request = requests; request != NULL; request = request->next) {
        count++;
    }
    RN_TRY(add_outputs(source, requests, count));

    extension job = {source, options, machine};
    for (const rn_gradient_request *request = requests; request != NULL; request = request->next) {
        RN_TRY(check_known(&source->graph, request->y));
        RN_TRY(check_known(&source->graph, request->x));

        if (starts_a_pass(request, requests)) {
            RN_TRY(request->seed[0] != '\0' ? add_seed(&job, request) : RN_OK);
            RN_TRY(add_node(source, request, count));
        }
    }
    return RN_OK;
}
