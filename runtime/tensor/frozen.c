/* The members of a tensor. */
#include "runtime/tensor/frozen.h"

#include "runtime/tensor/indirect.h"

/* The bytes of a string need not end in a NUL, so a frozen one keeps none. */
static void list_string(rn_members *members, const void *object)
{
    const rn_string *string = object;
    RN_LIST_PLAIN(members, string, bytes, string->length);
    RN_LIST_NUMBER(members, string, length);
}

const rn_type rn_string_type = RN_STRUCT_TYPE(rn_string, list_string);

static const rn_type item_type = RN_POINTER_TYPE(const rn_tensor *, &rn_tensor_type);

void rn_list_data(rn_members *members, const void *address, rn_dtype dtype, size_t count)
{
    if (!rn_dtype_is_indirect(dtype)) {
        rn_list_pointer(members, "data", address, &rn_bytes_type, count * rn_dtype_size(dtype));
    } else if (dtype == RN_STRING) {
        rn_list_pointer(members, "data", address, &rn_string_type, count);
    } else if (!members->is_only_run) {
        rn_list_pointer(members, "data", address, &item_type, count);
    } else if (*(const void *const *)address != NULL) {
        members->refusal = "a constant is a sequence, a map or an optional";
    }
}

static void list_description(rn_members *members, const rn_tensor *tensor, size_t count)
{
    RN_LIST_NUMBER(members, tensor, dtype);
    RN_LIST_NUMBER(members, tensor, rank);
    rn_list_data(members, (const void *)&tensor->data, tensor->dtype, count);
    RN_LIST_NUMBERS(members, tensor, shape, tensor->rank);
}

static void list_tensor(rn_members *members, const void *object)
{
    const rn_tensor *tensor = object;
    list_description(members, tensor, tensor->data != NULL ? rn_tensor_count(tensor) : 0);
}

static void list_unread_tensor(rn_members *members, const void *object)
{
    list_description(members, object, 0);
}

const rn_type rn_tensor_type = RN_STRUCT_TYPE(rn_tensor, list_tensor);
const rn_type rn_unread_tensor_type = RN_STRUCT_TYPE(rn_tensor, list_unread_tensor);
