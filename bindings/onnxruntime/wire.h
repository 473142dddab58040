/* Telling a damaged file from an invalid graph, for which programs get different codes. */
#ifndef ORT_WIRE_H
#define ORT_WIRE_H

#include "bindings/onnxruntime/files.h"

/* Whether the bytes are a run of whole fields in protobuf's wire format. It looks inside none. */
bool ort_is_protobuf(ort_bytes bytes);

#endif
