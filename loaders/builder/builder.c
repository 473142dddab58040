/* The builder, which fills in a model's description as a loader does. */
#include "loaders/builder/builder.h"

#include "compiler/cache/cache.h"
#include "compiler/source/shape_text.h"
#include "runtime/tensor/caller.h"
#include "runtime/tensor/indirect.h"

#include <stdio.h>

void *rn_make_room(rn_arena *arena, const void *list, size_t count, size_t element_size)
{
    if ((count & (count - 1)) != 0) {
        return (void *)list;
    }

    void *longer = rn_arena_allocate(arena, RN_MAX(2 * count, 1), element_size);
    return longer != NULL && count > 0 ? memcpy(longer, list, count * element_size) : longer;
}

rn_status rn_builder_copy_text(const rn_builder *builder, const char *text, const char **copy)
{
    *copy = rn_arena_copy_string(rn_builder_arena(builder), text);
    return *copy != NULL ? RN_OK : RN_FAIL_MEMORY();
}

rn_status rn_check_name(const char *name, const char *what)
{
    return name != NULL && name[0] != '\0' ? RN_OK : RN_FAIL(RN_BAD_INPUT, "%s needs a name", what);
}

rn_status rn_builder_new_wire(rn_builder *builder, const char *name, bool keeps_name,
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
    return rn_builder_copy_text(builder, name, &wire->name);
}

static rn_status set_up(rn_builder *builder, const rn_options *options)
{
    rn_workshop *shop = builder->shop;
    RN_TRY(rn_options_copy(&shop->options, options, &shop->arena));
    RN_TRY(options != NULL ? rn_options_copy_supplies(&shop->options, options, &shop->arena)
                           : RN_OK);
    RN_TRY(rn_source_create(options, &shop->source));
    builder->graph = &shop->source->graph;
    return RN_OK;
}

rn_status rn_builder_create(const rn_options *options, rn_builder **builder)
{
    rn_arena arena = {.allocator = rn_options_allocator(options)};
    rn_workshop *shop = RN_ARENA_NEW(&arena, rn_workshop, 1);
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
        rn_thread_pool_free(builder->shop->options.thread_pool);
        rn_source_free(builder->shop->source);
        rn_arena arena = builder->shop->arena;
        rn_arena_release(&arena);
    }
}

static rn_status add_input(rn_builder *builder, const char *name, rn_dtype dtype, const char *shape,
                           const rn_wire **wire)
{
    RN_TRY(rn_check_name(name, "an input"));
    RN_TRY(rn_builder_new_wire(builder, name, true, wire));

    rn_source_port port = {.name = (*wire)->name, .dtype = dtype, .rank = RN_RANK_UNKNOWN};
    rn_status status = rn_tensor_describe(&(rn_tensor){0}, dtype, NULL, 0);
    if (status == RN_OK && shape != NULL) {
        status = rn_parse_shape_text(shape, rn_builder_arena(builder), &port);
    }
    if (status == RN_OK && rn_dtype_is_container(dtype) && shape == NULL) {
        status = rn_parse_shape_text("?", rn_builder_arena(builder), &port);
    }
    if (status == RN_OK && rn_dtype_is_container(dtype) && port.rank != 1) {
        status = RN_FAIL(RN_BAD_INPUT, "a container has one axis, as in \"[?]\"");
    }
    if (status != RN_OK) {
        return RN_FAIL_WITHIN(status, "input \"%s\"", name);
    }

    RN_APPEND(builder, rn_source_port, builder->graph->inputs, builder->graph->input_count, port);
    return RN_OK;
}

const rn_wire *rn_builder_input(rn_builder *builder, const char *name, rn_dtype dtype,
                                const char *shape)
{
    const rn_wire *wire = NULL;
    bool ok = rn_builder_is_working(builder) &&
              rn_builder_check(builder, add_input(builder, name, dtype, shape, &wire));
    return ok ? wire : NULL;
}

