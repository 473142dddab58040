/* The builder, which fills in a model's description as a loader does. */
#include "runnel/builder.h"

#include "ops/model/attributes.h"
#include "ops/model/options.h"
#include "ops/model/shape_text.h"
#include "ops/operators.h"
#include "runtime/tensor/caller.h"
#include "runtime/tensor/indirect.h"

#include <stdio.h>

/* What a builder shares with its subgraphs. */
typedef struct {
    rn_arena arena; /* holds the builders, the wires and this struct */
    rn_options options;
    rn_source *source; /* NULL once a model has taken it over */
    size_t name_count;
    rn_failure failure;
} workshop;

struct rn_builder {
    workshop *shop;
    const rn_builder *parent;
    rn_source_graph *graph;
};

struct rn_wire {
    const rn_builder *builder;
    const char *name;
};

static bool is_working(const rn_builder *builder)
{
    return builder != NULL && builder->shop->failure.status == RN_OK;
}

static bool proceeds(const rn_builder *builder, rn_status status)
{
    return rn_failure_note(&builder->shop->failure, status);
}

static rn_arena *source_arena(const rn_builder *builder)
{
    return &builder->shop->source->arena;
}

/* Returns `list`, or a copy with room for one more. Its room is its count, up to a power of two. */
static void *make_room(rn_arena *arena, const void *list, size_t count, size_t element_size)
{
    if ((count & (count - 1)) != 0) {
        return (void *)list;
    }

    void *longer = rn_arena_allocate(arena, RN_MAX(2 * count, 1), element_size);
    return longer != NULL && count > 0 ? memcpy(longer, list, count * element_size) : longer;
}

/* Appends `element` to a list of the source, or returns from the calling function. */
#define APPEND(builder, type, list, count, element)                                \
    do {                                                                           \
        void *room_ = make_room(source_arena(builder), list, count, sizeof(type)); \
        if (room_ == NULL) {                                                       \
            return RN_FAIL_MEMORY();                                               \
        }                                                                          \
        ((type *)room_)[(count)++] = (element);                                    \
        (list) = room_;                                                            \
    } while (0)

