/* Reads what a model has around its graph: operator sets, functions and metadata. */
#include "loaders/onnx/reader.h"

#include "runtime/base/integer.h"

#include <stdio.h>

static rn_status read_opsets(rn_onnx_reader *reader, RnOnnx__Opset *const *messages, size_t count,
                             const rn_source_opset **opsets)
{
    if (count > RN_ONNX_MAX_SEARCHED) {
        return RN_FAIL(RN_LIMIT, "it imports %zu opsets, but the limit is %d", count,
                       RN_ONNX_MAX_SEARCHED);
    }

    rn_source_opset *list = RN_ARENA_NEW(&reader->source->arena, rn_source_opset, count);
    if (list == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < count; i++) {
        list[i].domain = rn_onnx_keep_domain(reader, messages[i]->domain);
        list[i].version = messages[i]->version;
    }

    *opsets = list;
    return RN_OK;
}

static rn_status read_function(rn_onnx_reader *reader, const RnOnnx__Function *message,
                               rn_source_function *function)
{
    *function = (rn_source_function){
        .domain = rn_onnx_keep_domain(reader, message->domain),
        .name = rn_onnx_keep_string(reader, message->name),
        .overload = rn_onnx_keep_string(reader, message->overload),
        .default_count = message->n_attribute_proto,
        .opset_count = message->n_opset_import,
    };

    RN_TRY(read_opsets(reader, message->opset_import, function->opset_count, &function->opsets));
    RN_TRY(rn_onnx_read_attrs(reader, message->attribute_proto, function->default_count,
                              &function->defaults));
    return rn_onnx_read_function_body(reader, message, &function->body);
}

static rn_status read_functions(rn_onnx_reader *reader, const RnOnnx__Model *message)
{
    rn_source *source = reader->source;
    rn_source_function *functions =
        RN_ARENA_NEW(&source->arena, rn_source_function, message->n_functions);
    if (functions == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < message->n_functions; i++) {
        rn_status status = read_function(reader, message->functions[i], &functions[i]);
        if (status != RN_OK) {
            return RN_FAIL_WITHIN(status, "function \"%s\"", functions[i].name);
        }
    }

    source->functions = functions;
    source->function_count = message->n_functions;
    return RN_OK;
}

static rn_status read_metadata(rn_onnx_reader *reader, const RnOnnx__Model *message)
{
    char version[sizeof "-9223372036854775808"] = "";
    if (message->model_version != 0) {
        snprintf(version, sizeof version, "%" PRId64, message->model_version);
    }

    const rn_property standard[] = {
        {"producer_name", rn_onnx_keep_string(reader, message->producer_name)},
        {"producer_version", rn_onnx_keep_string(reader, message->producer_version)},
        {"domain", rn_onnx_keep_string(reader, message->domain)},
        {"model_version", rn_onnx_keep_string(reader, version)},
        {"doc_string", rn_onnx_keep_bytes(reader, message->doc_string)},
        {"graph_name", rn_onnx_keep_string(reader, message->graph->name)},
    };

    rn_source *source = reader->source;
    size_t capacity = RN_COUNT_OF(standard) + message->n_metadata_props;
    rn_property *metadata = RN_ARENA_NEW(&source->arena, rn_property, capacity);
    if (metadata == NULL) {
        return RN_FAIL_MEMORY();
    }

    source->graph_doc = rn_onnx_keep_bytes(reader, message->graph->doc_string);
    source->metadata = metadata;
    for (size_t i = 0; i < RN_COUNT_OF(standard); i++) {
        if (standard[i].value[0] != '\0') {
            metadata[source->metadata_count++] = standard[i];
        }
    }
    for (size_t i = 0; i < message->n_metadata_props; i++) {
        const RnOnnx__Entry *entry = message->metadata_props[i];
        metadata[source->metadata_count++] = (rn_property){
            .key = rn_onnx_keep_string(reader, entry->key),
            .value = rn_onnx_keep_bytes(reader, entry->value),
        };
    }
    return RN_OK;
}

rn_status rn_onnx_read_model(rn_onnx_reader *reader, const RnOnnx__Model *message)
{
    /* A file that is cut between two fields is still a well-formed message. */
    if (message->graph == NULL) {
        return RN_FAIL(RN_INVALID_MODEL,
                       "the file has no graph: it is truncated, or is not an ONNX model");
    }
    if (message->n_opset_import == 0) {
        return RN_FAIL(RN_INVALID_MODEL,
                       "the file names no opset: it is truncated, or is older than ONNX 1.0");
    }

    rn_source *source = reader->source;
    source->opset_count = message->n_opset_import;
    RN_TRY(read_opsets(reader, message->opset_import, source->opset_count, &source->opsets));
    RN_TRY(read_metadata(reader, message));
    RN_TRY(read_functions(reader, message));
    return rn_onnx_read_graph(reader, message->graph, &source->graph);
}
