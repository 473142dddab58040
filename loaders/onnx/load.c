/* The public calls that load models and tensors. */
#include "runnel/load.h"

#include "compiler/cache/cache.h"
#include "loaders/onnx/mistaken.h"
#include "loaders/onnx/prescan.h"
#include "loaders/onnx/reader.h"

/* Reads a value of the kind that `value->dtype` says: a container, or else a plain tensor. */
static rn_status read_value(rn_onnx_reader *reader, rn_tensor *value)
{
    ProtobufCMessage *message = NULL;

    switch (value->dtype) {
    case RN_DTYPE_SEQUENCE:
    case RN_DTYPE_OPTIONAL:
        RN_TRY(rn_onnx_unpack(&rn_onnx__sequence__descriptor, reader->file, &reader->scratch,
                              &message));
        return rn_onnx_read_list(reader, (const RnOnnx__Sequence *)message, value->dtype, value);
    case RN_DTYPE_MAP:
        RN_TRY(rn_onnx_unpack(&rn_onnx__map__descriptor, reader->file, &reader->scratch, &message));
        return rn_onnx_read_map(reader, (const RnOnnx__Map *)message, value);
    default:
        RN_TRY(
            rn_onnx_unpack(&rn_onnx__tensor__descriptor, reader->file, &reader->scratch, &message));
        return rn_onnx_read_tensor(reader, (const RnOnnx__Tensor *)message, value);
    }
}

static rn_status read_model(rn_onnx_reader *reader, const rn_options *options)
{
    RN_TRY(rn_onnx_index_supplies(reader, options));

    ProtobufCMessage *message = NULL;
    RN_TRY(rn_onnx_unpack(&rn_onnx__model__descriptor, reader->file, &reader->scratch, &message));
    return rn_onnx_read_model(reader, (const RnOnnx__Model *)message);
}

rn_status rn_onnx_read_file(rn_onnx_reader *reader, const rn_options *options, rn_tensor *tensor)
{
    if (reader->path != NULL) {
        RN_TRY(rn_source_add_file(reader->source, reader->path, NULL, &reader->file));
    } else if (reader->copies_file && reader->file.size > 0) {
        RN_TRY(rn_source_add_copy(reader->source, &reader->file));
    } else {
        reader->source->stored_bytes = reader->file.size;
    }

    reader->scratch.allocator = reader->source->arena.allocator;
    rn_status status = tensor != NULL ? read_value(reader, tensor) : read_model(reader, options);
    rn_arena_release(&reader->scratch);

    if (reader->has_lost_a_string || status == RN_OUT_OF_MEMORY) {
        return RN_FAIL_MEMORY();
    }

    const char *explanation = status != RN_OK ? rn_onnx_explain_mistaken_file(reader->file) : NULL;
    return explanation != NULL ? RN_FAIL(RN_INVALID_MODEL, "%s", explanation) : status;
}

/* The caller always frees `reader->source`. */
static rn_status read_file(rn_onnx_reader *reader, const rn_options *options, rn_tensor *tensor)
{
    RN_TRY(rn_source_create(options, &reader->source));
    return rn_onnx_read_file(reader, options, tensor);
}

static rn_status locate(const void *reader, const char *location, char real_path[RN_PATH_CAPACITY])
{
    return rn_onnx_find_data_file(reader, location, real_path);
}

static rn_status load_model(rn_onnx_reader *reader, const rn_options *options, rn_model **model)
{
    reader->data_folder = rn_options_data_folder(options);
    rn_cache_request request = {options, reader->path, reader->file, locate, .user = reader};
    *model = rn_cache_recall(&request);
    if (*model != NULL) {
        return RN_OK;
    }

    rn_status status = read_file(reader, options, NULL);
    if (status != RN_OK) {
        rn_source_free(reader->source);
        return status;
    }
    return rn_cache_compile(&request, reader->source, model);
}

rn_status rn_model_load(const char *path, const rn_options *options, rn_model **model)
{
    if (path == NULL) {
        *model = NULL;
        return RN_FAIL(RN_BAD_INPUT, "the model's path is NULL");
    }

    rn_onnx_reader reader = {.path = path};
    rn_status status = load_model(&reader, options, model);
    return status == RN_OK ? RN_OK : RN_FAIL_WITHIN(status, "%s", path);
}

static rn_status load_bytes(rn_onnx_reader *reader, const rn_options *options, rn_model **model)
{
    if (reader->file.bytes == NULL && reader->file.size > 0) {
        *model = NULL;
        return RN_FAIL(RN_BAD_INPUT, "the model's bytes are NULL");
    }
    return load_model(reader, options, model);
}

rn_status rn_model_load_memory(const void *bytes, size_t size, const rn_options *options,
                               rn_model **model)
{
    return load_bytes(&(rn_onnx_reader){.file = {bytes, size}}, options, model);
}

rn_status rn_model_load_copy(const void *bytes, size_t size, const rn_options *options,
                             rn_model **model)
{
    rn_onnx_reader reader = {.file = {bytes, size}, .copies_file = true};
    return load_bytes(&reader, options, model);
}

rn_status rn_tensor_load_pb(const char *path, const rn_port *port, rn_tensor **tensor)
{
    *tensor = NULL;
    if (path == NULL) {
        return RN_FAIL(RN_BAD_INPUT, "the tensor's path is NULL");
    }

    rn_onnx_reader reader = {.path = path};
    rn_tensor borrowed = {.dtype = port != NULL ? rn_port_dtype(port) : RN_DTYPE_UNKNOWN};
    rn_status status = read_file(&reader, NULL, &borrowed);
    if (status == RN_OK) {
        status = rn_tensor_clone(&borrowed, tensor);
    }
    rn_source_free(reader.source);

    if (status != RN_OK) {
        return RN_FAIL_WITHIN(status == RN_INVALID_MODEL ? RN_BAD_INPUT : status, "%s", path);
    }
    return RN_OK;
}
