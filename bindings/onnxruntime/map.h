/* Maps as programs expect them: in the order of their keys, with only the first of each key. */
#ifndef ORT_MAP_H
#define ORT_MAP_H

#include "bindings/onnxruntime/value.h"

/* Makes a map of a copy of two tensors. */
OrtStatus *ort_map_create(const OrtValue *const *lists, size_t count, OrtValue **map);

/* Makes a tensor of a map's RN_MAP_KEYS or its RN_MAP_VALUES. */
OrtStatus *ort_map_read(const rn_tensor *map, size_t index, OrtValue **list);

#endif