static rn_status add_constant(rn_builder *builder, const char *name, const rn_tensor *value,
                              const rn_wire **wire)
{
    bool is_named = name != NULL && name[0] != '\0';
    RN_TRY(rn_check_tensor(value));
    RN_TRY(rn_builder_new_wire(builder, is_named ? name : "constant", is_named, wire));

    rn_source_weight weight = {(*wire)->name, *value};
    RN_TRY(rn_tensor_move_to(&weight.tensor, rn_builder_arena(builder)));
    builder->shop->source->stored_bytes += rn_tensor_bytes(value);

    rn_source_graph *graph = builder->graph;
    RN_APPEND(builder, rn_source_weight, graph->weights, graph->weight_count, weight);
    return RN_OK;
}

const rn_wire *rn_builder_constant(rn_builder *builder, const char *name, const rn_tensor *value)
{
    const rn_wire *wire = NULL;
    bool ok = rn_builder_is_working(builder) &&
              rn_builder_check(builder, add_constant(builder, name, value, &wire));
    return ok ? wire : NULL;
}

const rn_wire *rn_builder_scalar(rn_builder *builder, rn_dtype dtype, double value)
{
    uint64_t element = 0;
    bool ok = rn_builder_is_working(builder) &&
              rn_builder_check(builder, rn_literal_store(&element, dtype, &value, RN_F64));
    rn_tensor scalar = {.dtype = dtype, .data = &element};
    return ok ? rn_builder_constant(builder, NULL, &scalar) : NULL;
}

const rn_wire *rn_builder_ints(rn_builder *builder, rn_ints values)
{
    bool ok = rn_builder_is_working(builder) &&
              rn_builder_check(builder, rn_check_list(values.at, values.count, "the list"));
    rn_tensor list = rn_tensor_of_ints(values);
    return ok ? rn_builder_constant(builder, NULL, &list) : NULL;
}

static rn_status set_metadata(const rn_builder *builder, const char *key, const char *value)
{
    rn_source *source = builder->shop->source;
    if (key == NULL || value == NULL) {
        return RN_FAIL(RN_BAD_INPUT, "metadata needs a key and a value");
    }

    rn_property property;
    RN_TRY(rn_builder_copy_text(builder, key, &property.key));
    RN_TRY(rn_builder_copy_text(builder, value, &property.value));

    for (size_t i = 0; i < source->metadata_count; i++) {
        if (strcmp(source->metadata[i].key, key) == 0) {
            ((rn_property *)source->metadata)[i] = property;
            return RN_OK;
        }
    }
    RN_APPEND(builder, rn_property, source->metadata, source->metadata_count, property);
    return RN_OK;
}

void rn_builder_set_metadata(rn_builder *builder, const char *key, const char *value)
{
    if (rn_builder_is_working(builder)) {
        rn_builder_check(builder, set_metadata(builder, key, value));
    }
}

rn_builder *rn_builder_subgraph(rn_builder *builder)
{
    if (!rn_builder_is_working(builder)) {
        return NULL;
    }

    rn_builder *subgraph = RN_ARENA_NEW(&builder->shop->arena, rn_builder, 1);
    rn_source_graph *graph = RN_ARENA_NEW(rn_builder_arena(builder), rn_source_graph, 1);
    if (subgraph == NULL || graph == NULL) {
        rn_builder_check(builder, RN_FAIL_MEMORY());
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
    return rn_cache_compile(&(rn_cache_request){.options = &builder->shop->options}, source, model);
}

rn_status rn_builder_finish(rn_builder *builder, rn_model **model)
{
    *model = NULL;
    if (builder == NULL) {
        return RN_FAIL(RN_BAD_INPUT, "the builder is NULL");
    }
    if (!rn_builder_is_working(builder) || !rn_builder_check(builder, finish(builder, model))) {
        return rn_failure_report(&builder->shop->failure);
    }

    builder->shop->failure = (rn_failure){RN_BAD_INPUT, "the builder has already made its model"};
    return RN_OK;
}
