/*
 * Changing a freshly built graph into a variant. Another layout for an input or output is only a
 * Transpose at the edge of the graph, which the optimizer then carries inwards.
 */
#include "ops/model/variant.h"

#include "ops/movement/transpose.h"
#include "ops/operators.h"
#include "runtime/graph/inference.h"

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
    rn_node_spec spec = {.op = &rn_op_transpose, .params = params, .inputs = &input};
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
    rn_value_replace(input, node->outputs[0]);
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

rn_status rn_variant_apply(const rn_variant *variant, rn_program *program,
                           const rn_machine *machine)
{
    rn_graph *graph = program->graph;

    program->key = rn_arena_copy(&program->arena, variant->key, variant->key_size, 1);
    program->key_size = variant->key_size;
    if (program->key == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < graph->input_count && variant->describe_input != NULL; i++) {
        variant->describe_input(variant->user, (size_t)i, program, &graph->inputs[i]->fact);
    }
    RN_TRY(rn_dims_status(&program->dims));
    return variant->outermost_axis != NULL ? lay_out_ports(variant, graph, machine) : RN_OK;
}
