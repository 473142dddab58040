/* Reads the attributes of nodes, and the defaults of functions. */
#include "loaders/onnx/reader.h"

#include <string.h>

/* In old files `type` is absent, and the field that is set tells the kind. */
static RnOnnx__Kind kind_of(const RnOnnx__Attribute *message)
{
    if (message->type != RN_ONNX__KIND__UNDEFINED) {
        return message->type;
    }

    const bool is_set[] = {
        [RN_ONNX__KIND__FLOAT] = message->has_f,
        [RN_ONNX__KIND__INT] = message->has_i,
        [RN_ONNX__KIND__STRING] = message->has_s,
        [RN_ONNX__KIND__TENSOR] = message->t != NULL,
        [RN_ONNX__KIND__GRAPH] = message->g != NULL,
        [RN_ONNX__KIND__FLOATS] = message->n_floats > 0,
        [RN_ONNX__KIND__STRINGS] = message->n_strings > 0,
        [RN_ONNX__KIND__SPARSE_TENSOR] = message->sparse_tensor != NULL,
    };
    for (size_t kind = 0; kind < sizeof is_set; kind++) {
        if (is_set[kind]) {
            return (RnOnnx__Kind)kind;
        }
    }
    return RN_ONNX__KIND__INTS;
}

static rn_status read_ints(rn_onnx_reader *reader, const int64_t *ints, size_t count, rn_attr *attr)
{
    attr->kind = RN_ATTR_KIND_INTS;
    attr->count = count;
    attr->ints = rn_arena_copy(&reader->source->arena, ints, count, sizeof *ints);
    return attr->ints != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static rn_status read_floats(rn_onnx_reader *reader, const float *floats, size_t count,
                             rn_attr *attr)
{
    attr->kind = RN_ATTR_KIND_FLOATS;
    attr->count = count;
    attr->floats = rn_arena_copy(&reader->source->arena, floats, count, sizeof *floats);
    return attr->floats != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static rn_status read_strings(rn_onnx_reader *reader, const ProtobufCBinaryData *values,
                              size_t count, rn_attr *attr)
{
    const rn_string *strings = rn_onnx_keep_strings(reader, values, count);
    if (strings == NULL) {
        return RN_FAIL_MEMORY();
    }

    attr->kind = RN_ATTR_KIND_STRINGS;
    attr->count = count;
    attr->strings = strings;
    return RN_OK;
}

static rn_status read_reference(rn_onnx_reader *reader, char *name, rn_attr *attr)
{
    ProtobufCBinaryData bytes = {strlen(name), (uint8_t *)name};
    RN_TRY(read_strings(reader, &bytes, 1, attr));
    attr->kind = RN_ATTR_KIND_REFERENCE;
    return RN_OK;
}

static rn_status read_tensor(rn_onnx_reader *reader, const RnOnnx__Attribute *message,
                             rn_attr *attr)
{
    rn_tensor *tensor = RN_ARENA_NEW(&reader->source->arena, rn_tensor, 1);
    if (tensor == NULL) {
        return RN_FAIL_MEMORY();
    }

    attr->kind = RN_ATTR_KIND_TENSOR;
    attr->count = 1;
    attr->tensor = tensor;
    if (message->sparse_tensor != NULL) {
        return rn_onnx_read_sparse_tensor(reader, message->sparse_tensor, tensor);
    }
    return rn_onnx_read_tensor(reader, message->t, tensor);
}

static rn_status read_subgraph(rn_onnx_reader *reader, const RnOnnx__Graph *message, rn_attr *attr)
{
    if (message == NULL) {
        return RN_FAIL(RN_INVALID_MODEL, "its graph is missing");
    }

    rn_source_graph *graph = RN_ARENA_NEW(&reader->source->arena, rn_source_graph, 1);
    if (graph == NULL) {
        return RN_FAIL_MEMORY();
    }

    attr->kind = RN_ATTR_KIND_GRAPH;
    attr->count = 1;
    attr->graph = graph;
    return rn_onnx_read_graph(reader, message, graph);
}

static rn_status read_type(rn_onnx_reader *reader, const RnOnnx__Type *message, rn_attr *attr)
{
    rn_fact *type = RN_ARENA_NEW(&reader->source->arena, rn_fact, 1);
    if (type == NULL) {
        return RN_FAIL_MEMORY();
    }

    attr->kind = RN_ATTR_KIND_TYPE;
    attr->count = 1;
    attr->type = type;
    return rn_onnx_read_type(reader, message, type);
}

static rn_status read_value(rn_onnx_reader *reader, const RnOnnx__Attribute *message, rn_attr *attr)
{
    if (message->ref_attr_name != NULL && message->ref_attr_name[0] != '\0') {
        return read_reference(reader, message->ref_attr_name, attr);
    }

    switch (kind_of(message)) {
    case RN_ONNX__KIND__INT:
        return read_ints(reader, &message->i, 1, attr);
    case RN_ONNX__KIND__INTS:
        return read_ints(reader, message->ints, message->n_ints, attr);
    case RN_ONNX__KIND__FLOAT:
        return read_floats(reader, &message->f, 1, attr);
    case RN_ONNX__KIND__FLOATS:
        return read_floats(reader, message->floats, message->n_floats, attr);
    case RN_ONNX__KIND__STRING:
        return read_strings(reader, &message->s, 1, attr);
    case RN_ONNX__KIND__STRINGS:
        return read_strings(reader, message->strings, message->n_strings, attr);
    case RN_ONNX__KIND__TENSOR:
    case RN_ONNX__KIND__SPARSE_TENSOR:
        return read_tensor(reader, message, attr);
    case RN_ONNX__KIND__GRAPH:
        return read_subgraph(reader, message->g, attr);
    case RN_ONNX__KIND__TYPE_PROTO:
        return read_type(reader, message->tp, attr);
    default:
        return RN_FAIL(RN_UNSUPPORTED,
                       "attributes that are lists of tensors, graphs or types are not supported");
    }
}

rn_status rn_onnx_read_attrs(rn_onnx_reader *reader, RnOnnx__Attribute *const *messages,
                             size_t count, const rn_attr **attrs)
{
    if (count > RN_ONNX_MAX_SEARCHED) {
        return RN_FAIL(RN_LIMIT, "it has %zu attributes, but the limit is %d", count,
                       RN_ONNX_MAX_SEARCHED);
    }

    rn_attr *list = RN_ARENA_NEW(&reader->source->arena, rn_attr, count);
    if (list == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < count; i++) {
        list[i].name = rn_onnx_keep_string(reader, messages[i]->name);
        rn_status status = read_value(reader, messages[i], &list[i]);
        if (status != RN_OK) {
            return RN_FAIL_WITHIN(status, "attribute \"%s\"", list[i].name);
        }
    }

    *attrs = list;
    return RN_OK;
}
