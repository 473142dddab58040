/* Reading and changing tensors. */
#include "runnel/look.h"

#include "eager/operands.h"
#include "eager/weak.h"
#include "runnel/make.h"
#include "runtime/os/float_mode.h"
#include "runtime/tensor/indirect.h"

#include <float.h>

rn_dtype rn_dtype_of(rn_scope *scope, const rn_tensor *tensor)
{
    return rn_scope_takes(scope, tensor) ? rn_lone_dtype(tensor) : RN_DTYPE_UNKNOWN;
}

rn_ints rn_shape(rn_scope *scope, const rn_tensor *tensor)
{
    const rn_tensor *shape = rn_shape_tensor(scope, tensor);
    return shape != NULL ? (rn_ints){shape->data, (size_t)tensor->rank} : RN_NO_INTS;
}

rn_tensor *rn_shape_tensor(rn_scope *scope, const rn_tensor *tensor)
{
    bool ok = rn_scope_takes(scope, tensor);
    return ok ? rn_from_data(scope, RN_I64, RN_INTS(tensor->rank), tensor->shape) : NULL;
}

int64_t rn_size(rn_scope *scope, const rn_tensor *tensor, int axis)
{
    return rn_resolve_axis(scope, tensor, &axis) ? tensor->shape[axis] : 0;
}

rn_ints rn_strides(rn_scope *scope, const rn_tensor *tensor)
{
    size_t rank = rn_scope_takes(scope, tensor) ? (size_t)tensor->rank : 0;
    int64_t *strides = rn_scope_allocate(scope, rank, sizeof *strides);
    if (strides == NULL) {
        return RN_NO_INTS;
    }

    int64_t stride = 1;
    for (size_t axis = rank; axis-- > 0;) {
        strides[axis] = stride;
        stride *= RN_MAX(tensor->shape[axis], 1);
    }
    return (rn_ints){strides, rank};
}

static rn_status find_offset(const rn_tensor *tensor, rn_ints index, size_t *offset)
{
    RN_TRY(rn_check_list(index.at, index.count, "the index"));
    if (index.count != (size_t)tensor->rank) {
        return RN_FAIL(RN_BAD_INPUT, "the index has %zu numbers, but the tensor has rank %d",
                       index.count, tensor->rank);
    }

    *offset = 0;
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t size = tensor->shape[axis];
        int64_t place = index.at[axis];
        if (place < -size || place >= size) {
            return RN_FAIL(RN_BAD_INPUT,
                           "index %" PRId64 " is outside axis %d, which has %" PRId64 " elements",
                           place, axis, size);
        }
        *offset = *offset * (size_t)size + (size_t)(place < 0 ? place + size : place);
    }
    return RN_OK;
}

/* Where an element lies, on the CPU or on a device. */
static bool locate(rn_scope *scope, const rn_tensor *tensor, rn_ints index, rn_copy_end *element)
{
    size_t offset = 0;
    if (!rn_scope_takes(scope, tensor) ||
        !RN_SCOPE_TRY(scope, find_offset(tensor, index, &offset))) {
        return false;
    }

    *element =
        (rn_copy_end){rn_tensor_memory(tensor), .offset = offset * rn_dtype_size(tensor->dtype)};
    element->host = element->memory == NULL ? (char *)tensor->data + element->offset : NULL;
    return true;
}

static void get(rn_scope *scope, const rn_tensor *tensor, rn_ints index, void *value,
                rn_dtype dtype)
{
    rn_copy_end element;
    if (!locate(scope, tensor, index, &element)) {
        return;
    }

    uint64_t fetched = 0;
    if (element.memory != NULL) {
        element.host = &fetched;
        rn_scope_check(scope, rn_device_copy((rn_copy_end){.host = &fetched}, element,
                                             rn_dtype_size(tensor->dtype)));
    }
    (void)RN_SCOPE_TRY(scope, rn_number_store(value, dtype, element.host, tensor->dtype));
}

double rn_get(rn_scope *scope, const rn_tensor *tensor, rn_ints index)
{
    double value = 0;
    get(scope, tensor, index, &value, RN_F64);
    return value;
}

int64_t rn_get_integer(rn_scope *scope, const rn_tensor *tensor, rn_ints index)
{
    int64_t value = 0;
    get(scope, tensor, index, &value, RN_I64);
    return value;
}

