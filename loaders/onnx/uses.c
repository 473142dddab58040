/* Finds the names that a graph reads, so that a weight that is not among them may be faulty. */
#include "loaders/onnx/reader.h"

/* The table keeps the address of the message's own pointer. */
static bool note_use(rn_table *uses, rn_arena *arena, char *const *name)
{
    return *name == NULL || rn_table_find_named(uses, *name) != NULL ||
           rn_table_add_named(uses, arena, (void *)name);
}

bool rn_onnx_note_uses(const RnOnnx__Graph *graph, rn_arena *arena, rn_table *uses)
{
    bool is_noted = true;
    for (size_t i = 0; is_noted && i < graph->n_output; i++) {
        is_noted = note_use(uses, arena, &graph->output[i]->name);
    }

    for (size_t i = 0; is_noted && i < graph->n_node; i++) {
        const RnOnnx__Node *node = graph->node[i];
        for (size_t j = 0; is_noted && j < node->n_input; j++) {
            is_noted = note_use(uses, arena, &node->input[j]);
        }
        for (size_t j = 0; is_noted && j < node->n_attribute; j++) {
            const RnOnnx__Graph *body = node->attribute[j]->g;
            is_noted = body == NULL || rn_onnx_note_uses(body, arena, uses);
        }
    }
    return is_noted;
}
