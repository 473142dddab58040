/*
 * Joins a file's graph to a builder's. The graph becomes a function, so it keeps its own names and
 * opsets, and the builder gets one node that calls it.
 */
#include "loaders/builder/builder.h"
#include "loaders/onnx/reader.h"
#include "runtime/tensor/caller.h"

#include <string.h>

typedef struct {
    rn_builder *builder;
    rn_builder *outermost;
    size_t earlier_inputs; /* those that `outermost` had before this file */

    rn_joints feeds;
    rn_source file; /* only its description, which lies in the builder's memory */
    rn_table weights;
} joining;

/* The builder's source keeps the memory and the files, and then has its own description back. */
static rn_status read_description(joining *job, const char *path)
{
    rn_source *source = job->builder->shop->source;
    rn_source own = *source;
    source->graph = (rn_source_graph){0};
    source->metadata_count = 0;

    rn_onnx_reader reader = {.source = source, .path = path};
    rn_status status = rn_onnx_read_file(&reader, &job->builder->shop->options, NULL);

    job->file = *source;
    own.arena = source->arena;
    own.files = source->files;
    own.stored_bytes = source->stored_bytes;
    *source = own;
    return status;
}

/* Makes an input of the file one of the model, unless that has one of the name already. */
static rn_status pass_on(joining *job, const rn_source_port *port, const rn_wire **wire)
{
    rn_source_graph *graph = job->outermost->graph;
    RN_TRY(rn_builder_new_wire(job->outermost, port->name, true, wire));
    for (size_t i = 0; i < job->earlier_inputs; i++) {
        if (strcmp(graph->inputs[i].name, port->name) == 0) {
            return RN_OK;
        }
    }
    RN_APPEND(job->builder, rn_source_port, graph->inputs, graph->input_count, *port);

    const rn_source_weight *value = rn_table_find_named(&job->weights, port->name);
    if (value != NULL) {
        RN_APPEND(job->builder, rn_source_weight, graph->weights, graph->weight_count, *value);
    }
    return RN_OK;
}

static rn_status place_feed(const rn_source_graph *graph, rn_joint feed, const rn_wire **arguments)
{
    RN_TRY(rn_check_name(feed.name, "an input"));
    for (size_t i = 0; i < graph->input_count; i++) {
        if (strcmp(graph->inputs[i].name, feed.name) == 0 && feed.wire != NULL) {
            arguments[i] = feed.wire;
            return RN_OK;
        }
    }
    return RN_FAIL(RN_BAD_INPUT, "it has no input \"%s\", or the wire for that is NULL", feed.name);
}

static rn_status list_arguments(joining *job, const rn_wire **arguments)
{
    rn_source_graph *graph = &job->file.graph;
    rn_source_weight *weights = (rn_source_weight *)graph->weights;
    rn_arena *arena = &job->builder->shop->arena;

    rn_table inputs = {0};
    for (size_t i = 0; i < graph->weight_count; i++) {
        if (!rn_table_add_named(&job->weights, arena, &weights[i])) {
            return RN_FAIL_MEMORY();
        }
    }
    for (size_t i = 0; i < job->feeds.count; i++) {
        RN_TRY(place_feed(graph, job->feeds.at[i], arguments));
    }
    for (size_t i = 0; i < graph->input_count; i++) {
        RN_TRY(arguments[i] == NULL ? pass_on(job, &graph->inputs[i], &arguments[i]) : RN_OK);
        if (!rn_table_add_named(&inputs, arena, (void *)&graph->inputs[i])) {
            return RN_FAIL_MEMORY();
        }
    }

    /* The defaults of inputs now come from the caller of the function. */
    size_t kept = 0;
    for (size_t i = 0; i < graph->weight_count; i++) {
        if (rn_table_find_named(&inputs, weights[i].name) == NULL) {
            weights[kept++] = weights[i];
        }
    }
    graph->weight_count = kept;
    return RN_OK;
}

