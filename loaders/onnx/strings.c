/* Copies strings out of the messages, which do not outlast the load. */
#include "loaders/onnx/reader.h"
#include "ops/registry.h"

#include <string.h>

const char *rn_onnx_keep_bytes(rn_onnx_reader *reader, ProtobufCBinaryData bytes)
{
    if (bytes.len == 0) {
        return "";
    }

    char *copy = RN_ARENA_NEW(&reader->source->arena, char, bytes.len + 1);
    if (copy == NULL) {
        reader->has_lost_a_string = true;
        return "";
    }
    return memcpy(copy, bytes.data, bytes.len);
}

const char *rn_onnx_keep_string(rn_onnx_reader *reader, const char *string)
{
    ProtobufCBinaryData bytes = {string != NULL ? strlen(string) : 0, (uint8_t *)string};
    return rn_onnx_keep_bytes(reader, bytes);
}

const char *rn_onnx_keep_domain(rn_onnx_reader *reader, const char *domain)
{
    domain = rn_domain_name(domain);
    return domain[0] == '\0' ? "" : rn_onnx_keep_string(reader, domain);
}

rn_string *rn_onnx_keep_strings(rn_onnx_reader *reader, const ProtobufCBinaryData *list,
                                size_t count)
{
    rn_string *strings = RN_ARENA_NEW(&reader->source->arena, rn_string, count);
    for (size_t i = 0; strings != NULL && i < count; i++) {
        strings[i] = (rn_string){rn_onnx_keep_bytes(reader, list[i]), list[i].len};
    }
    return reader->has_lost_a_string ? NULL : strings;
}
