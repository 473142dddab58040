/* Element types and shapes, of tensors and of a model's ports. */
#include "bindings/onnxruntime/shape_info.h"

#include "bindings/onnxruntime/pairs.h"
#include "bindings/onnxruntime/value.h"

#include <stdlib.h>
#include <string.h>

void ort_shape_clear(OrtTensorTypeAndShapeInfo *info)
{
    for (size_t axis = 0; info->symbols != NULL && axis < info->rank; axis++) {
        free(info->symbols[axis]);
    }
    free(info->symbols);
    free(info->sizes);
    *info = (OrtTensorTypeAndShapeInfo){.type = info->type};
}

/* Gives it a new shape, of sizes that vary and have no names. */
static OrtStatus *reset_shape(OrtTensorTypeAndShapeInfo *info, size_t rank)
{
    int64_t *sizes = NULL;
    if (rank > 0 && (sizes = calloc(rank, sizeof *sizes)) == NULL) {
        return ort_fail_memory();
    }
    for (size_t axis = 0; axis < rank; axis++) {
        sizes[axis] = -1;
    }

    ort_shape_clear(info);
    *info = (OrtTensorTypeAndShapeInfo){info->type, true, rank, .sizes = sizes};
    return NULL;
}

static OrtStatus *name_axis(OrtTensorTypeAndShapeInfo *info, size_t axis, const char *symbol)
{
    if (info->symbols == NULL) {
        info->symbols = calloc(info->rank, sizeof *info->symbols);
        ORT_TRY(ort_check_memory(info->symbols));
    }
    return ort_replace_text(&info->symbols[axis], symbol);
}

OrtStatus *ort_shape_of_tensor(OrtTensorTypeAndShapeInfo *info, const rn_tensor *tensor)
{
    info->type = ort_element_type(rn_tensor_dtype(tensor));
    return SetDimensions(info, rn_tensor_shape(tensor), (size_t)rn_tensor_rank(tensor));
}

/* The file's declaration fills in what the engine could not infer, and names the axes. */
OrtStatus *ort_shape_of_port(OrtTensorTypeAndShapeInfo *info, const rn_port *port)
{
    const rn_declared_axis *declared = NULL;
    int declared_rank = rn_port_declared_shape(port, &declared);
    bool is_inferred = rn_port_rank(port) >= 0;
    int rank = is_inferred ? rn_port_rank(port) : declared_rank;

    info->type = ort_element_type(rn_port_dtype(port));
    ORT_TRY(rank >= 0 ? reset_shape(info, (size_t)rank) : NULL);

    for (int axis = 0; axis < rank; axis++) {
        info->sizes[axis] = is_inferred ? rn_port_size(port, axis) : -1;
        if (info->sizes[axis] >= 0 || declared_rank != rank) {
            continue;
        }

        if (declared[axis].size >= 0) {
            info->sizes[axis] = declared[axis].size;
        } else {
            ORT_TRY(name_axis(info, (size_t)axis, declared[axis].symbol));
        }
    }
    return NULL;
}

OrtStatus *ort_shape_copy(OrtTensorTypeAndShapeInfo *info, const OrtTensorTypeAndShapeInfo *source)
{
    info->type = source->type;
    ORT_TRY(source->has_shape ? SetDimensions(info, source->sizes, source->rank) : NULL);

    for (size_t axis = 0; source->symbols != NULL && axis < source->rank; axis++) {
        ORT_TRY(name_axis(info, axis, source->symbols[axis]));
    }
    return NULL;
}

OrtStatus *CreateTensorTypeAndShapeInfo(OrtTensorTypeAndShapeInfo **info)
{
    *info = calloc(1, sizeof **info);
    return ort_check_memory(*info);
}

void ReleaseTensorTypeAndShapeInfo(OrtTensorTypeAndShapeInfo *info)
{
    if (info != NULL) {
        ort_shape_clear(info);
        free(info);
    }
}

OrtStatus *GetTensorTypeAndShape(const OrtValue *value, OrtTensorTypeAndShapeInfo **info)
{
    ORT_TRY(ort_check_is_tensor(value));
    ORT_TRY(CreateTensorTypeAndShapeInfo(info));

    OrtStatus *status = ort_shape_of_tensor(*info, value->tensor);
    if (status != NULL) {
        ReleaseTensorTypeAndShapeInfo(*info);
        *info = NULL;
    }
    return status;
}

OrtStatus *SetTensorElementType(OrtTensorTypeAndShapeInfo *info, ONNXTensorElementDataType type)
{
    info->type = type;
    return NULL;
}

OrtStatus *SetDimensions(OrtTensorTypeAndShapeInfo *info, const int64_t *sizes, size_t rank)
{
    for (size_t axis = 0; axis < rank; axis++) {
        if (sizes[axis] < -1) {
            return ort_fail(ORT_INVALID_ARGUMENT, "axis %zu has a size below -1", axis);
        }
    }

    /* The axes keep their names if the rank stays. */
    ORT_TRY(info->has_shape && rank == info->rank ? NULL : reset_shape(info, rank));
    for (size_t axis = 0; axis < rank; axis++) {
        info->sizes[axis] = sizes[axis];
    }
    return NULL;
}

OrtStatus *SetSymbolicDimensions(OrtTensorTypeAndShapeInfo *info, const char **symbols,
                                 size_t count)
{
    ORT_TRY(info->rank == 0 ? reset_shape(info, count) : NULL);
    if (count > info->rank) {
        return ort_fail(ORT_INVALID_ARGUMENT, "%zu names were given for %zu axes", count,
                        info->rank);
    }

    for (size_t axis = 0; axis < info->rank; axis++) {
        ORT_TRY(name_axis(info, axis, axis < count ? symbols[axis] : NULL));
    }
    return NULL;
}

OrtStatus *GetTensorElementType(const OrtTensorTypeAndShapeInfo *info,
                                ONNXTensorElementDataType *type)
{
    *type = info->type;
    return NULL;
}

bool TensorTypeAndShape_HasShape(const OrtTensorTypeAndShapeInfo *info)
{
    return info->has_shape;
}

OrtStatus *GetDimensionsCount(const OrtTensorTypeAndShapeInfo *info, size_t *rank)
{
    *rank = info->rank;
    return NULL;
}

OrtStatus *GetDimensions(const OrtTensorTypeAndShapeInfo *info, int64_t *sizes, size_t capacity)
{
    for (size_t axis = 0; axis < info->rank && axis < capacity; axis++) {
        sizes[axis] = info->sizes[axis];
    }
    return NULL;
}

OrtStatus *GetSymbolicDimensions(const OrtTensorTypeAndShapeInfo *info, const char **symbols,
                                 size_t capacity)
{
    for (size_t axis = 0; axis < info->rank && axis < capacity; axis++) {
        bool is_named = info->symbols != NULL && info->symbols[axis] != NULL;
        symbols[axis] = is_named ? info->symbols[axis] : "";
    }
    return NULL;
}

OrtStatus *GetTensorShapeElementCount(const OrtTensorTypeAndShapeInfo *info, size_t *count)
{
    *count = 1;
    for (size_t axis = 0; axis < info->rank; axis++) {
        if (info->sizes[axis] < 0) {
            *count = (size_t)-1;
            break;
        }
        if (__builtin_mul_overflow(*count, info->sizes[axis], count)) {
            return ort_fail(ORT_FAIL, "the shape has too many elements to count");
        }
    }
    return NULL;
}
