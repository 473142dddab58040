/* Adding nodes and outputs to a builder's graph. */
#include "compiler/source/attributes.h"
#include "loaders/builder/builder.h"
#include "ops/registry.h"
#include "runtime/tensor/caller.h"

#include <string.h>

static bool can_see(const rn_builder *builder, const rn_wire *wire)
{
    while (builder != NULL && builder != wire->builder) {
        builder = builder->parent;
    }
    return builder != NULL;
}

static rn_status list_names(const rn_builder *builder, rn_wires wires, const char *const **result)
{
    RN_TRY(rn_check_list(wires.at, wires.count, "the list of wires"));
    const char **names = RN_ARENA_NEW(rn_builder_arena(builder), const char *, wires.count);
    if (names == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < wires.count; i++) {
        if (wires.at[i] != NULL && !can_see(builder, wires.at[i])) {
            return RN_FAIL(RN_BAD_INPUT, "input %zu is a wire of another graph", i);
        }
        names[i] = wires.at[i] != NULL ? wires.at[i]->name : "";
    }
    *result = names;
    return RN_OK;
}

static rn_status set_attributes(const rn_builder *builder, rn_source_node *node,
                                rn_attributes attributes)
{
    rn_attr *attrs = NULL;
    RN_TRY(rn_attributes_import(attributes, rn_builder_arena(builder), &attrs));

    for (size_t i = 0; i < attributes.count; i++) {
        if (attrs[i].kind == RN_ATTR_KIND_GRAPH) {
            const rn_builder *subgraph = attributes.at[i].value.pointer;
            if (subgraph == NULL || subgraph->parent != builder) {
                return RN_FAIL(RN_BAD_INPUT, "attribute \"%s\" is not a subgraph of this builder",
                               attrs[i].name);
            }
            attrs[i].graph = subgraph->graph;
        }
    }

    node->attrs = attrs;
    node->attr_count = attributes.count;
    return RN_OK;
}

static rn_status import_opset(const rn_builder *builder, const char *domain)
{
    rn_source *source = builder->shop->source;
    for (size_t i = 0; i < source->opset_count; i++) {
        if (strcmp(source->opsets[i].domain, domain) == 0) {
            return RN_OK;
        }
    }

    int version =
        domain[0] == '\0' ? rn_options_opset(&builder->shop->options) : rn_latest_opset(domain);
    rn_source_opset opset = {domain, RN_MAX(version, 1)};
    RN_APPEND(builder, rn_source_opset, source->opsets, source->opset_count, opset);
    return RN_OK;
}

static rn_status add_node(rn_builder *builder, const char *domain, const char *name,
                          rn_wires inputs, rn_attributes attributes, rn_wires outputs)
{
    rn_source_node node = {
        .name = "",
        .overload = "",
        .input_count = inputs.count,
        .output_count = outputs.count,
    };
    RN_TRY(rn_builder_copy_text(builder, rn_domain_name(domain), &node.domain));
    RN_TRY(rn_builder_copy_text(builder, name, &node.type));
    RN_TRY(import_opset(builder, node.domain));
    RN_TRY(list_names(builder, inputs, &node.inputs));
    RN_TRY(list_names(builder, outputs, &node.outputs));
    RN_TRY(set_attributes(builder, &node, attributes));

    RN_APPEND(builder, rn_source_node, builder->graph->nodes, builder->graph->node_count, node);
    return RN_OK;
}

static rn_status apply(rn_builder *builder, const char *domain, const char *name, rn_wires inputs,
                       rn_attributes attributes, const rn_wire **outputs, size_t output_count)
{
    RN_TRY(rn_check_name(name, "an operator"));
    RN_TRY(rn_check_list(outputs, output_count, "the list of outputs"));
    for (size_t i = 0; i < output_count; i++) {
        RN_TRY(rn_builder_new_wire(builder, name, false, &outputs[i]));
    }

    rn_status status =
        add_node(builder, domain, name, inputs, attributes, (rn_wires){outputs, output_count});
    return status == RN_OK ? RN_OK : RN_FAIL_WITHIN(status, "%s", name);
}

void rn_builder_apply_many(rn_builder *builder, const char *domain, const char *name,
                           rn_wires inputs, rn_attributes attributes, const rn_wire **outputs,
                           size_t output_count)
{
    if (!rn_builder_is_working(builder) ||
        !rn_builder_check(
            builder, apply(builder, domain, name, inputs, attributes, outputs, output_count))) {
        for (size_t i = 0; outputs != NULL && i < output_count; i++) {
            outputs[i] = NULL;
        }
    }
}

const rn_wire *rn_builder_apply(rn_builder *builder, const char *domain, const char *name,
                                rn_wires inputs, rn_attributes attributes)
{
    const rn_wire *output = NULL;
    rn_builder_apply_many(builder, domain, name, inputs, attributes, &output, 1);
    return output;
}

static rn_status add_output(rn_builder *builder, const char *name, const rn_wire *wire)
{
    RN_TRY(rn_check_name(name, "an output"));
    if (wire == NULL || !can_see(builder, wire)) {
        return RN_FAIL(RN_BAD_INPUT, "output \"%s\" is not a wire of this graph", name);
    }

    const rn_wire *named = NULL;
    RN_TRY(rn_builder_new_wire(builder, name, true, &named));
    RN_TRY(add_node(builder, "", "Identity", RN_WIRES(wire), RN_NO_ATTRIBUTES, RN_WIRES(named)));

    rn_source_port port = {.name = named->name, .rank = RN_RANK_UNKNOWN};
    RN_APPEND(builder, rn_source_port, builder->graph->outputs, builder->graph->output_count, port);
    return RN_OK;
}

void rn_builder_output(rn_builder *builder, const char *name, const rn_wire *wire)
{
    if (rn_builder_is_working(builder)) {
        rn_builder_check(builder, add_output(builder, name, wire));
    }
}
