/* What keeps a model from being compiled. */
#include "codegen/bounds.h"

#include "ops/shared/operators.h"
#include "runtime/graph/propagate.h"
#include "runtime/tensor/indirect.h"

static rn_status refuse(const rn_node *node, const char *reason)
{
    rn_set_message("%s", reason);
    return node->op != &rn_sink_op ? rn_node_explain(node, RN_UNSUPPORTED) : RN_UNSUPPORTED;
}

static bool has_indirect(rn_value *const *values, int count)
{
    for (int i = 0; i < count; i++) {
        if (values[i] != NULL && rn_dtype_is_indirect(values[i]->fact.dtype)) {
            return true;
        }
    }
    return false;
}

static rn_status check_node(const rn_node *node)
{
    if (has_indirect(node->inputs, rn_node_use_count(node)) ||
        has_indirect(node->outputs, node->output_count)) {
        return refuse(node, "a compiled model has no memory for strings, sequences, maps or "
                            "optionals: export the model with tensors of numbers in their place");
    }
    if (node->op != &rn_sink_op && node->op->id == RN_NO_ID) {
        return refuse(node, "only Runnel's own operators, on the CPU, can be compiled");
    }
    if (node->op->expand != NULL) {
        return refuse(node, "the ranks of its inputs are known only during a run");
    }
    return RN_OK;
}

rn_status rn_check_compilable(const rn_graph *graph)
{
    for (const rn_node *node = graph->first; node != NULL; node = node->next) {
        RN_TRY(check_node(node));
        for (int i = 0; i < node->body_count; i++) {
            RN_TRY(rn_check_compilable(node->bodies[i]));
        }
    }
    return RN_OK;
}

static rn_status refuse_size(const rn_node *node)
{
    return refuse(node, "the size of its output depends on data, so it cannot be bounded "
                        "beforehand: pin the inputs that settle it, or export the part of the "
                        "model that comes before it");
}

static bool follows_from_symbols(const rn_fact *fact)
{
    for (int axis = 0; axis < fact->rank; axis++) {
        if (rn_dim_is_opaque(fact->shape[axis])) {
            return false;
        }
    }
    return fact->rank != RN_RANK_UNKNOWN;
}

bool rn_has_known_sizes(const rn_node *node)
{
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL && !follows_from_symbols(&node->outputs[i]->fact)) {
            return false;
        }
    }
    return true;
}

/* A branch that these shapes do not fit can only fail. */
static bool gives_one_shape(const rn_task *task)
{
    const rn_executor *first = task->bodies[0];
    const rn_executor *second = task->bodies[1];

    for (int i = 0; first->is_planned && second->is_planned && i < task->node->output_count; i++) {
        if (!rn_tensor_same_shape(first->outputs[i], second->outputs[i])) {
            return false;
        }
    }
    return true;
}

static rn_status check_branches(const rn_task *task, rn_rehearsed rehearsed)
{
    bool shapes_vary = rehearsed.shapes_vary;
    if (shapes_vary && !(task->bodies[0]->is_planned && task->bodies[1]->is_planned)) {
        return refuse(task->node, "one of its branches does not fit the largest sizes, so its "
                                  "memory cannot be measured: pin the inputs that choose it");
    }

    bool is_bounded = rn_has_known_sizes(task->node) ||
                      rn_choosing_find(rehearsed.choosing, task->node) >= 0 ||
                      (!shapes_vary && gives_one_shape(task));
    return is_bounded ? RN_OK : refuse_size(task->node);
}

/* Whether no input's data has a say in the value. `visits` bounds the search. */
static bool follows_from_shapes(const rn_value *value, int *visits)
{
    const rn_node *node = value != NULL ? value->producer : NULL;
    if (node == NULL) {
        return value == NULL || !value->is_graph_input;
    }
    if (node->op->id == RN_ID(shape) || node->op->id == RN_ID(size)) {
        return true;
    }

    bool follows = (node->op->flags & RN_OP_PURE) != 0 && node->body_count == 0 && --*visits > 0;
    for (int i = 0; follows && i < node->input_count; i++) {
        follows = follows_from_shapes(node->inputs[i], visits);
    }
    return follows;
}

static bool only_moves_first_input(const rn_node *node)
{
    const rn_input_spec *first = rn_op_input(node->op, 0);
    return (node->op->flags & RN_OP_VIEW) != 0 || (first != NULL && (first->flags & RN_MOVED) != 0);
}

/* As in Reshape(x, Shape(y)), after a choice. Its sizes are then among those that are rehearsed. */
static bool is_settled_by_choices(const rn_node *node, const rn_choosing *choosing)
{
    int visits = 256;
    bool is_settled = choosing != NULL && choosing->count > 0;
    for (int i = only_moves_first_input(node) ? 1 : 0; is_settled && i < node->input_count; i++) {
        is_settled = follows_from_shapes(node->inputs[i], &visits);
    }
    return is_settled;
}

/* Only data that a plan reads can make a size larger than the rehearsal's. */
static rn_status check_dynamic_task(const rn_task *task, rn_rehearsed rehearsed)
{
    if (task->node->op->id == RN_ID(if)) {
        return check_branches(task, rehearsed);
    }
    if (task->plan_reads_data && !rn_has_known_sizes(task->node) &&
        !is_settled_by_choices(task->node, rehearsed.choosing)) {
        return refuse_size(task->node);
    }
    if (task->node->op->id == RN_ID(loop) && !task->bodies[0]->has_layout) {
        return refuse(task->node, "it takes no turn on inputs of zeros, so the memory that its "
                                  "turns take cannot be measured beforehand");
    }
    return RN_OK;
}

rn_status rn_check_bounded(const rn_executor *executor, rn_rehearsed rehearsed)
{
    for (int i = 0; executor->is_planned && i < executor->graph->node_count; i++) {
        const rn_task *task = &executor->tasks[i];
        for (int j = 0; j < task->node->body_count; j++) {
            RN_TRY(rn_check_bounded(task->bodies[j], rehearsed));
        }
        RN_TRY(task->is_dynamic ? check_dynamic_task(task, rehearsed) : RN_OK);
    }
    return RN_OK;
}
