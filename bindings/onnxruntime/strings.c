/* Filling and reading tensors of strings. */
#include "bindings/onnxruntime/value.h"

#include <string.h>

typedef struct {
    const rn_string *at;
    size_t count;
} string_list;

static OrtStatus *list_strings(const OrtValue *value, string_list *strings)
{
    ORT_TRY(ort_check_is_tensor(value));
    if (ort_value_dtype(value) != RN_STRING) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the tensor holds %s, not strings",
                        rn_dtype_name(ort_value_dtype(value)));
    }

    *strings = (string_list){rn_tensor_data(value->tensor), rn_tensor_count(value->tensor)};
    return NULL;
}

static OrtStatus *find_string(const OrtValue *value, size_t index, rn_string *string)
{
    string_list strings = {0};
    ORT_TRY(list_strings(value, &strings));
    if (index >= strings.count) {
        return ort_fail(ORT_INVALID_ARGUMENT, "there is no string %zu: the tensor has %zu", index,
                        strings.count);
    }

    *string = strings.at[index];
    return NULL;
}

static OrtStatus *check_room(size_t capacity, size_t needed)
{
    if (capacity < needed) {
        return ort_fail(ORT_FAIL, "the buffer has %zu bytes, but %zu are needed", capacity, needed);
    }
    return NULL;
}

static void copy_bytes(void *buffer, size_t offset, rn_string string)
{
    if (string.length > 0) {
        memcpy((char *)buffer + offset, string.bytes, string.length);
    }
}

OrtStatus *FillStringTensorElement(OrtValue *value, const char *text, size_t index)
{
    ORT_TRY(find_string(value, index, &(rn_string){0}));
    if (text == NULL) {
        return ort_fail(ORT_INVALID_ARGUMENT, "string %zu is NULL", index);
    }
    return ort_value_set_string(value, index, (rn_string){text, strlen(text)});
}

OrtStatus *FillStringTensor(OrtValue *value, const char *const *texts, size_t count)
{
    string_list strings = {0};
    ORT_TRY(list_strings(value, &strings));
    if (count != strings.count) {
        return ort_fail(ORT_INVALID_ARGUMENT, "%zu strings were given, but the tensor has %zu",
                        count, strings.count);
    }

    for (size_t i = 0; i < count; i++) {
        ORT_TRY(FillStringTensorElement(value, texts[i], i));
    }
    return NULL;
}

OrtStatus *GetResizedStringTensorElementBuffer(OrtValue *value, size_t index, size_t length,
                                               char **buffer)
{
    ORT_TRY(find_string(value, index, &(rn_string){0}));
    return ort_value_resize_string(value, index, length, buffer);
}

OrtStatus *GetStringTensorDataLength(const OrtValue *value, size_t *length)
{
    string_list strings = {0};
    ORT_TRY(list_strings(value, &strings));

    *length = 0;
    for (size_t i = 0; i < strings.count; i++) {
        *length += strings.at[i].length;
    }
    return NULL;
}

OrtStatus *GetStringTensorContent(const OrtValue *value, void *buffer, size_t capacity,
                                  size_t *offsets, size_t offset_count)
{
    string_list strings = {0};
    size_t length = 0;
    ORT_TRY(list_strings(value, &strings));
    ORT_TRY(GetStringTensorDataLength(value, &length));
    ORT_TRY(check_room(capacity, length));
    if (offset_count != strings.count) {
        return ort_fail(ORT_FAIL, "there are %zu offsets, but the tensor has %zu strings",
                        offset_count, strings.count);
    }

    for (size_t i = 0, offset = 0; i < strings.count; offset += strings.at[i++].length) {
        offsets[i] = offset;
        copy_bytes(buffer, offset, strings.at[i]);
    }
    return NULL;
}

OrtStatus *GetStringTensorElementLength(const OrtValue *value, size_t index, size_t *length)
{
    rn_string string = {0};
    ORT_TRY(find_string(value, index, &string));
    *length = string.length;
    return NULL;
}

OrtStatus *GetStringTensorElement(const OrtValue *value, size_t capacity, size_t index,
                                  void *buffer)
{
    rn_string string = {0};
    ORT_TRY(find_string(value, index, &string));
    ORT_TRY(check_room(capacity, string.length));
    copy_bytes(buffer, 0, string);
    return NULL;
}
