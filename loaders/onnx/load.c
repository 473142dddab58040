/* The public calls that load models and tensors. */
#include "runnel/load.h"

#include "loaders/onnx/mistaken.h"
#include "loaders/onnx/prescan.h"
#include "loaders/onnx/reader.h"

/* Reads a model into the source, or else a lone tensor into `tensor` if that is not NULL. */
static rn_status read_message(rn_onnx_reader *reader, rn_tensor *tensor)
{
    const ProtobufCMessageDescriptor *type =
        tensor != NULL ? &rn_onnx__tensor__descriptor : &rn_onnx__model__descriptor;

    ProtobufCMessage *message = NULL;
    RN_TRY(rn_onnx_unpack(type, reader->file, &reader->scratch, &message));
    if (tensor != NULL) {
        return rn_onnx_read_tensor(reader, (const RnOnnx__Tensor *)message, tensor);
    }
    return rn_onnx_read_model(reader, (const RnOnnx__Model *)message);
}

/* The caller frees `reader->source`, even after a failure. */
static rn_status read_file(rn_onnx_reader *reader, const rn_options *options, rn_tensor *tensor)
{
    RN_TRY(rn_source_create(options, &reader->source));
    if (reader->path != NULL) {
        RN_TRY(rn_source_map(reader->source, reader->path, &reader->file));
    }

    reader->data_folder = rn_options_data_folder(options);
    reader->scratch.allocator = reader->source->arena.allocator;
    rn_status status = read_message(reader, tensor);
    rn_arena_release(&reader->scratch);

    if (reader->has_lost_a_string || status == RN_OUT_OF_MEMORY) {
        return RN_FAIL_MEMORY();
    }

    const char *explanation = status != RN_OK ? rn_onnx_explain_mistaken_file(reader->file) : NULL;
    return explanation != NULL ? RN_FAIL(RN_INVALID_MODEL, "%s", explanation) : status;
}

static rn_status load_model(rn_onnx_reader *reader, const rn_options *options, rn_model **model)
{
    *model = NULL;

    rn_status status = read_file(reader, options, NULL);
    if (status != RN_OK) {
        rn_source_free(reader->source);
        return status;
    }
    return rn_model_compile(reader->source, options, model);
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

rn_status rn_model_load_memory(const void *bytes, size_t size, const rn_options *options,
                               rn_model **model)
{
    if (bytes == NULL && size > 0) {
        *model = NULL;
        return RN_FAIL(RN_BAD_INPUT, "the model's bytes are NULL");
    }

    rn_onnx_reader reader = {.file = {bytes, size}};
    return load_model(&reader, options, model);
}

rn_status rn_tensor_load_pb(const char *path, const rn_port *port, rn_tensor **tensor)
{
    /* Every port is a tensor, so it has nothing to add. */
    (void)port;

    *tensor = NULL;
    if (path == NULL) {
        return RN_FAIL(RN_BAD_INPUT, "the tensor's path is NULL");
    }

    rn_onnx_reader reader = {.path = path};
    rn_tensor borrowed = {0};
    rn_status status = read_file(&reader, NULL, &borrowed);
    if (status == RN_OK) {
        status = rn_tensor_convert(&borrowed, borrowed.dtype, tensor);
    }
    rn_source_free(reader.source);

    if (status != RN_OK) {
        return RN_FAIL_WITHIN(status == RN_INVALID_MODEL ? RN_BAD_INPUT : status, "%s", path);
    }
    return RN_OK;
}
