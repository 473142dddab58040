/* The general call: from a caller's operands and attributes to a graph of one node. */
#include "eager/apply.h"

#include "compiler/source/attributes.h"
#include "eager/execute.h"
#include "eager/weak.h"
#include "ops/registry.h"
#include "runtime/graph/propagate.h"
#include "runtime/os/float_mode.h"
#include "runtime/tensor/indirect.h"

static rn_status describe_input(rn_arena *work, const rn_op *op, rn_tensors inputs, size_t index,
                                rn_fact *fact)
{
    const rn_tensor *input = inputs.at[index];
    RN_TRY(rn_check_tensor(input));
    RN_TRY(rn_tensor_check_deep(input));
    rn_fact_from_tensor(fact, input);
    if (input->data != NULL && !rn_is_weak(input)) {
        return RN_OK;
    }

    /* An empty tensor needs data too, for its contents to count as known. */
    void *element = RN_ARENA_NEW(work, uint64_t, 1);
    fact->data = element;
    if (element == NULL || input->data == NULL) {
        return element != NULL ? RN_OK : RN_FAIL_MEMORY();
    }

    fact->dtype = rn_weak_dtype(op, inputs, index);
    return rn_literal_store(element, fact->dtype, input->data, input->dtype);
}

static rn_status add_inputs(rn_graph *graph, rn_tensors inputs, rn_node_spec *spec)
{
    rn_value **values = RN_ARENA_NEW(graph->arena, rn_value *, inputs.count);
    if (values == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < inputs.count; i++) {
        if (inputs.at[i] != NULL) {
            values[i] = rn_graph_new_value(graph, NULL);
            if (values[i] == NULL) {
                return RN_FAIL_MEMORY();
            }
            RN_TRY(describe_input(graph->arena, spec->op, inputs, i, &values[i]->fact));
            spec->input_count = (int)i + 1;
        }
    }

    spec->inputs = values;
    return rn_op_check_arity(spec->op, values, spec->input_count, spec->output_count);
}

static bool has_body(const rn_op *op, const rn_attr *attrs, size_t count)
{
    bool found = false;
    for (const rn_attr_spec *spec = op->attrs; spec != NULL && spec->name != NULL; spec++) {
        found |= spec->type == RN_FIELD_BODY && spec->is_required;
    }
    for (size_t i = 0; i < count; i++) {
        found |= attrs[i].kind == RN_ATTR_KIND_GRAPH;
    }
    return found;
}

static rn_status add_params(rn_arena *work, rn_attributes attributes, rn_node_spec *spec)
{
    rn_attr *attrs = NULL;
    RN_TRY(rn_attributes_import(attributes, work, &attrs));
    if (has_body(spec->op, attrs, attributes.count)) {
        return RN_FAIL(RN_UNSUPPORTED, "a subgraph runs only in a model: use the builder");
    }

    void *params = NULL;
    RN_TRY(rn_op_parse(spec->op, attrs, attributes.count, work, &params));
    spec->params = params;
    return RN_OK;
}

