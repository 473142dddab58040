/* Applying one rule: building its replacement, checking it, and putting it in. */
#include "runtime/optimize/rewrite.h"

#include "runtime/graph/propagate.h"

const rn_note_kind rn_note_keep_exact = {.is_inherited = true};

struct rn_replacement {
    rn_value *old;
    rn_value *replacement;
    rn_replacement *next;
};

bool rn_rewrite_check(rn_rewrite *rewrite, rn_status status)
{
    if (rewrite->status == RN_OK) {
        rewrite->status = status;
    }
    return rewrite->status == RN_OK;
}

static bool obtained(rn_rewrite *rewrite, const void *memory)
{
    return rn_rewrite_check(rewrite, memory != NULL ? RN_OK : RN_FAIL_MEMORY()) && memory != NULL;
}

/* A Conv that takes in the Relu after it should go on being known by the Conv's name. */
static const char *name_for(const rn_rewrite *rewrite, const rn_op *op)
{
    for (int i = 0; i < RN_PATTERN_SLOTS && rewrite->root->op != op; i++) {
        const rn_node *matched = rewrite->values[i] != NULL ? rewrite->values[i]->producer : NULL;
        if (matched != NULL && matched->op == op && matched->outputs[0]->use_count == 1) {
            return rn_node_label(matched);
        }
    }
    return rn_node_label(rewrite->root);
}

const rn_op *rn_rewrite_need(rn_rewrite *rewrite, rn_op_id id)
{
    const rn_op *op = NULL;
    if (rewrite->status == RN_OK) {
        rewrite->status = rn_registry_get(&rewrite->machine->operators, id, &op);
        rewrite->lacks_operator = op == NULL;
    }
    return op;
}

void rn_rewrite_note(rn_rewrite *rewrite, rn_value *value, const rn_note_kind *kind,
                     rn_note_data data)
{
    rn_rewrite_check(rewrite, rn_note_set(&value->notes, kind, data, rewrite->graph->arena));
}

rn_node *rn_rewrite_emit_node(rn_rewrite *rewrite, const rn_node_spec *spec)
{
    if (rewrite->status != RN_OK) {
        return NULL;
    }

    const char *name = name_for(rewrite, spec->op);
    rn_node *node = rn_graph_add_node(rewrite->graph, rewrite->root, spec);
    if (!obtained(rewrite, node)) {
        return NULL;
    }
    node->name = name;
    if (rn_rewrite_must_stay_exact(rewrite)) {
        rn_rewrite_note(rewrite, node->outputs[0], &rn_note_keep_exact, (rn_note_data){0});
    }

    if (spec->params == NULL &&
        !rn_rewrite_check(rewrite, rn_attrs_parse(spec->op->attrs, NULL, 0, node->params))) {
        return NULL;
    }

    rn_infer ctx;
    rn_status status = rn_node_infer(rewrite->graph, node, rewrite->machine, rewrite->room, &ctx);

    /* In a body, a node that does not fit its inputs shows only by its unknown output. */
    bool lost_rank = node->outputs[0]->fact.rank == RN_RANK_UNKNOWN &&
                     rewrite->root->outputs[0]->fact.rank != RN_RANK_UNKNOWN;
    return rn_rewrite_check(rewrite, status == RN_OK && lost_rank ? RN_INVALID_MODEL : status)
               ? node
               : NULL;
}

rn_value *rn_rewrite_emit(rn_rewrite *rewrite, const rn_op *op, const void *params,
                          rn_value *const *inputs, int input_count)
{
    rn_node_spec spec = {
        .op = op,
        .params = params,
        .inputs = inputs,
        .input_count = input_count,
        .output_count = 1,
    };
    rn_node *node = rn_rewrite_emit_node(rewrite, &spec);
    return node != NULL ? node->outputs[0] : NULL;
}

void rn_rewrite_replace(rn_rewrite *rewrite, rn_value *old, rn_value *replacement)
{
    if (old == NULL || old->uses == NULL || rewrite->status != RN_OK) {
        return;
    }

    rn_replacement *entry = RN_ARENA_NEW(rewrite->graph->arena, rn_replacement, 1);
    if (obtained(rewrite, entry)) {
        *entry = (rn_replacement){old, replacement, rewrite->replacements};
        rewrite->replacements = entry;
    }
}

rn_value *rn_rewrite_constant(rn_rewrite *rewrite, rn_dtype dtype, const int64_t *shape, int rank,
                              void **data)
{
    *data = NULL;

    rn_tensor tensor;
    if (!rn_rewrite_check(rewrite, rn_tensor_describe(&tensor, dtype, shape, rank))) {
        return NULL;
    }

    tensor.data = rn_arena_allocate_loose(rewrite->graph->arena, rn_tensor_bytes(&tensor));
    rn_value *value = rn_graph_new_value(rewrite->graph, NULL);
    if (!obtained(rewrite, tensor.data) || !obtained(rewrite, value)) {
        return NULL;
    }

    rn_fact_from_tensor(&value->fact, &tensor);
    *data = tensor.data;
    return value;
}

rn_value *rn_rewrite_scalar(rn_rewrite *rewrite, rn_dtype dtype, double number)
{
    void *data = NULL;
    rn_value *value = rn_rewrite_constant(rewrite, dtype, NULL, 0, &data);
    if (value != NULL) {
        rn_convert(data, dtype, &number, RN_F64, 1);
    }
    return value;
}

