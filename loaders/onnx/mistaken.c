/* The signatures of files that people mistake for an ONNX file or its data. */
#include "loaders/onnx/mistaken.h"

#include "runtime/base/integer.h"

#include <string.h>

typedef struct {
    size_t offset;
    const char *signature;
    const char *explanation;
} known_format;

static const char lfs_signature[] = "version https://git-lfs";

static const known_format formats[] = {
    {0, lfs_signature,
     "this is a Git LFS pointer, not the file that it stands for; fetch that with `git lfs pull`"},
    {0, "PK\x03\x04",
     "this is a zip archive or a PyTorch checkpoint, not an ONNX file; unpack it, or export the "
     "model with torch.onnx.export"},
    {0, "\x80\x02",
     "this is a pickle such as a PyTorch checkpoint, not an ONNX file; export the model with "
     "torch.onnx.export"},
    {0, "\x1f\x8b", "this is a gzip archive, not an ONNX file; unpack it first"},
    {0, "GGUF", "this is a GGUF model, not an ONNX file"},
    {0, "\x89HDF", "this is an HDF5 file such as a Keras model, not an ONNX file"},
    {4, "TFL3", "this is a TensorFlow Lite model, not an ONNX file"},
    {4, "ORTM", "this is in ONNX Runtime's own .ort format; use the .onnx file that it came from"},
    {8, "{\"", "this is a safetensors file, which has weights but no graph, not an ONNX file"},
};

static bool holds_at(rn_mapping file, size_t offset, const char *signature)
{
    size_t length = strlen(signature);
    return offset + length <= file.size && memcmp(file.bytes + offset, signature, length) == 0;
}

bool rn_onnx_is_lfs_pointer(rn_mapping file)
{
    return holds_at(file, 0, lfs_signature);
}

static bool is_markup(rn_mapping file)
{
    static const char blanks_and_byte_order_mark[] = " \t\r\n\xef\xbb\xbf";

    size_t offset = 0;
    while (offset < file.size && file.bytes[offset] != '\0' &&
           strchr(blanks_and_byte_order_mark, file.bytes[offset]) != NULL) {
        offset++;
    }
    return holds_at(file, offset, "<");
}

const char *rn_onnx_explain_mistaken_file(rn_mapping file)
{
    if (file.size == 0) {
        return "the file is empty";
    }
    if (is_markup(file)) {
        return "this is an HTML page, not an ONNX file; download the raw file, not the page about "
               "it";
    }

    for (size_t i = 0; i < RN_COUNT_OF(formats); i++) {
        if (holds_at(file, formats[i].offset, formats[i].signature)) {
            return formats[i].explanation;
        }
    }
    return NULL;
}
