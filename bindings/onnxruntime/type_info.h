/* The whole type of a value, as programs read it. */
#ifndef ORT_TYPE_INFO_H
#define ORT_TYPE_INFO_H

#include "bindings/onnxruntime/status.h"
#include "runnel/model.h"

/* The result does not depend on the model, and goes to ReleaseTypeInfo. */
OrtStatus *ort_type_of_port(const rn_port *port, OrtTypeInfo **type);

#endif
