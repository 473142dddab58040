/* Element types in ONNX Runtime's numbering, and its layout, which packs those under a byte. */
#ifndef ORT_ELEMENTS_H
#define ORT_ELEMENTS_H

#include "bindings/onnxruntime/status.h"
#include "runnel/tensor.h"

/* Fails for a type that the engine lacks. */
OrtStatus *ort_find_dtype(ONNXTensorElementDataType type, rn_dtype *dtype);

/* UNDEFINED for a container, and for a dtype that ONNX Runtime lacks. */
ONNXTensorElementDataType ort_element_type(rn_dtype dtype);

/* Whether it is a sequence, a map, an optional, or else a tensor. */
ONNXType ort_kind(rn_dtype dtype);

bool ort_is_packed(rn_dtype dtype);

/* The bytes that `count` elements take in a program's memory. */
size_t ort_packed_size(rn_dtype dtype, size_t count);

/* These copy numbers between a program's memory, which need not be aligned, and the engine's. */
void ort_pack(void *packed, const void *elements, rn_dtype dtype, size_t count);
void ort_unpack(void *elements, const void *packed, rn_dtype dtype, size_t count);

#endif
