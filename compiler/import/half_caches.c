/* A float16 cache is a Cast at each edge of the graph. */
#include "compiler/import/half_caches.h"

#include "ops/registry.h"
#include "ops/shared/params.h"
#include "runtime/exec/caches.h"

static rn_node *add_cast(rn_graph *graph, rn_node *before, rn_dtype dtype, rn_value *input)
{
    rn_node_spec spec = {rn_operator(RN_ID(cast)), &(rn_cast_params){.to = dtype},
                         .inputs = &input};
    spec.input_count = 1;
    spec.output_count = 1;
    return rn_graph_add_node(graph, before, &spec);
}

static rn_status halve(rn_graph *graph, rn_value *past, int output)
{
    rn_node *widening = add_cast(graph, graph->first, RN_F32, NULL);
    rn_node *narrowing = add_cast(graph, graph->sink, RN_F16, graph->sink->inputs[output]);
    if (widening == NULL || narrowing == NULL) {
        return RN_FAIL_MEMORY();
    }

    RN_TRY(rn_value_replace(graph, past, widening->outputs[0]));
    rn_node_set_input(widening, 0, past);
    rn_node_set_input(graph->sink, output, narrowing->outputs[0]);
    past->fact.dtype = RN_F16;
    return RN_OK;
}

rn_status rn_list_float_caches(const rn_graph *graph, rn_cache_list *list)
{
    list->at = RN_ARENA_NEW(graph->arena, rn_cache_ports, (size_t)graph->input_count);
    if (list->at == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < graph->input_count; i++) {
        const rn_use *present = rn_find_present(graph->inputs[i]);
        if (present != NULL && graph->inputs[i]->fact.dtype == RN_F32) {
            list->at[list->count++] = (rn_cache_ports){i, present->index};
        }
    }
    return RN_OK;
}

rn_status rn_halve_caches(rn_graph *graph, rn_cache_list list)
{
    if (list.count > 0 && rn_operator(RN_ID(cast)) == NULL) {
        return RN_FAIL(RN_UNSUPPORTED, "a float16 cache needs Cast, which this build leaves out");
    }

    for (size_t i = 0; i < list.count; i++) {
        RN_TRY(halve(graph, graph->inputs[list.at[i].past], list.at[i].present));
    }
    return RN_OK;
}
