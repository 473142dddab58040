/*
 * Building a graph from a model's description. Every name of a graph is defined before any is
 * looked up, and the nodes are sorted afterwards, so a file may list them in any order.
 */
#include "compiler/import/import.h"

#include "compiler/import/gradient_inputs.h"
#include "compiler/import/inputs.h"
#include "compiler/import/namespace.h"
#include "compiler/import/resolve.h"
#include "compiler/import/survey.h"
#include "compiler/import/upgrade.h"
#include "ops/registry.h"

/* Binding a session's inputs compares their names and symbols with each other. */
enum {
    MOST_INPUTS = 4096
};

/* What inferring bodies over and over may take: a base amount, and more for each node. */
enum {
    BASE_VISITS = 1 << 17,
    VISITS_PER_NODE = 256,
};

typedef struct {
    const rn_source *source;
    const rn_options *options;
    rn_executable *executable;
    rn_expansion expansion;
    int64_t *visits_left;
} builder;

static rn_status add_nodes(builder *build, rn_namespace *scope, const rn_source_graph *source);
static rn_status build_graph(builder *build, rn_namespace *scope, const rn_source_graph *source);

/* Copies a node's attributes, with those that refer to a function's call filled in or left out. */
static rn_status resolve_attrs(const rn_namespace *scope, const rn_source_node *source,
                               rn_draft *draft)
{
    draft->attrs = RN_ARENA_NEW(scope->work, rn_attr, source->attr_count + RN_UPGRADE_ROOM);
    if (draft->attrs == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < source->attr_count; i++) {
        const rn_attr *attr = &source->attrs[i];

        if (attr->kind == RN_ATTR_KIND_REFERENCE) {
            if (scope->function == NULL) {
                return RN_FAIL(RN_INVALID_MODEL, "attribute \"%s\" has no value", attr->name);
            }
            const char *name = attr->strings[0].bytes;
            attr = rn_attr_find(scope->call_attrs, scope->call_attr_count, name);
            if (attr == NULL) {
                attr =
                    rn_attr_find(scope->function->defaults, scope->function->default_count, name);
            }
        }

        if (attr != NULL) {
            draft->attrs[draft->attr_count] = *attr;
            draft->attrs[draft->attr_count++].name = source->attrs[i].name;
        }
    }
    return RN_OK;
}

static rn_status draft_node(rn_namespace *scope, const rn_source_node *source, rn_draft *draft)
{
    draft->inputs = RN_ARENA_NEW(scope->work, rn_value *, source->input_count + RN_UPGRADE_ROOM);
    if (draft->inputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < source->input_count; i++) {
        RN_TRY(rn_namespace_find(scope, source->inputs[i], &draft->inputs[i]));
        draft->input_count = draft->inputs[i] != NULL ? (int)i + 1 : draft->input_count;
    }
    return resolve_attrs(scope, source, draft);
}

static rn_status define_weights(rn_namespace *scope, const rn_source_graph *source)
{
    for (size_t i = 0; i < source->weight_count; i++) {
        rn_value *weight = NULL;
        RN_TRY(rn_namespace_define_new(scope, source->weights[i].name, &weight));
        rn_fact_from_tensor(&weight->fact, &source->weights[i].tensor);
    }
    return RN_OK;
}

