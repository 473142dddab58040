/* Sorting the keys of maps, which the engine keeps in the order that they were given. */
#include "bindings/onnxruntime/map.h"

#include <stdlib.h>
#include <string.h>

/* A key of a map, which is a number or a string, and where it stands there. */
typedef struct {
    int64_t number;
    rn_string string;
    size_t place;
} map_key;

static int compare_keys(const map_key *left, const map_key *right)
{
    if (left->number != right->number) {
        return left->number < right->number ? -1 : 1;
    }

    size_t left_length = left->string.length;
    size_t right_length = right->string.length;
    size_t shared = left_length < right_length ? left_length : right_length;
    int order = shared > 0 ? memcmp(left->string.bytes, right->string.bytes, shared) : 0;
    return order != 0 ? order : (left_length > right_length) - (left_length < right_length);
}

static int compare_keys_then_places(const void *one, const void *other)
{
    const map_key *left = one;
    const map_key *right = other;
    int order = compare_keys(left, right);
    return order != 0 ? order : (left->place > right->place) - (left->place < right->place);
}

/* Fills `sorted`, and returns how many keys are left once only the first of each is kept. */
static size_t sort_keys(const rn_tensor *keys, map_key *sorted)
{
    size_t count = rn_tensor_count(keys);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = (map_key){.place = i};
        if (rn_tensor_dtype(keys) == RN_STRING) {
            sorted[i].string = ((const rn_string *)rn_tensor_data(keys))[i];
        } else {
            sorted[i].number = ((const int64_t *)rn_tensor_data(keys))[i];
        }
    }
    qsort(sorted, count, sizeof *sorted, compare_keys_then_places);

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || compare_keys(&sorted[kept - 1], &sorted[i]) != 0) {
            sorted[kept++] = sorted[i];
        }
    }
    return kept;
}

static OrtStatus *gather(const rn_tensor *list, const map_key *keys, size_t count, OrtValue **value)
{
    rn_dtype dtype = rn_tensor_dtype(list);
    rn_tensor *gathered = NULL;
    ORT_TRY(ort_check(rn_tensor_create(dtype, &(int64_t){(int64_t)count}, 1, &gathered)));

    size_t size = rn_dtype_size(dtype);
    char *target = rn_tensor_mutable_data(gathered);
    const char *source = rn_tensor_data(list);
    for (size_t i = 0; i < count; i++) {
        memcpy(target + i * size, source + keys[i].place * size, size);
    }

    /* Strings still point into the map, so the value needs a copy. */
    OrtStatus *status = ort_value_copy(gathered, value);
    rn_tensor_free(gathered);
    return status;
}

OrtStatus *ort_map_read(const rn_tensor *map, size_t index, OrtValue **list)
{
    const rn_tensor *keys = rn_tensor_item(map, RN_MAP_KEYS);
    map_key *sorted = calloc(rn_tensor_count(keys) + 1, sizeof *sorted);
    ORT_TRY(ort_check_memory(sorted));

    OrtStatus *status = gather(rn_tensor_item(map, index), sorted, sort_keys(keys, sorted), list);
    free(sorted);
    return status;
}

static OrtStatus *join(const OrtValue *keys, const OrtValue *values, OrtValue **map)
{
    const rn_tensor *lists[] = {[RN_MAP_KEYS] = keys->tensor, [RN_MAP_VALUES] = values->tensor};
    rn_tensor *tensor = NULL;
    if (rn_tensor_create_container(RN_DTYPE_MAP, lists, 2, &tensor) != RN_OK) {
        return ort_fail(ORT_FAIL, "%s", rn_last_error());
    }
    return ort_value_create(tensor, map);
}

OrtStatus *ort_map_create(const OrtValue *const *lists, size_t count, OrtValue **map)
{
    if (count != 2 || ort_kind(ort_value_dtype(lists[RN_MAP_VALUES])) != ONNX_TYPE_TENSOR) {
        return ort_fail(ORT_FAIL, "a map is made of two tensors: its keys and its values");
    }

    OrtValue *given = NULL;
    OrtValue *keys = NULL;
    OrtValue *values = NULL;
    ORT_TRY(join(lists[RN_MAP_KEYS], lists[RN_MAP_VALUES], &given));

    OrtStatus *status = ort_map_read(given->tensor, RN_MAP_KEYS, &keys);
    status = status != NULL ? status : ort_map_read(given->tensor, RN_MAP_VALUES, &values);
    status = status != NULL ? status : join(keys, values, map);

    ReleaseValue(values);
    ReleaseValue(keys);
    ReleaseValue(given);
    return status;
}