static rn_status list_results(joining *job, const rn_joint *outputs, size_t count)
{
    rn_source_port *ports = RN_ARENA_NEW(rn_builder_arena(job->builder), rn_source_port, count);
    if (ports == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the list has been checked */
        RN_TRY(rn_check_name(outputs[i].name, "an output"));
        RN_TRY(rn_builder_copy_text(job->builder, outputs[i].name, &ports[i].name));
    }
    job->file.graph.outputs = ports;
    job->file.graph.output_count = count;
    return RN_OK;
}

/* Adds the graph under `name`, and the file's own functions and metadata. */
static rn_status adopt(const joining *job, const char *name)
{
    rn_source *source = job->builder->shop->source;
    const rn_source *file = &job->file;

    for (size_t i = 0; i <= file->function_count; i++) {
        rn_source_function function = {"", name, "", .body = file->graph};
        function = i < file->function_count ? file->functions[i] : function;
        function.file_opsets = file->opsets;
        function.file_opset_count = file->opset_count;
        RN_APPEND(job->builder, rn_source_function, source->functions, source->function_count,
                  function);
    }
    for (size_t i = 0; i < file->metadata_count; i++) {
        RN_APPEND(job->builder, rn_property, source->metadata, source->metadata_count,
                  file->metadata[i]);
    }
    return RN_OK;
}

static rn_status join(joining *job, const char *path, rn_joint *outputs, size_t output_count)
{
    rn_builder *builder = job->builder;
    RN_TRY(rn_check_list(job->feeds.at, job->feeds.count, "the list of inputs"));
    RN_TRY(rn_check_list(outputs, output_count, "the list of outputs"));
    RN_TRY(read_description(job, path));

    size_t input_count = job->file.graph.input_count;
    const rn_wire **arguments = RN_ARENA_NEW(&builder->shop->arena, const rn_wire *, input_count);
    const rn_wire **results = RN_ARENA_NEW(&builder->shop->arena, const rn_wire *, output_count);
    if (arguments == NULL || results == NULL) {
        return RN_FAIL_MEMORY();
    }

    const rn_wire *function = NULL;
    RN_TRY(rn_builder_new_wire(builder, "file", false, &function));
    RN_TRY(list_arguments(job, arguments));
    RN_TRY(list_results(job, outputs, output_count));
    RN_TRY(adopt(job, function->name));

    rn_builder_apply_many(builder, "", function->name, (rn_wires){arguments, input_count},
                          RN_NO_ATTRIBUTES, results, output_count);
    for (size_t i = 0; i < output_count; i++) {
        outputs[i].wire = results[i];
    }
    return RN_OK;
}

static rn_status join_file(rn_builder *builder, const char *path, rn_joints inputs,
                           rn_joint *outputs, size_t output_count)
{
#ifdef RN_LACKS_JOINING
    return RN_FAIL(RN_UNSUPPORTED, "this build cannot join graphs: set RUNNEL_JOINING=ON");
#endif
    RN_TRY(rn_check_name(path, "a model's file"));

    joining job = {builder, builder, .feeds = inputs};
    while (job.outermost->parent != NULL) {
        job.outermost = (rn_builder *)job.outermost->parent;
    }
    job.earlier_inputs = job.outermost->graph->input_count;

    rn_status status = join(&job, path, outputs, output_count);
    return status == RN_OK ? RN_OK : RN_FAIL_WITHIN(status, "%s", path);
}

void rn_builder_load(rn_builder *builder, const char *path, rn_joints inputs, rn_joint *outputs,
                     size_t output_count)
{
    for (size_t i = 0; outputs != NULL && i < output_count; i++) {
        outputs[i].wire = NULL;
    }
    if (rn_builder_is_working(builder)) {
        rn_builder_check(builder, join_file(builder, path, inputs, outputs, output_count));
    }
}