/* The function's nodes go straight into the caller's graph. */
static rn_status inline_call(builder *build, const rn_namespace *caller, const rn_draft *call,
                             const rn_source_function *function, rn_value *const *outputs)
{
    const rn_source_graph *body = &function->body;
    if ((size_t)call->input_count > body->input_count ||
        (size_t)call->output_count > body->output_count) {
        return RN_FAIL(RN_INVALID_MODEL, "it has more inputs or outputs than its function");
    }

    rn_namespace scope = {
        .graph = caller->graph,
        .work = caller->work,
        .depth = caller->depth + 1,
        .function = function,
        .call_attrs = call->attrs,
        .call_attr_count = call->attr_count,
    };
    for (size_t i = 0; i < body->input_count; i++) {
        rn_value *argument = i < (size_t)call->input_count ? call->inputs[i] : NULL;
        RN_TRY(rn_namespace_define(&scope, body->inputs[i].name, argument));
    }
    RN_TRY(define_weights(&scope, body));
    RN_TRY(add_nodes(build, &scope, body));

    for (int i = 0; i < call->output_count; i++) {
        rn_value *result = NULL;
        RN_TRY(rn_namespace_find(&scope, body->outputs[i].name, &result));

        rn_node_spec spec = {rn_operator(RN_ID(identity)), .inputs = &result, .input_count = 1};
        RN_TRY(rn_op_check_arity(spec.op, &result, 1, 1));
        spec.outputs = &outputs[i];
        spec.output_count = 1;
        if (rn_graph_add_node(scope.graph, scope.graph->sink, &spec) == NULL) {
            return RN_FAIL_MEMORY();
        }
    }
    return RN_OK;
}

enum {
    MOST_BODIES = 2
};

typedef struct {
    rn_namespace scopes[MOST_BODIES];
    int count;
    int capture_count;
} body_list;

static rn_status build_bodies(builder *build, rn_namespace *scope, const rn_op *op,
                              const rn_draft *draft, body_list *bodies)
{
    for (const rn_attr_spec *spec = op->attrs; spec != NULL && spec->name != NULL; spec++) {
        const rn_attr *attr = rn_attr_find(draft->attrs, draft->attr_count, spec->name);
        if (spec->type != RN_FIELD_BODY || attr == NULL) {
            continue;
        }

        rn_namespace *body = &bodies->scopes[bodies->count++];
        *body = (rn_namespace){
            .work = scope->work,
            .enclosing = scope,
            .depth = scope->depth + 1,
            .function = scope->function,
            .call_attrs = scope->call_attrs,
            .call_attr_count = scope->call_attr_count,
        };

        RN_TRY(build_graph(build, body, attr->graph));
        body->graph->first_capture = bodies->capture_count;
        bodies->capture_count += body->capture_count;
    }
    return RN_OK;
}

static rn_status attach_bodies(rn_graph *graph, rn_node *node, const body_list *bodies)
{
    node->bodies = RN_ARENA_NEW(graph->arena, rn_graph *, (size_t)bodies->count);
    if (node->bodies == NULL) {
        return RN_FAIL_MEMORY();
    }

    int index = node->input_count;
    for (; node->body_count < bodies->count; node->body_count++) {
        const rn_namespace *body = &bodies->scopes[node->body_count];
        node->bodies[node->body_count] = body->graph;

        for (const rn_capture *capture = body->captures; capture != NULL; capture = capture->next) {
            rn_node_set_input(node, index++, capture->outer);
        }
    }
    return RN_OK;
}

static rn_status add_operator(builder *build, rn_namespace *scope, const rn_source_node *source,
                              const rn_op *op, rn_draft *draft, rn_value *const *outputs)
{
    rn_graph *graph = scope->graph;
    if (op->domain == NULL) {
        RN_TRY(rn_upgrade(draft));
    }
    if (op->id == RN_ID(gradient)) {
        RN_TRY(rn_link_gradient(scope, draft));
    }
    RN_TRY(rn_op_check_arity(op, draft->inputs, draft->input_count, draft->output_count));

    if (scope->function != NULL) {
        rn_expansion_add_lists(&build->expansion, draft->attrs, draft->attr_count);
        RN_TRY(rn_expansion_check(&build->expansion));
    }

    /* Params may point at the attributes, which must therefore last as long as the graph. */
    rn_attr *attrs = rn_arena_copy(graph->arena, draft->attrs, draft->attr_count, sizeof *attrs);
    if (attrs == NULL) {
        return RN_FAIL_MEMORY();
    }

    void *params = NULL;
    rn_arena *arena = op->parse != NULL ? graph->arena : scope->work;
    RN_TRY(rn_op_parse(op, attrs, draft->attr_count, arena, &params));

    body_list bodies = {0};
    RN_TRY(build_bodies(build, scope, op, draft, &bodies));

    rn_node_spec spec = {
        .op = op,
        .params = params,
        .inputs = draft->inputs,
        .input_count = draft->input_count,
        .capture_count = bodies.capture_count,
        .output_count = draft->output_count,
        .outputs = outputs,
    };
    rn_node *node = rn_graph_add_node(graph, graph->sink, &spec);
    if (node == NULL) {
        return RN_FAIL_MEMORY();
    }

    node->name = source->name;
    return attach_bodies(graph, node, &bodies);
}

