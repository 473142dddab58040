/* The general call: from a caller's operands and attributes to a graph of one node. */
#include "eager/apply.h"

#include "compiler/import/upgrade.h"
#include "compiler/source/attributes.h"
#include "eager/device.h"
#include "eager/execute.h"
#include "eager/weak.h"
#include "ops/registry.h"
#include "runtime/graph/propagate.h"
#include "runtime/os/float_mode.h"
#include "runtime/tensor/indirect.h"

#include <string.h>

/* An operator, and the opset whose form of it the caller means. */
typedef struct {
    const rn_op *op; /* may be NULL when the scope has failed */
    int opset;       /* 0 for the operator's own, newest form */
} callee;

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

/* An operand on a device is an input of the graph, and any other is a constant. */
static rn_status add_operand(rn_graph *graph, const rn_op *op, rn_tensors inputs, size_t index,
                             rn_value *value)
{
    if (rn_tensor_device(inputs.at[index]) == NULL) {
        value->name = rn_cpu_operand;
        return describe_input(graph->arena, op, inputs, index, &value->fact);
    }

    if (graph->inputs == NULL) {
        graph->inputs = RN_ARENA_NEW(graph->arena, rn_value *, inputs.count);
        RN_TRY(graph->inputs != NULL ? RN_OK : RN_FAIL_MEMORY());
    }

    rn_fact_from_tensor(&value->fact, inputs.at[index]);
    value->fact.data = NULL;
    value->is_graph_input = true;
    graph->inputs[graph->input_count++] = value;
    return RN_OK;
}

static rn_status add_inputs(const rn_op *op, rn_tensors inputs, rn_draft *draft)
{
    rn_graph *graph = draft->graph;
    rn_value **values = RN_ARENA_NEW(graph->arena, rn_value *, inputs.count + RN_UPGRADE_ROOM);
    if (values == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < inputs.count; i++) {
        if (inputs.at[i] != NULL) {
            values[i] = rn_graph_new_value(graph, NULL);
            if (values[i] == NULL) {
                return RN_FAIL_MEMORY();
            }
            RN_TRY(add_operand(graph, op, inputs, i, values[i]));
            draft->input_count = (int)i + 1;
        }
    }

    draft->inputs = values;
    return RN_OK;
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

static rn_status add_attrs(const rn_op *op, rn_attributes attributes, rn_draft *draft)
{
    rn_arena *work = draft->graph->arena;
    RN_TRY(rn_attributes_import(attributes, work, &draft->attrs));
    draft->attr_count = attributes.count;
    if (has_body(op, draft->attrs, attributes.count)) {
        return RN_FAIL(RN_UNSUPPORTED, "a subgraph runs only in a model: use the builder");
    }
    return RN_OK;
}

static rn_status upgrade(const rn_op *op, rn_draft *draft)
{
    if (draft->opset < op->first_opset) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "it needs opset %d, but the scope has %" PRId64
                       ": ask with rn_options_set_opset",
                       op->first_opset, draft->opset);
    }

    rn_attr *roomy =
        RN_ARENA_NEW(draft->graph->arena, rn_attr, draft->attr_count + RN_UPGRADE_ROOM);
    if (roomy == NULL) {
        return RN_FAIL_MEMORY();
    }
    draft->attrs = memcpy(roomy, draft->attrs, draft->attr_count * sizeof *roomy);
    return rn_upgrade(draft);
}

static rn_status add_node(const rn_op *op, const rn_draft *draft)
{
    rn_graph *graph = draft->graph;
    void *params = NULL;
    RN_TRY(rn_op_parse(op, draft->attrs, draft->attr_count, graph->arena, &params));
    RN_TRY(rn_op_check_arity(op, draft->inputs, draft->input_count, draft->output_count));

    rn_node_spec spec = {op, params, draft->inputs, draft->input_count,
                         .output_count = draft->output_count};
    rn_node *node = rn_graph_add_node(graph, graph->sink, &spec);
    if (node == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (int i = 0; i < node->output_count; i++) {
        rn_node_set_input(graph->sink, i, node->outputs[i]);
    }
    return RN_OK;
}

static rn_status apply(rn_scope *scope, callee called, rn_tensors inputs, rn_attributes attributes,
                       rn_tensor **outputs, size_t output_count)
{
    RN_TRY(rn_check_list(inputs.at, inputs.count, "the list of inputs"));
    RN_TRY(rn_check_list(outputs, output_count, "the list of outputs"));

    rn_arena_reset(&scope->work);
    rn_dims_reset(&scope->dims);
    rn_graph *graph = rn_graph_new(&scope->work, &scope->dims, (int)output_count);
    if (graph == NULL) {
        return RN_FAIL_MEMORY();
    }

    const rn_op *op = called.op;
    rn_draft draft = {graph, op->name, called.opset, .output_count = (int)output_count};
    RN_TRY(add_attrs(op, attributes, &draft));
    RN_TRY(add_inputs(op, inputs, &draft));
    if (called.opset != 0) {
        RN_TRY(upgrade(op, &draft));
    }
    RN_TRY(add_node(op, &draft));

    const rn_device *device = NULL;
    RN_TRY(RN_HAS_DEVICES ? rn_find_operands_device(inputs, &device) : RN_OK);
    return device != NULL ? rn_execute_on_device(scope, device, graph, inputs, outputs)
                          : rn_execute(scope, graph, outputs);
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

static void apply_in_scope(rn_scope *scope, callee called, rn_tensors inputs,
                           rn_attributes attributes, rn_tensor **outputs, size_t output_count)
{
    if (called.op != NULL &&
        RN_SCOPE_REQUIRE(scope, !scope->is_applying,
                         "a callback cannot use the scope that is running it")) {
        scope->is_applying = true;
        rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
        rn_status status = apply(scope, called, inputs, attributes, outputs, output_count);
        rn_float_mode_leave(hosts_mode);
        scope->is_applying = false;
        if (status == RN_OK) {
            return;
        }
        rn_scope_check(scope, explain(status, called.op, inputs));
    }

    for (size_t i = 0; outputs != NULL && i < output_count; i++) {
        outputs[i] = NULL;
    }
}

/* These two give no operator only when the scope has failed. */
static callee operator_by_id(rn_scope *scope, rn_op_id id)
{
    const rn_op *op = NULL;
    rn_scope_check(scope, rn_registry_get(&rn_operators, id, &op));
    return (callee){.op = op};
}

static callee operator_by_name(rn_scope *scope, const char *domain, const char *name)
{
    domain = rn_domain_name(domain);
    name = name != NULL ? name : "";

    const rn_op *custom = rn_custom_find(scope->customs, domain, name);
    if (custom != NULL) {
        return (callee){.op = custom};
    }

    rn_op_id id = rn_operator_find(domain, name);
    if (id == RN_NO_ID) {
        rn_scope_check(scope, RN_FAIL(RN_UNSUPPORTED, "there is no operator \"%s%s%s\"", domain,
                                      domain[0] != '\0' ? "." : "", name));
        return (callee){0};
    }

    callee called = operator_by_id(scope, id);
    called.opset = domain[0] == '\0' ? scope->opset : 0;
    return called;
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
    apply_in_scope(scope, operator_by_name(scope, domain, name), inputs, attributes, outputs,
                   output_count);
}

rn_tensor *rn_apply(rn_scope *scope, const char *domain, const char *name, rn_tensors inputs,
                    rn_attributes attributes)
{
    rn_tensor *output = NULL;
    rn_apply_many(scope, domain, name, inputs, attributes, &output, 1);
    return output;
}
