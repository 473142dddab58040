/* Setting up inference on concrete tensors. */
#include "runtime/graph/step.h"

size_t rn_planner_room(const rn_node *node)
{
    /* A stream may ask for optional outputs that the node does not list. */
    int listed = node->op->max_outputs != RN_ANY_COUNT ? node->op->max_outputs : 0;
    return (size_t)node->input_count + (size_t)RN_MAX(node->output_count, listed);
}

rn_status rn_planner_init(rn_planner *planner, const rn_graph *graph, const rn_machine *machine,
                          rn_arena *arena)
{
    size_t room = 0;
    for (const rn_node *node = graph->first; node != graph->sink; node = node->next) {
        room = RN_MAX(room, rn_planner_room(node));
    }
    return rn_planner_init_with_room(planner, room, machine, arena);
}

rn_status rn_planner_init_with_room(rn_planner *planner, size_t room, const rn_machine *machine,
                                    rn_arena *arena)
{
    *planner = (rn_planner){
        .machine = machine,
        .dims.arena.allocator = arena->allocator,
        .facts = RN_ARENA_NEW(arena, rn_fact, room),
        .inputs = RN_ARENA_NEW(arena, const rn_fact *, room),
    };
    return planner->facts != NULL && planner->inputs != NULL ? RN_OK : RN_FAIL_MEMORY();
}

void rn_planner_begin(rn_planner *planner, const rn_node *node, const rn_tensor *const *inputs,
                      rn_arena *arena, rn_infer *ctx)
{
    if (planner->dims.atom_count > 0) {
        rn_dims_reset(&planner->dims);
    }

    for (int i = 0; i < node->input_count; i++) {
        planner->inputs[i] = inputs[i] != NULL ? &planner->facts[i] : NULL;
        if (inputs[i] != NULL) {
            rn_fact_from_tensor(&planner->facts[i], inputs[i]);
        }
    }

    *ctx = (rn_infer){
        .op = node->op,
        .params = node->params,
        .dims = &planner->dims,
        .inputs = planner->inputs,
        .input_count = node->input_count,
        .outputs = planner->facts + node->input_count,
        .output_count = node->output_count,
        .node = node,
        .machine = planner->machine,
        .arena = arena,
    };
}