static rn_status add_node(builder *build, rn_namespace *scope, const rn_source_node *source)
{
    rn_callee callee = rn_resolve(build->source, build->options, scope->function, source);
    rn_draft draft = {
        .graph = scope->graph,
        .type = source->type,
        .opset = callee.opset,
        .output_count = (int)source->output_count,
    };
    RN_TRY(draft_node(scope, source, &draft));

    rn_value **outputs = RN_ARENA_NEW(scope->work, rn_value *, source->output_count);
    if (outputs == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (size_t i = 0; i < source->output_count; i++) {
        outputs[i] = rn_namespace_own(scope, source->outputs[i]);
    }

    if (callee.function != NULL) {
        return inline_call(build, scope, &draft, callee.function, outputs);
    }
    if (callee.op == NULL) {
        return RN_FAIL(RN_UNSUPPORTED, "Runnel lacks this operator");
    }
    if (callee.opset < callee.op->first_opset && !callee.is_retired) {
        return RN_FAIL(RN_INVALID_MODEL, "the operator needs opset %d, but the model has %" PRId64,
                       callee.op->first_opset, callee.opset);
    }

    /* Outputs that are left out at the end are as good as not listed, unless their number counts.
     */
    while (!callee.is_custom && draft.output_count > 1 && outputs[draft.output_count - 1] == NULL &&
           rn_op_output_is_optional(callee.op, draft.output_count - 1)) {
        draft.output_count--;
    }
    return add_operator(build, scope, source, callee.op, &draft, outputs);
}

static rn_status add_nodes(builder *build, rn_namespace *scope, const rn_source_graph *source)
{
    /* The survey cannot foresee what comes of a subgraph that is passed to a function. */
    build->expansion.depth = scope->depth;
    rn_expansion_add_graph(&build->expansion, source);
    RN_TRY(rn_expansion_check(&build->expansion));

    for (size_t i = 0; i < source->node_count; i++) {
        const rn_source_node *node = &source->nodes[i];
        for (size_t j = 0; j < node->output_count; j++) {
            rn_value *output = NULL;
            if (node->outputs[j][0] != '\0') {
                RN_TRY(rn_namespace_define_new(scope, node->outputs[j], &output));
            }
        }
    }

    for (size_t i = 0; i < source->node_count; i++) {
        const rn_source_node *node = &source->nodes[i];
        rn_status status = add_node(build, scope, node);
        if (status != RN_OK) {
            const char *name =
                node->name[0] != '\0' || node->output_count == 0 ? node->name : node->outputs[0];
            return RN_FAIL_WITHIN(status, "node \"%s\" (%s)", name, node->type);
        }
    }
    return RN_OK;
}

static rn_status note_declaration(const rn_graph *body, const rn_source_port *port, rn_value *input)
{
    rn_tensor *declared = RN_ARENA_NEW(body->arena, rn_tensor, 1);
    if (declared == NULL) {
        return RN_FAIL_MEMORY();
    }

    declared->dtype = port->dtype;
    declared->rank = RN_MIN(RN_MAX(port->rank, 0), RN_MAX_RANK);
    for (int axis = 0; axis < declared->rank; axis++) {
        declared->shape[axis] = RN_MAX(port->axes[axis].size, -1);
    }
    input->declared = declared;
    return RN_OK;
}

/* A declared input that has a weight, or is pinned, is a constant and not an input. */
static rn_status define_inputs(builder *build, rn_namespace *scope, const rn_source_graph *source,
                               rn_value **inputs)
{
    rn_graph *graph = scope->graph;

    for (size_t i = 0; i < source->input_count; i++) {
        const rn_source_port *port = &source->inputs[i];
        rn_value *value = rn_namespace_own(scope, port->name);
        bool is_weight = value != NULL && value->fact.data != NULL;
        if (!is_weight) {
            RN_TRY(rn_namespace_define_new(scope, port->name, &value));
        }

        bool is_pinned = rn_pin_find(build->options->input_pins, port->name) != NULL;
        if (!graph->is_body && (!is_weight || is_pinned)) {
            RN_TRY(rn_input_fact(port, build->options, graph->dims, &value->fact));
        }
        if (value->fact.data == NULL) {
            RN_TRY(graph->is_body ? note_declaration(graph, port, value) : RN_OK);
            inputs[graph->input_count++] = value;
        }
    }
    return RN_OK;
}

static rn_status list_inputs(const rn_namespace *scope, rn_value *const *own_inputs)
{
    rn_graph *graph = scope->graph;
    int own_count = graph->input_count;

    graph->capture_count = scope->capture_count;
    graph->input_count += scope->capture_count;
    graph->inputs = RN_ARENA_NEW(graph->arena, rn_value *, (size_t)graph->input_count);
    if (graph->inputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    int count = 0;
    for (; count < own_count; count++) {
        graph->inputs[count] = own_inputs[count];
    }
    for (const rn_capture *capture = scope->captures; capture != NULL; capture = capture->next) {
        graph->inputs[count++] = capture->inner;
    }
    for (int i = 0; i < count; i++) {
        graph->inputs[i]->is_graph_input = true;
    }
    return RN_OK;
}

static rn_status build_graph(builder *build, rn_namespace *scope, const rn_source_graph *source)
{
    rn_executable *executable = build->executable;
    rn_graph *graph =
        rn_graph_new(&executable->arena, &executable->dims, (int)source->output_count);
    rn_value **inputs = RN_ARENA_NEW(scope->work, rn_value *, source->input_count);
    if (graph == NULL || inputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    graph->is_body = scope->enclosing != NULL;
    graph->visits_left = build->visits_left;
    scope->graph = graph;
    RN_TRY(define_weights(scope, source));
    RN_TRY(define_inputs(build, scope, source, inputs));
    RN_TRY(add_nodes(build, scope, source));

    for (size_t i = 0; i < source->output_count; i++) {
        rn_value *output = NULL;
        RN_TRY(rn_namespace_find(scope, source->outputs[i].name, &output));
        if (output == NULL) {
            return RN_FAIL(RN_INVALID_MODEL, "output %zu of a graph has no value", i);
        }
        rn_node_set_input(graph->sink, (int)i, output);
    }

    RN_TRY(list_inputs(scope, inputs));
    return rn_graph_sort(graph);
}

rn_status rn_import_graph(rn_executable *executable, const rn_source *source,
                          const rn_options *options, rn_arena *work)
{
    builder build = {.source = source, .options = options, .executable = executable};
    rn_namespace scope = {.work = work};

    build.visits_left = RN_ARENA_NEW(&executable->arena, int64_t, 1);
    if (build.visits_left == NULL) {
        return RN_FAIL_MEMORY();
    }

    RN_TRY(build_graph(&build, &scope, &source->graph));
    *build.visits_left = BASE_VISITS + VISITS_PER_NODE * (int64_t)build.expansion.nodes;
    if (scope.graph->input_count > MOST_INPUTS) {
        return RN_FAIL(RN_LIMIT, "the model has %d inputs, but the limit is %d",
                       scope.graph->input_count, MOST_INPUTS);
    }
    executable->graph = scope.graph;
    return RN_OK;
}