static rn_status copy_text(const rn_builder *builder, const char *text, const char **copy)
{
    *copy = rn_arena_copy_string(source_arena(builder), text);
    return *copy != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static rn_status check_name(const char *name, const char *what)
{
    return name != NULL && name[0] != '\0' ? RN_OK : RN_FAIL(RN_BAD_INPUT, "%s needs a name", what);
}

/*
 * Unless it is to keep `name`, the wire gets one like "Conv#3". So do those of a subgraph, which
 * would otherwise hide the outer wires of the same name.
 */
static rn_status new_wire(rn_builder *builder, const char *name, bool keeps_name,
                          const rn_wire **result)
{
    char numbered[128];
    if (!keeps_name || builder->parent != NULL) {
        snprintf(numbered, sizeof numbered, "%.96s#%zu", name, ++builder->shop->name_count);
        name = numbered;
    }

    rn_wire *wire = RN_ARENA_NEW(&builder->shop->arena, rn_wire, 1);
    if (wire == NULL) {
        return RN_FAIL_MEMORY();
    }

    wire->builder = builder;
    *result = wire;
    return copy_text(builder, name, &wire->name);
}

static rn_status set_up(rn_builder *builder, const rn_options *options)
{
    workshop *shop = builder->shop;
    RN_TRY(rn_options_copy(&shop->options, options, &shop->arena));
    RN_TRY(rn_source_create(options, &shop->source));
    builder->graph = &shop->source->graph;
    return RN_OK;
}

rn_status rn_builder_create(const rn_options *options, rn_builder **builder)
{
    rn_arena arena = {.allocator = rn_options_allocator(options)};
    workshop *shop = RN_ARENA_NEW(&arena, workshop, 1);
    *builder = shop != NULL ? RN_ARENA_NEW(&arena, rn_builder, 1) : NULL;
    if (*builder == NULL) {
        rn_arena_release(&arena);
        return RN_FAIL_MEMORY();
    }

    shop->arena = arena;
    (*builder)->shop = shop;

    rn_status status = set_up(*builder, options);
    if (status != RN_OK) {
        rn_builder_free(*builder);
        *builder = NULL;
    }
    return status;
}

void rn_builder_free(rn_builder *builder)
{
    if (builder != NULL && builder->parent == NULL) {
        rn_source_free(builder->shop->source);
        rn_arena arena = builder->shop->arena;
        rn_arena_release(&arena);
    }
}

static rn_status add_input(rn_builder *builder, const char *name, rn_dtype dtype, const char *shape,
                           const rn_wire **wire)
{
    RN_TRY(check_name(name, "an input"));
    RN_TRY(new_wire(builder, name, true, wire));

    rn_source_port port = {.name = (*wire)->name, .dtype = dtype, .rank = RN_RANK_UNKNOWN};
    rn_status status = rn_tensor_describe(&(rn_tensor){0}, dtype, NULL, 0);
    if (status == RN_OK && shape != NULL) {
        status = rn_parse_shape_text(shape, source_arena(builder), &port);
    }
    if (status == RN_OK && rn_dtype_is_container(dtype) && shape == NULL) {
        status = rn_parse_shape_text("?", source_arena(builder), &port);
    }
    if (status == RN_OK && rn_dtype_is_container(dtype) && port.rank != 1) {
        status = RN_FAIL(RN_BAD_INPUT, "a container has one axis, as in \"[?]\"");
    }
    if (status != RN_OK) {
        return RN_FAIL_WITHIN(status, "input \"%s\"", name);
    }

    APPEND(builder, rn_source_port, builder->graph->inputs, builder->graph->input_count, port);
    return RN_OK;
}

const rn_wire *rn_builder_input(rn_builder *builder, const char *name, rn_dtype dtype,
                                const char *shape)
{
    const rn_wire *wire = NULL;
    bool ok =
        is_working(builder) && proceeds(builder, add_input(builder, name, dtype, shape, &wire));
    return ok ? wire : NULL;
}

static rn_status add_constant(rn_builder *builder, const char *name, const rn_tensor *value,
                              const rn_wire **wire)
{
    bool is_named = name != NULL && name[0] != '\0';
    RN_TRY(rn_check_tensor(value));
    RN_TRY(new_wire(builder, is_named ? name : "constant", is_named, wire));

    rn_source_weight weight = {(*wire)->name, *value};
    RN_TRY(rn_tensor_move_to(&weight.tensor, source_arena(builder)));

    rn_source_graph *graph = builder->graph;
    APPEND(builder, rn_source_weight, graph->weights, graph->weight_count, weight);
    return RN_OK;
}

const rn_wire *rn_builder_constant(rn_builder *builder, const char *name, const rn_tensor *value)
{
    const rn_wire *wire = NULL;
    bool ok = is_working(builder) && proceeds(builder, add_constant(builder, name, value, &wire));
    return ok ? wire : NULL;
}

const rn_wire *rn_builder_scalar(rn_builder *builder, rn_dtype dtype, double value)
{
    uint64_t element = 0;
    bool ok =
        is_working(builder) && proceeds(builder, rn_literal_store(&element, dtype, &value, RN_F64));
    rn_tensor scalar = {.dtype = dtype, .data = &element};
    return ok ? rn_builder_constant(builder, NULL, &scalar) : NULL;
}

const rn_wire *rn_builder_ints(rn_builder *builder, rn_ints values)
{
    bool ok = is_working(builder) &&
              proceeds(builder, rn_check_list(values.at, values.count, "the list"));
    rn_tensor list = rn_tensor_of_ints(values);
    return ok ? rn_builder_constant(builder, NULL, &list) : NULL;
}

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
    const char **names = RN_ARENA_NEW(source_arena(builder), const char *, wires.count);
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
    RN_TRY(rn_attributes_import(attributes, source_arena(builder), &attrs));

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

    rn_source_opset opset = {domain, RN_MAX(rn_latest_opset(domain), 1)};
    APPEND(builder, rn_source_opset, source->opsets, source->opset_count, opset);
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
    RN_TRY(copy_text(builder, rn_domain_name(domain), &node.domain));
    RN_TRY(copy_text(builder, name, &node.type));
    RN_TRY(import_opset(builder, node.domain));
    RN_TRY(list_names(builder, inputs, &node.inputs));
    RN_TRY(list_names(builder, outputs, &node.outputs));
    RN_TRY(set_attributes(builder, &node, attributes));

    APPEND(builder, rn_source_node, builder->graph->nodes, builder->graph->node_count, node);
    return RN_OK;
}