static rn_status apply(rn_scope *scope, const rn_op *op, rn_tensors inputs,
                       rn_attributes attributes, rn_tensor **outputs, size_t output_count)
{
    RN_TRY(rn_check_list(inputs.at, inputs.count, "the list of inputs"));
    RN_TRY(rn_check_list(outputs, output_count, "the list of outputs"));

    rn_arena_reset(&scope->work);
    rn_dims_reset(&scope->dims);
    rn_graph *graph = rn_graph_new(&scope->work, &scope->dims, (int)output_count);
    if (graph == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_node_spec spec = {.op = op, .output_count = (int)output_count};
    RN_TRY(add_params(&scope->work, attributes, &spec));
    RN_TRY(add_inputs(graph, inputs, &spec));

    rn_node *node = rn_graph_add_node(graph, graph->sink, &spec);
    if (node == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (int i = 0; i < node->output_count; i++) {
        rn_node_set_input(graph->sink, i, node->outputs[i]);
    }
    return rn_execute(scope, graph, outputs);
}

/* Puts the operator and its inputs before the message. */
static rn_status explain(rn_status status, const rn_op *op, rn_tensors inputs)
{
    char place[RN_MESSAGE_CAPACITY / 4];
    rn_text text = rn_text_over(place, sizeof place);
    rn_text_append(&text, "%s", op->name);

    int shown = 0;
    for (size_t i = 0; inputs.at != NULL && i < inputs.count && shown < RN_INPUTS_SHOWN; i++) {
        const rn_tensor *input = inputs.at[i];
        if (input == NULL) {
            continue;
        }

        rn_text_append(&text, "%s", shown++ == 0 ? " on " : ", ");
        if (rn_is_weak(input)) {
            rn_text_append(&text, "a number");
        } else {
            rn_fact fact;
            rn_fact_from_tensor(&fact, input);
            rn_text_append_fact(&text, &fact);
        }
    }

    /* What would be a fault of a file is here one of the arguments. */
    return RN_FAIL_WITHIN(status == RN_INVALID_MODEL ? RN_BAD_INPUT : status, "%s", place);
}

/* `op` may be NULL when the scope has failed. */
static void apply_in_scope(rn_scope *scope, const rn_op *op, rn_tensors inputs,
                           rn_attributes attributes, rn_tensor **outputs, size_t output_count)
{
    if (op != NULL && RN_SCOPE_REQUIRE(scope, !scope->is_applying,
                                       "a callback cannot use the scope that is running it")) {
        scope->is_applying = true;
        rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
        rn_status status = apply(scope, op, inputs, attributes, outputs, output_count);
        rn_float_mode_leave(hosts_mode);
        scope->is_applying = false;
        if (status == RN_OK) {
            return;
        }
        rn_scope_check(scope, explain(status, op, inputs));
    }

    for (size_t i = 0; outputs != NULL && i < output_count; i++) {
        outputs[i] = NULL;
    }
}

/* These two give NULL only when the scope has failed. */
static const rn_op *operator_by_id(rn_scope *scope, rn_op_id id)
{
    const rn_op *op = NULL;
    rn_scope_check(scope, rn_registry_get(&rn_operators, id, &op));
    return op;
}

static const rn_op *operator_by_name(rn_scope *scope, const char *domain, const char *name)
{
    domain = rn_domain_name(domain);
    name = name != NULL ? name : "";

    const rn_op *custom = rn_custom_find(scope->customs, domain, name);
    if (custom != NULL) {
        return custom;
    }

    rn_op_id id = rn_operator_find(domain, name);
    if (id == RN_NO_ID) {
        rn_scope_check(scope, RN_FAIL(RN_UNSUPPORTED, "there is no operator \"%s%s%s\"", domain,
                                      domain[0] != '\0' ? "." : "", name));
        return NULL;
    }
    return operator_by_id(scope, id);
}

void rn_apply_op_many(rn_scope *scope, rn_op_id op, rn_tensors inputs, rn_attributes attributes,
                      rn_tensor **outputs, size_t output_count)
{
    apply_in_scope(scope, operator_by_id(scope, op), inputs, attributes, outputs, output_count);
}

rn_tensor *rn_apply_op(rn_scope *scope, rn_op_id op, rn_tensors inputs, rn_attributes attributes)
{
    rn_tensor *output = NULL;
    rn_apply_op_many(scope, op, inputs, attributes, &output, 1);
    return output;
}

void rn_apply_many(rn_scope *scope, const char *domain, const char *name, rn_tensors inputs,
                   rn_attributes attributes, rn_tensor **outputs, size_t output_count)
{
    const rn_op *op = operator_by_name(scope, domain, name);
    apply_in_scope(scope, op, inputs, attributes, outputs, output_count);
}

rn_tensor *rn_apply(rn_scope *scope, const char *domain, const char *name, rn_tensors inputs,
                    rn_attributes attributes)
{
    rn_tensor *output = NULL;
    rn_apply_many(scope, domain, name, inputs, attributes, &output, 1);
    return output;
}
