/* LoRA adapters: tensors that a run feeds to inputs that have a default. */
#ifndef ORT_ADAPTER_H
#define ORT_ADAPTER_H

#include "bindings/onnxruntime/named_values.h"

struct OrtLoraAdapter {
    ort_named_values parameters;
};

#endif