static rn_status apply(rn_builder *builder, const char *domain, const char *name, rn_wires inputs,
                       rn_attributes attributes, const rn_wire **outputs, size_t output_count)
{
    RN_TRY(check_name(name, "an operator"));
    RN_TRY(rn_check_list(outputs, output_count, "the list of outputs"));
    for (size_t i = 0; i < output_count; i++) {
        RN_TRY(new_wire(builder, name, false, &outputs[i]));
    }

    rn_status status =
        add_node(builder, domain, name, inputs, attributes, (rn_wires){outputs, output_count});
    return status == RN_OK ? RN_OK : RN_FAIL_WITHIN(status, "%s", name);
}

void rn_builder_apply_many(rn_builder *builder, const char *domain, const char *name,
                           rn_wires inputs, rn_attributes attributes, const rn_wire **outputs,
                           size_t output_count)
{
    if (!is_working(builder) || !proceeds(builder, apply(builder, domain, name, inputs, attributes,
                                                         outputs, output_count))) {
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
    RN_TRY(check_name(name, "an output"));
    if (wire == NULL || !can_see(builder, wire)) {
        return RN_FAIL(RN_BAD_INPUT, "output \"%s\" is not a wire of this graph", name);
    }

    const rn_wire *named = NULL;
    RN_TRY(new_wire(builder, name, true, &named));
    RN_TRY(add_node(builder, "", "Identity", RN_WIRES(wire), RN_NO_ATTRIBUTES, RN_WIRES(named)));

    rn_source_port port = {.name = named->name, .rank = RN_RANK_UNKNOWN};
    APPEND(builder, rn_source_port, builder->graph->outputs, builder->graph->output_count, port);
    return RN_OK;
}

void rn_builder_output(rn_builder *builder, const char *name, const rn_wire *wire)
{
    if (is_working(builder)) {
        proceeds(builder, add_output(builder, name, wire));
    }
}

static rn_status set_metadata(const rn_builder *builder, const char *key, const char *value)
{
    rn_source *source = builder->shop->source;
    if (key == NULL || value == NULL) {
        return RN_FAIL(RN_BAD_INPUT, "metadata needs a key and a value");
    }

    rn_property property;
    RN_TRY(copy_text(builder, key, &property.key));
    RN_TRY(copy_text(builder, value, &property.value));

    for (size_t i = 0; i < source->metadata_count; i++) {
        if (strcmp(source->metadata[i].key, key) == 0) {
            ((rn_property *)source->metadata)[i] = property;
            return RN_OK;
        }
    }
    APPEND(builder, rn_property, source->metadata, source->metadata_count, property);
    return RN_OK;
}

void rn_builder_set_metadata(rn_builder *builder, const char *key, const char *value)
{
    if (is_working(builder)) {
        proceeds(builder, set_metadata(builder, key, value));
    }
}

rn_builder *rn_builder_subgraph(rn_builder *builder)
{
    if (!is_working(builder)) {
        return NULL;
    }

    rn_builder *subgraph = RN_ARENA_NEW(&builder->shop->arena, rn_builder, 1);
    rn_source_graph *graph = RN_ARENA_NEW(source_arena(builder), rn_source_graph, 1);
    if (subgraph == NULL || graph == NULL) {
        proceeds(builder, RN_FAIL_MEMORY());
        return NULL;
    }

    *subgraph = (rn_builder){builder->shop, builder, graph};
    return subgraph;
}

rn_attribute rn_graph_attribute(const char *name, const rn_builder *subgraph)
{
    return (rn_attribute){name, RN_ATTR_KIND_GRAPH, false, 1, {.pointer = subgraph}};
}

static rn_status finish(rn_builder *builder, rn_model **model)
{
    if (builder->parent != NULL) {
        return RN_FAIL(RN_BAD_INPUT, "a subgraph cannot be finished by itself");
    }
    if (builder->graph->output_count == 0) {
        return RN_FAIL(RN_BAD_INPUT, "a model needs an output");
    }

    rn_source *source = builder->shop->source;
    builder->shop->source = NULL;
    return rn_model_compile(source, &builder->shop->options, model);
}

rn_status rn_builder_finish(rn_builder *builder, rn_model **model)
{
    *model = NULL;
    if (builder == NULL) {
        return RN_FAIL(RN_BAD_INPUT, "the builder is NULL");
    }
    if (!is_working(builder) || !proceeds(builder, finish(builder, model))) {
        return rn_failure_report(&builder->shop->failure);
    }

    builder->shop->failure = (rn_failure){RN_BAD_INPUT, "the builder has already made its model"};
    return RN_OK;
}
