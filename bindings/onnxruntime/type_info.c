/* The types of values and of ports. Those of containers are views of the same struct. */
#include "bindings/onnxruntime/type_info.h"

#include "bindings/onnxruntime/shape_info.h"
#include "bindings/onnxruntime/value.h"

#include <stdlib.h>

struct OrtTypeInfo {
    ONNXType kind;
    OrtTensorTypeAndShapeInfo tensor;
    ONNXTensorElementDataType key_type; /* a map's */
    OrtTypeInfo *item;                  /* what a container holds: for a map, its values */
};

void ReleaseTypeInfo(OrtTypeInfo *type)
{
    if (type != NULL) {
        ReleaseTypeInfo(type->item);
        ort_shape_clear(&type->tensor);
        free(type);
    }
}

/* Fills a type that is all zeros, from a source that may be NULL where nothing is known. */
typedef OrtStatus *type_filler(OrtTypeInfo *type, const void *source);

static OrtStatus *create_type(type_filler *fill, const void *source, OrtTypeInfo **type)
{
    *type = calloc(1, sizeof **type);
    ORT_TRY(ort_check_memory(*type));

    OrtStatus *status = source != NULL ? fill(*type, source) : NULL;
    if (status != NULL) {
        ReleaseTypeInfo(*type);
        *type = NULL;
    }
    return status;
}

static OrtStatus *fill_from_port(OrtTypeInfo *type, const void *source)
{
    const rn_port *port = source;
    type->kind = ort_kind(rn_port_dtype(port));
    if (type->kind == ONNX_TYPE_TENSOR) {
        return ort_shape_of_port(&type->tensor, port);
    }

    const rn_port *item = rn_port_item(port, 0);
    if (type->kind != ONNX_TYPE_MAP || item == NULL) {
        return create_type(fill_from_port, item, &type->item);
    }

    /* The engine's shape is that of the list of all values, and not that of one. */
    type->key_type = ort_element_type(rn_port_dtype(item));
    ORT_TRY(create_type(fill_from_port, rn_port_item(port, RN_MAP_VALUES), &type->item));
    ort_shape_clear(&type->item->tensor);
    return NULL;
}

/* The items of a container differ in shape, so they have none here. */
static OrtStatus *fill_from_item(OrtTypeInfo *type, const void *source)
{
    const rn_tensor *tensor = source;
    type->kind = ort_kind(rn_tensor_dtype(tensor));
    if (type->kind == ONNX_TYPE_TENSOR) {
        type->tensor.type = ort_element_type(rn_tensor_dtype(tensor));
        return NULL;
    }

    const rn_tensor *item = rn_tensor_item(tensor, 0);
    if (type->kind == ONNX_TYPE_MAP) {
        type->key_type = ort_element_type(rn_tensor_dtype(item));
        item = rn_tensor_item(tensor, RN_MAP_VALUES);
    }
    return create_type(fill_from_item, item, &type->item);
}

static OrtStatus *fill_from_tensor(OrtTypeInfo *type, const void *source)
{
    ORT_TRY(fill_from_item(type, source));
    return type->kind == ONNX_TYPE_TENSOR ? ort_shape_of_tensor(&type->tensor, source) : NULL;
}

static OrtStatus *fill_from_type(OrtTypeInfo *type, const void *source)
{
    const OrtTypeInfo *original = source;
    type->kind = original->kind;
    type->key_type = original->key_type;
    ORT_TRY(ort_shape_copy(&type->tensor, &original->tensor));
    return original->item != NULL ? create_type(fill_from_type, original->item, &type->item) : NULL;
}

OrtStatus *ort_type_of_port(const rn_port *port, OrtTypeInfo **type)
{
    return create_type(fill_from_port, port, type);
}

OrtStatus *GetTypeInfo(const OrtValue *value, OrtTypeInfo **type)
{
    if (ort_value_dtype(value) == RN_DTYPE_OPTIONAL) {
        *type = NULL;
        return NULL;
    }
    return create_type(fill_from_tensor, value->tensor, type);
}

OrtStatus *GetOnnxTypeFromTypeInfo(const OrtTypeInfo *type, ONNXType *kind)
{
    *kind = type->kind;
    return NULL;
}

/* The engine does not read denotations. */
OrtStatus *GetDenotationFromTypeInfo(const OrtTypeInfo *type, const char **denotation,
                                     size_t *length)
{
    (void)type;
    *denotation = "";
    *length = 0;
    return NULL;
}

OrtStatus *CastTypeInfoToTensorInfo(const OrtTypeInfo *type, const OrtTensorTypeAndShapeInfo **view)
{
    *view = type->kind == ONNX_TYPE_TENSOR ? &type->tensor : NULL;
    return NULL;
}

OrtStatus *CastTypeInfoToSequenceTypeInfo(const OrtTypeInfo *type, const OrtSequenceTypeInfo **view)
{
    *view = type->kind == ONNX_TYPE_SEQUENCE ? (const OrtSequenceTypeInfo *)type : NULL;
    return NULL;
}

OrtStatus *CastTypeInfoToMapTypeInfo(const OrtTypeInfo *type, const OrtMapTypeInfo **view)
{
    *view = type->kind == ONNX_TYPE_MAP ? (const OrtMapTypeInfo *)type : NULL;
    return NULL;
}

OrtStatus *CastTypeInfoToOptionalTypeInfo(const OrtTypeInfo *type, const OrtOptionalTypeInfo **view)
{
    *view = type->kind == ONNX_TYPE_OPTIONAL ? (const OrtOptionalTypeInfo *)type : NULL;
    return NULL;
}

static OrtStatus *copy_item_type(const void *view, OrtTypeInfo **item)
{
    return create_type(fill_from_type, ((const OrtTypeInfo *)view)->item, item);
}

OrtStatus *GetSequenceElementType(const OrtSequenceTypeInfo *view, OrtTypeInfo **item)
{
    return copy_item_type(view, item);
}

OrtStatus *GetOptionalContainedTypeInfo(const OrtOptionalTypeInfo *view, OrtTypeInfo **item)
{
    return copy_item_type(view, item);
}

OrtStatus *GetMapValueType(const OrtMapTypeInfo *view, OrtTypeInfo **item)
{
    return copy_item_type(view, item);
}

OrtStatus *GetMapKeyType(const OrtMapTypeInfo *view, ONNXTensorElementDataType *key_type)
{
    *key_type = ((const OrtTypeInfo *)view)->key_type;
    return NULL;
}
