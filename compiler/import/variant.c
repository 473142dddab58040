/*
 * Making a variant. A default that is fed is an input without its weight. Another layout for an
 * input or output is only a Transpose at the edge of the graph, which the optimizer then carries
 * inwards.
 */
#include "compiler/import/variant.h"

#include "ops/registry.h"
#include "ops/shared/params.h"
#include "runtime/graph/propagate.h"

/* An input whose default is fed. The first member is what a table finds it by. */
typedef struct {
    const char *name;
    rn_dtype dtype;
    const rn_source_port *declared;
} fed_input;

static rn_status drop_weights(const rn_table *fed, rn_source_graph *graph, rn_arena *work)
{
    rn_source_weight *weights = RN_ARENA_NEW(work, rn_source_weight, graph->weight_count);
    if (weights == NULL) {
        return RN_FAIL_MEMORY();
    }

    size_t count = 0;
    for (size_t i = 0; i < graph->weight_count; i++) {
        if (rn_table_find_named(fed, graph->weights[i].name) == NULL) {
            weights[count++] = graph->weights[i];
        }
    }

    graph->weights = weights;
    graph->weight_count = count;
    return RN_OK;
}

static rn_status move_inputs_last(const rn_table *fed, const fed_input *in_order,
                                  rn_source_graph *graph, rn_arena *work)
{
    rn_source_port *inputs = RN_ARENA_NEW(work, rn_source_port, graph->input_count);
    if (inputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    size_t count = 0;
    for (size_t i = 0; i < graph->input_count; i++) {
        fed_input *input = rn_table_find_named(fed, graph->inputs[i].name);
        if (input == NULL) {
            inputs[count++] = graph->inputs[i];
        } else if (input->declared == NULL) {
            input->declared = &graph->inputs[i];
        }
    }
    for (size_t i = 0; i < fed->count; i++) {
        inputs[count] = *in_order[i].declared;
        inputs[count++].dtype = in_order[i].dtype;
    }

    graph->inputs = inputs;
    graph->input_count = count;
    return RN_OK;
}

rn_status rn_variant_feed_defaults(const rn_variant *variant, const rn_model *model,
                                   rn_source_graph *graph, rn_arena *work)
{
    fed_input *in_order = RN_ARENA_NEW(work, fed_input, variant->fed_default_count);
    if (in_order == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_table fed = {0};
    for (size_t i = 0; i < variant->fed_default_count; i++) {
        const rn_port *port = &model->inputs[variant->fed_defaults[i]];
        in_order[i] = (fed_input){port->name, .dtype = port->fact.dtype};
        if (!rn_table_add_named(&fed, work, &in_order[i])) {
            return RN_FAIL_MEMORY();
        }
    }

    RN_TRY(drop_weights(&fed, graph, work));
    return move_inputs_last(&fed, in_order, graph, work);
}

/* Moves `axis` ahead of all others, but for the leading ones of size 1. */
static rn_transpose_params bringing_forward(const rn_fact *fact, int axis)
{
    int place = 0;
    while (place < axis && rn_dim_is(fact->shape[place], 1)) {
        place++;
    }

    rn_transpose_params params = {.perm = {.count = fact->rank, .is_given = true}};
    for (int i = 0; i < fact->rank; i++) {
        params.perm.at[i] = i > place && i <= axis ? i - 1 : i;
    }
    params.perm.at[place] = axis;
    return params;
}

static rn_node *add_transpose(rn_graph *graph, rn_node *before, const rn_transpose_params *params,
                              rn_value *input)
{
    rn_node_spec spec = {rn_operator(RN_ID(transpose)), .params = params, .inputs = &input};
    spec.input_count = 1;
    spec.output_count = 1;
    return rn_graph_add_node(graph, before, &spec);
}

static rn_status lay_out_input(rn_graph *graph, rn_value *input, int axis)
{
    rn_fact original = input->fact;
    rn_transpose_params forward = bringing_forward(&original, axis);
    rn_transpose_params back = forward;
    for (int i = 0; i < original.rank; i++) {
        back.perm.at[forward.perm.at[i]] = i;
        input->fact.shape[i] = original.shape[forward.perm.at[i]];
    }

    rn_node *node = add_transpose(graph, graph->first, &back, NULL);
    if (node == NULL) {
        return RN_FAIL_MEMORY();
    }
    RN_TRY(rn_value_replace(graph, input, node->outputs[0]));
    rn_node_set_input(node, 0, input);
    return RN_OK;
}

static rn_status lay_out_output(rn_graph *graph, int index, int axis)
{
    rn_value *output = graph->sink->inputs[index];
    if (axis >= output->fact.rank) {
        return RN_FAIL(RN_UNSUPPORTED, "the shape of output %d is known only during a run", index);
    }

    rn_transpose_params forward = bringing_forward(&output->fact, axis);
    rn_node *node = add_transpose(graph, graph->sink, &forward, output);
    if (node == NULL) {
        return RN_FAIL_MEMORY();
    }
    rn_node_set_input(graph->sink, index, node->outputs[0]);
    return RN_OK;
}

static rn_status lay_out_ports(const rn_variant *variant, rn_graph *graph,
                               const rn_machine *machine)
{
    bool is_inferred = false;

    for (int i = 0; i < graph->input_count; i++) {
        int axis = variant->outermost_axis(variant->user, false, (size_t)i);
        if (axis >= 0) {
            RN_TRY(lay_out_input(graph, graph->inputs[i], axis));
        }
    }

    for (int i = 0; i < graph->sink->input_count; i++) {
        int axis = variant->outermost_axis(variant->user, true, (size_t)i);
        if (axis >= 0 && !is_inferred) {
            RN_TRY(rn_graph_infer(graph, machine));
            is_inferred = true;
        }
        if (axis >= 0) {
            RN_TRY(lay_out_output(graph, i, axis));
        }
    }
    return RN_OK;
}

rn_status rn_variant_apply(const rn_variant *variant, rn_executable *executable,
                           const rn_machine *machine)
{
    rn_graph *graph = executable->graph;

    executable->key = rn_arena_copy(&executable->arena, variant->key, variant->key_size, 1);
    executable->key_size = variant->key_size;
    if (executable->key == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < graph->input_count && variant->describe_input != NULL; i++) {
        RN_TRY(
            variant->describe_input(variant->user, (size_t)i, executable, &graph->inputs[i]->fact));
    }
    RN_TRY(rn_dims_status(&executable->dims));
    return variant->outermost_axis != NULL ? lay_out_ports(variant, graph, machine) : RN_OK;
}