static void set(rn_scope *scope, rn_tensor *tensor, rn_ints index, const void *value,
                rn_dtype dtype)
{
    rn_copy_end element;
    if (!locate(scope, tensor, index, &element)) {
        return;
    }

    uint64_t staged = 0;
    void *target = element.memory != NULL ? &staged : element.host;
    if (rn_scope_check(scope, rn_literal_store(target, tensor->dtype, value, dtype)) &&
        element.memory != NULL) {
        rn_scope_check(scope, rn_device_copy(element, (rn_copy_end){.host = &staged},
                                             rn_dtype_size(tensor->dtype)));
    }
}

void rn_set(rn_scope *scope, rn_tensor *tensor, rn_ints index, double value)
{
    set(scope, tensor, index, &value, RN_F64);
}

void rn_set_integer(rn_scope *scope, rn_tensor *tensor, rn_ints index, int64_t value)
{
    set(scope, tensor, index, &value, RN_I64);
}

size_t rn_copy_out(rn_scope *scope, const rn_tensor *tensor, rn_dtype dtype, void *buffer,
                   size_t capacity)
{
    if (rn_scope_takes(scope, tensor) &&
        (tensor->dtype != dtype || rn_tensor_device(tensor) != NULL)) {
        tensor = rn_to(scope, tensor, NULL, dtype);
    }

    size_t count = rn_scope_takes(scope, tensor) ? rn_tensor_count(tensor) : 0;
    size_t room = buffer != NULL ? capacity : 0;
    if (count > room) {
        (void)RN_SCOPE_REFUSE(scope, "the tensor has %zu elements, but the buffer has room for %zu",
                              count, room);
        return 0;
    }
    if (count == 0) {
        return 0;
    }

    memmove(buffer, tensor->data, rn_tensor_bytes(tensor));
    return count;
}

static bool has_items(rn_scope *scope, const rn_tensor *tensor)
{
    return rn_scope_takes(scope, tensor) &&
           RN_SCOPE_REQUIRE(scope, rn_dtype_is_container(tensor->dtype),
                            "a tensor of %s has no items", rn_dtype_name(tensor->dtype));
}

rn_tensors rn_items(rn_scope *scope, const rn_tensor *sequence)
{
    bool ok = has_items(scope, sequence);
    return ok ? (rn_tensors){sequence->data, rn_tensor_count(sequence)} : RN_NO_TENSORS;
}

const rn_tensor *rn_item(rn_scope *scope, const rn_tensor *sequence, int64_t index)
{
    size_t offset = 0;
    bool ok = has_items(scope, sequence) &&
              RN_SCOPE_TRY(scope, find_offset(sequence, RN_INTS(index), &offset));
    return ok ? ((const rn_tensor *const *)sequence->data)[offset] : NULL;
}

static rn_tensor *extreme_value(rn_scope *scope, rn_dtype dtype, bool is_highest)
{
    const rn_dtype_traits *traits = rn_dtype_traits_of(dtype);
    if (!RN_SCOPE_REQUIRE(scope, traits->number_class != RN_CLASS_NONE, "%s has no range",
                          rn_dtype_name(dtype))) {
        return NULL;
    }

    uint64_t element = 0;
    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    if (traits->format != NULL) {
        /* The one format without a sign has its least value where others have zero. */
        double far = traits->format->kind == RN_MINIFLOAT_POWER && !is_highest ? 0 : DBL_MAX;
        uint32_t bits = rn_minifloat_encode(*traits->format, is_highest ? far : -far,
                                            (rn_rounding){.saturate = true});
        double value = rn_minifloat_decode(*traits->format, bits);
        rn_convert(&element, dtype, &value, RN_F64, 1);
    } else if (traits->number_class == RN_CLASS_FLOAT) {
        double value = (dtype == RN_F32 ? FLT_MAX : DBL_MAX) * (is_highest ? 1 : -1);
        rn_convert(&element, dtype, &value, RN_F64, 1);
    } else {
        bool is_signed = traits->number_class == RN_CLASS_SIGNED;
        uint64_t highest = UINT64_MAX >> (rn_dtype_bits(RN_U64) - rn_dtype_bits(dtype) + is_signed);
        uint64_t lowest = is_signed ? ~highest : 0;
        rn_convert(&element, dtype, is_highest ? &highest : &lowest, is_signed ? RN_I64 : RN_U64,
                   1);
    }
    rn_float_mode_leave(hosts_mode);
    return rn_from_data(scope, dtype, RN_NO_INTS, &element);
}

rn_tensor *rn_lowest(rn_scope *scope, rn_dtype dtype)
{
    return extreme_value(scope, dtype, false);
}

rn_tensor *rn_highest(rn_scope *scope, rn_dtype dtype)
{
    return extreme_value(scope, dtype, true);
}
