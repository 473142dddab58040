/* A tensor's element type and shape, as programs read them. */
#ifndef ORT_SHAPE_INFO_H
#define ORT_SHAPE_INFO_H

#include "bindings/onnxruntime/status.h"
#include "runnel/model.h"

/* All zeros has no type and no shape. */
struct OrtTensorTypeAndShapeInfo {
    ONNXTensorElementDataType type;
    bool has_shape;
    size_t rank;
    int64_t *sizes; /* -1 for one that varies */
    char **symbols; /* NULL until an axis has one, and then for those that have none */
};

/* These fill an info that is all zeros. It is to be cleared even if they fail. */
OrtStatus *ort_shape_of_tensor(OrtTensorTypeAndShapeInfo *info, const rn_tensor *tensor);
OrtStatus *ort_shape_of_port(OrtTensorTypeAndShapeInfo *info, const rn_port *port);
OrtStatus *ort_shape_copy(OrtTensorTypeAndShapeInfo *info, const OrtTensorTypeAndShapeInfo *source);

void ort_shape_clear(OrtTensorTypeAndShapeInfo *info);

#endif
