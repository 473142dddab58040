/* Element types, and packing the narrow ones. */
#include "bindings/onnxruntime/elements.h"

#include <limits.h>
#include <string.h>

static const struct {
    ONNXTensorElementDataType type;
    rn_dtype dtype;
} renumbered[] = {
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2, RN_U2},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT2, RN_I2},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E8M0, RN_F8E8M0},
};

enum {
    RENUMBERED_COUNT = sizeof renumbered / sizeof renumbered[0]
};

OrtStatus *ort_find_dtype(ONNXTensorElementDataType type, rn_dtype *dtype)
{
    *dtype = type <= ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT4E2M1 ? (rn_dtype)type : RN_DTYPE_UNKNOWN;
    for (size_t i = 0; i < RENUMBERED_COUNT; i++) {
        *dtype = renumbered[i].type == type ? renumbered[i].dtype : *dtype;
    }

    if (rn_dtype_size(*dtype) == 0) {
        return ort_fail(ORT_NOT_IMPLEMENTED, "element type %d is not supported", (int)type);
    }
    return NULL;
}

ONNXTensorElementDataType ort_element_type(rn_dtype dtype)
{
    for (size_t i = 0; i < RENUMBERED_COUNT; i++) {
        if (renumbered[i].dtype == dtype) {
            return renumbered[i].type;
        }
    }
    return dtype <= RN_F4E2M1 ? (ONNXTensorElementDataType)dtype
                              : ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
}

ONNXType ort_kind(rn_dtype dtype)
{
    switch (dtype) {
    case RN_DTYPE_SEQUENCE:
        return ONNX_TYPE_SEQUENCE;
    case RN_DTYPE_MAP:
        return ONNX_TYPE_MAP;
    case RN_DTYPE_OPTIONAL:
        return ONNX_TYPE_OPTIONAL;
    default:
        return ONNX_TYPE_TENSOR;
    }
}

static size_t bits_of(rn_dtype dtype)
{
    switch (dtype) {
    case RN_U4:
    case RN_I4:
    case RN_F4E2M1:
        return 4;
    case RN_U2:
    case RN_I2:
        return 2;
    default:
        return rn_dtype_size(dtype) * CHAR_BIT;
    }
}

bool ort_is_packed(rn_dtype dtype)
{
    return bits_of(dtype) < CHAR_BIT;
}

size_t ort_packed_size(rn_dtype dtype, size_t count)
{
    return ort_is_packed(dtype) ? (count * bits_of(dtype) + CHAR_BIT - 1) / CHAR_BIT
                                : count * rn_dtype_size(dtype);
}

/* The first element of a byte has its lowest bits. */
void ort_pack(void *packed, const void *elements, rn_dtype dtype, size_t count)
{
    if (!ort_is_packed(dtype)) {
        memmove(packed, elements, ort_packed_size(dtype, count));
        return;
    }

    size_t bits = bits_of(dtype);
    uint8_t *bytes = memset(packed, 0, ort_packed_size(dtype, count));
    for (size_t i = 0; i < count; i++) {
        unsigned element = ((const uint8_t *)elements)[i] & ((1U << bits) - 1);
        bytes[i * bits / CHAR_BIT] |= (uint8_t)(element << (i * bits % CHAR_BIT));
    }
}

void ort_unpack(void *elements, const void *packed, rn_dtype dtype, size_t count)
{
    if (!ort_is_packed(dtype)) {
        memcpy(elements, packed, ort_packed_size(dtype, count));
        return;
    }

    size_t bits = bits_of(dtype);
    unsigned sign = dtype == RN_I4 || dtype == RN_I2 ? 1U << (bits - 1) : 0;
    for (size_t i = 0; i < count; i++) {
        unsigned byte = ((const uint8_t *)packed)[i * bits / CHAR_BIT];
        unsigned element = (byte >> (i * bits % CHAR_BIT)) & ((1U << bits) - 1);
        ((uint8_t *)elements)[i] = (uint8_t)((element ^ sign) - sign);
    }
}