rn_value *rn_rewrite_dims(rn_rewrite *rewrite, const rn_dim *values, int count)
{
    rn_value *value = rn_graph_new_value(rewrite->graph, NULL);
    if (!obtained(rewrite, value)) {
        return NULL;
    }

    value->fact = (rn_fact){.dtype = RN_I64, .rank = 1, .shape = {rn_dim_int(count)}};
    rn_infer ctx = {.dims = rewrite->dims,
                    .outputs = &value->fact,
                    .output_count = 1,
                    .arena = rewrite->graph->arena};
    if (!rn_rewrite_check(rewrite, rn_infer_output_values(&ctx, 0, values))) {
        return NULL;
    }

    bool can_be_worked_out = value->fact.data != NULL || rn_fact_is_symbolic(&value->fact);
    return rn_rewrite_check(rewrite, can_be_worked_out ? RN_OK : RN_UNSUPPORTED) ? value : NULL;
}

rn_value *const *rn_rewrite_inline_body(rn_rewrite *rewrite, int body)
{
    rn_node *root = rewrite->root;
    rn_graph *graph = root->bodies[body];

    rn_value *const *captures = root->inputs + root->input_count + graph->first_capture;
    int own_count = graph->input_count - graph->capture_count;
    for (int i = 0; i < graph->capture_count; i++) {
        rn_rewrite_check(rewrite,
                         rn_value_replace(graph, graph->inputs[own_count + i], captures[i]));
    }

    while (graph->first != graph->sink) {
        rn_graph_move_node(graph, graph->first, rewrite->graph, root);
    }

    /* The sink stops counting as a use, but goes on listing the results. */
    for (int i = 0; i < graph->sink->input_count; i++) {
        rn_value *result = graph->sink->inputs[i];
        rn_node_set_input(graph->sink, i, NULL);
        graph->sink->inputs[i] = result;
    }
    return graph->sink->inputs;
}

static bool can_stand_for(rn_dims *dims, const rn_fact *replacement, const rn_fact *old)
{
    if (old->rank == RN_RANK_UNKNOWN) {
        return true;
    }
    if (replacement->dtype != old->dtype || replacement->rank != old->rank) {
        return false;
    }

    for (int axis = 0; axis < old->rank; axis++) {
        /* An axis of 1 standing for a symbolic one is a broadcast that has been lost. */
        bool is_collapsed = rn_dim_is(replacement->shape[axis], 1) &&
                            !rn_dim_is_int(old->shape[axis]) && !rn_dim_is_opaque(old->shape[axis]);
        if (is_collapsed ||
            rn_dim_equal(dims, replacement->shape[axis], old->shape[axis]) == RN_NO) {
            return false;
        }
    }
    return true;
}

static bool commit(rn_rewrite *rewrite)
{
    for (const rn_replacement *entry = rewrite->replacements; entry != NULL; entry = entry->next) {
        if (entry->replacement == NULL || entry->replacement == entry->old ||
            !can_stand_for(rewrite->dims, &entry->replacement->fact, &entry->old->fact)) {
            return false;
        }
    }

    for (const rn_replacement *entry = rewrite->replacements; entry != NULL; entry = entry->next) {
        rn_rewrite_check(rewrite, rn_value_replace(rewrite->graph, entry->old, entry->replacement));
    }
    return rewrite->replacements != NULL;
}

static bool are_ranked(rn_value *const *values, int count)
{
    for (int i = 0; i < count; i++) {
        if (values[i] != NULL && values[i]->fact.rank == RN_RANK_UNKNOWN) {
            return false;
        }
    }
    return true;
}

rn_status rn_rule_apply(const rn_rule *rule, rn_rewrite *rewrite, bool *fired)
{
    rn_node *root = rewrite->root;
    *fired = false;
    rewrite->lacks_operator = false;

    if (!rule->takes_unranked && !(are_ranked(root->inputs, root->input_count) &&
                                   are_ranked(root->outputs, root->output_count))) {
        return RN_OK;
    }

    if (rule->changes_rounding && rn_rewrite_must_stay_exact(rewrite)) {
        return RN_OK;
    }

    rn_match match = {.graph = rewrite->graph, .root = root};
    if (!rn_pattern_match(rule->pattern, rule->where, &match) ||
        (rule->cannot_stream && rewrite->is_for_streams)) {
        return RN_OK;
    }

    rewrite->values = match.values;
    rewrite->status = RN_OK;
    rewrite->replacements = NULL;

    rn_requirement *requirements = rewrite->dims->requirements;
    rn_value *result = rule->build(rewrite);
    if (result != NULL) {
        rn_rewrite_replace(rewrite, root->outputs[0], result);
    }
    rewrite->values = NULL;

    *fired = rn_rewrite_check(rewrite, rn_dims_status(rewrite->dims)) && result != NULL &&
             commit(rewrite);
    if (!*fired) {
        rewrite->dims->requirements = requirements;
    }
    if (rule->is_required && rewrite->status != RN_OK &&
        (!rewrite->graph->is_body || rewrite->status == RN_UNSUPPORTED)) {
        return rn_node_explain(root, rewrite->status);
    }
    return rewrite->status == RN_OUT_OF_MEMORY ? RN_OUT_OF_MEMORY : RN_OK;
}
