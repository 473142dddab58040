/* Reads tensors, from whichever field holds their elements, and makes sparse ones dense. */
#include "loaders/onnx/reader.h"

#include "runtime/base/integer.h"

#include <string.h>

/* A few bytes can describe a sparse tensor of any size. */
enum {
    MAX_DENSIFIED_GIB = 2,
    GIB_BITS = 30,
};

/* ONNX's element types that rn_dtype has no name for. */
static const char *const foreign_dtype_names[RN_DTYPE_LIMIT] = {
    [14] = "complex64",
    [15] = "complex128",
};

rn_status rn_onnx_read_dtype(int32_t number, rn_dtype *dtype)
{
    if (number == RN_DTYPE_UNKNOWN) {
        return RN_FAIL(RN_INVALID_MODEL, "it has no element type");
    }
    if (number < 0 || number >= RN_DTYPE_LIMIT) {
        return RN_FAIL(RN_UNSUPPORTED, "the element type numbered %" PRId32 " is unknown", number);
    }
    if (rn_dtype_size((rn_dtype)number) == 0) {
        return RN_FAIL(RN_UNSUPPORTED, "the element type %s is not supported",
                       foreign_dtype_names[number]);
    }

    *dtype = (rn_dtype)number;
    return RN_OK;
}

static rn_status describe(rn_tensor *tensor, rn_dtype dtype, const int64_t *shape, size_t rank)
{
    rn_status status = rn_tensor_describe(tensor, dtype, shape, (int)rank);
    return status == RN_BAD_INPUT ? RN_INVALID_MODEL : status;
}

static rn_status check_amount(const rn_tensor *tensor, size_t given, size_t needed,
                              const char *unit)
{
    if (given == needed) {
        return RN_OK;
    }

    char shape[256];
    rn_text text = rn_text_over(shape, sizeof shape);
    rn_text_append_sizes(&text, tensor->shape, tensor->rank);
    return RN_FAIL(RN_INVALID_MODEL, "it has %zu %s, but %s %s needs %zu", given, unit,
                   rn_dtype_name(tensor->dtype), shape, needed);
}

static rn_status allocate_data(rn_onnx_reader *reader, rn_tensor *tensor)
{
    tensor->data = rn_arena_allocate_bulk(&reader->source->arena, rn_tensor_bytes(tensor));
    return tensor->data != NULL ? RN_OK : RN_FAIL_MEMORY();
}

/* A writer may cut a list into pieces, down to one for each element. */
static rn_status read_extents(rn_onnx_reader *reader, RnOnnx__Extent *const *extents, size_t count,
                              rn_tensor *tensor)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += extents[i]->length;
    }
    RN_TRY(check_amount(tensor, size, rn_tensor_bytes(tensor), "bytes of data"));

    if (count == 1) {
        tensor->data = (void *)(reader->file.bytes + extents[0]->offset);
        return RN_OK;
    }

    RN_TRY(allocate_data(reader, tensor));
    unsigned char *target = tensor->data;
    for (size_t i = 0; i < count; i++) {
        memcpy(target, reader->file.bytes + extents[i]->offset, extents[i]->length);
        target += extents[i]->length;
    }
    return RN_OK;
}

static rn_status read_integers(rn_onnx_reader *reader, const void *values, rn_dtype dtype,
                               size_t count, rn_tensor *tensor)
{
    RN_TRY(check_amount(tensor, count, rn_tensor_count(tensor), "elements"));
    RN_TRY(allocate_data(reader, tensor));

    /* A narrow float is listed by its bits. */
    rn_dtype stored = tensor->dtype;
    if (rn_dtype_is_float(stored)) {
        stored = rn_dtype_size(stored) == 1 ? RN_U8 : RN_U16;
    }
    if (count > 0) {
        rn_convert(tensor->data, stored, values, dtype, count);
    }
    return RN_OK;
}

static rn_status read_strings(rn_onnx_reader *reader, const RnOnnx__Tensor *message,
                              rn_tensor *tensor)
{
    RN_TRY(check_amount(tensor, message->n_string_data, rn_tensor_count(tensor), "strings"));
    tensor->data = rn_onnx_keep_strings(reader, message->string_data, message->n_string_data);
    return tensor->data != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static rn_status read_data(rn_onnx_reader *reader, const RnOnnx__Tensor *message, rn_tensor *tensor)
{
    /* This comes first: raw bytes must never be taken for the pointers of strings. */
    if (tensor->dtype == RN_STRING) {
        return read_strings(reader, message, tensor);
    }
    if (message->data_location == RN_ONNX__LOCATION__EXTERNAL) {
        return rn_onnx_read_external_data(reader, message, tensor);
    }
    if (message->raw_data != NULL && message->raw_data->length > 0) {
        return read_extents(reader, &message->raw_data, 1, tensor);
    }

    switch (tensor->dtype) {
    case RN_F32:
        return read_extents(reader, message->float_data, message->n_float_data, tensor);
    case RN_F64:
        return read_extents(reader, message->double_data, message->n_double_data, tensor);
    case RN_I64:
        return read_integers(reader, message->int64_data, RN_I64, message->n_int64_data, tensor);
    case RN_U32:
    case RN_U64:
        return read_integers(reader, message->uint64_data, RN_U64, message->n_uint64_data, tensor);
    default:
        return read_integers(reader, message->int32_data, RN_I32, message->n_int32_data, tensor);
    }
}

/* Inlined with a constant width, the loop over whole bytes is vectorized. */
static inline void unpack_fields(const uint8_t *restrict bytes, size_t bits, uint8_t sign,
                                 uint8_t *restrict elements, size_t count)
{
    size_t per_byte = CHAR_BIT / bits;
    unsigned mask = (1U << bits) - 1;
    size_t whole = count / per_byte;

    for (size_t i = 0; i < whole; i++) {
        for (size_t field = 0; field < per_byte; field++) {
            elements[i * per_byte + field] =
                (uint8_t)(((bytes[i] >> field * bits & mask) ^ sign) - sign);
        }
    }
    for (size_t field = 0; field < count % per_byte; field++) {
        elements[whole * per_byte + field] =
            (uint8_t)(((bytes[whole] >> field * bits & mask) ^ sign) - sign);
    }
}

/* For a width that does not divide a byte, so that a field may go on in the next one. */
static void unpack_bit_stream(const uint8_t *bytes, size_t bits, uint8_t *elements, size_t count)
{
    unsigned pending = 0;
    size_t pending_bits = 0;

    for (size_t i = 0; i < count; i++) {
        if (pending_bits < bits) {
            pending |= (unsigned)*bytes++ << pending_bits;
            pending_bits += CHAR_BIT;
        }
        elements[i] = (uint8_t)(pending & ((1U << bits) - 1));
        pending >>= bits;
        pending_bits -= bits;
    }
}

/* A list of integers has an entry for each float of six bits. */
static rn_status read_listed_float6s(rn_onnx_reader *reader, const RnOnnx__Tensor *message,
                                     rn_tensor *tensor)
{
    for (size_t i = 0; i < message->n_int32_data; i++) {
        if ((uint32_t)message->int32_data[i] >> rn_dtype_bits(tensor->dtype) != 0) {
            return RN_FAIL(RN_INVALID_MODEL, "element %zu has more than six bits", i);
        }
    }
    return read_integers(reader, message->int32_data, RN_I32, message->n_int32_data, tensor);
}

/* Elements of less than a byte are packed from the low bits up, in whichever field holds them. */
static rn_status read_packed(rn_onnx_reader *reader, const RnOnnx__Tensor *message,
                             rn_tensor *tensor)
{
    size_t bits = (size_t)rn_dtype_bits(tensor->dtype);
    size_t count = rn_tensor_count(tensor);
    size_t size = count / CHAR_BIT * bits + rn_size_pieces(count % CHAR_BIT * bits, CHAR_BIT);

    rn_tensor packed = {RN_U8, 1, .shape = {(int64_t)size}};
    rn_status status = read_data(reader, message, &packed);
    if (status != RN_OK) {
        return RN_FAIL_WITHIN(status, "%zu elements of %s, packed into bytes", count,
                              rn_dtype_name(tensor->dtype));
    }
    RN_TRY(allocate_data(reader, tensor));

    uint8_t sign = rn_dtype_wide(tensor->dtype) == RN_I64 ? 1U << (bits - 1) : 0;
    if (bits == 4) {
        unpack_fields(packed.data, 4, sign, tensor->data, count);
    } else if (bits == 2) {
        unpack_fields(packed.data, 2, sign, tensor->data, count);
    } else {
        unpack_bit_stream(packed.data, bits, tensor->data, count);
    }
    return RN_OK;
}

/* Operators rely on a bool being 0 or 1, whereas a file may hold any byte. */
static rn_status normalize_bools(rn_onnx_reader *reader, rn_tensor *tensor)
{
    const unsigned char *bytes = tensor->data;
    size_t count = rn_tensor_count(tensor);

    unsigned char bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= bytes[i];
    }

    if (bits > 1) {
        RN_TRY(allocate_data(reader, tensor));
        rn_convert(tensor->data, RN_BOOL, bytes, RN_U8, count);
    }
    return RN_OK;
}

rn_status rn_onnx_read_tensor(rn_onnx_reader *reader, const RnOnnx__Tensor *message,
                              rn_tensor *tensor)
{
    if (message == NULL) {
        return RN_FAIL(RN_INVALID_MODEL, "its tensor is missing");
    }
    if (message->segment != NULL) {
        return RN_FAIL(RN_UNSUPPORTED, "tensors stored in segments are not supported");
    }

    rn_dtype dtype = RN_DTYPE_UNKNOWN;
    RN_TRY(rn_onnx_read_dtype(message->data_type, &dtype));
    RN_TRY(describe(tensor, dtype, message->dims, message->n_dims));
    if ((RN_SET(dtype) & RN_FLOAT6S) != 0 && message->n_int32_data > 0) {
        return read_listed_float6s(reader, message, tensor);
    }
    if (rn_dtype_bits(dtype) < CHAR_BIT) {
        return read_packed(reader, message, tensor);
    }

    RN_TRY(read_data(reader, message, tensor));
    return dtype == RN_BOOL ? normalize_bools(reader, tensor) : RN_OK;
}

/* `indices` has either a flat position or a row of coordinates for each value. */
static rn_status locate(const rn_tensor *indices, size_t value, const rn_tensor *dense,
                        size_t *position)
{
    int64_t count = (int64_t)rn_tensor_count(dense);
    const int64_t *sizes = indices->rank == 1 ? &count : dense->shape;
    size_t width = indices->rank == 1 ? 1 : (size_t)dense->rank;

    *position = 0;
    for (size_t axis = 0; axis < width; axis++) {
        int64_t index = rn_tensor_int(indices, value * width + axis);
        if (index < 0 || index >= sizes[axis]) {
            return RN_FAIL(RN_INVALID_MODEL, "the sparse index %" PRId64 " is outside the tensor",
                           index);
        }
        *position = *position * (size_t)sizes[axis] + (size_t)index;
    }
    return RN_OK;
}

static rn_status scatter_values(const rn_tensor *values, const rn_tensor *indices, rn_tensor *dense)
{
    size_t count = rn_tensor_count(values);
    bool has_rows = indices->rank == 2 && indices->shape[1] == dense->rank;
    if (!rn_dtype_is_integer(indices->dtype) || (indices->rank != 1 && !has_rows) ||
        (size_t)indices->shape[0] != count) {
        return RN_FAIL(RN_INVALID_MODEL, "its sparse indices do not fit its %zu values", count);
    }

    size_t size = rn_dtype_size(dense->dtype);
    for (size_t i = 0; i < count; i++) {
        size_t position = 0;
        RN_TRY(locate(indices, i, dense, &position));
        memcpy((char *)dense->data + position * size, (char *)values->data + i * size, size);
    }
    return RN_OK;
}

rn_status rn_onnx_read_sparse_tensor(rn_onnx_reader *reader, const RnOnnx__SparseTensor *message,
                                     rn_tensor *tensor)
{
    rn_tensor values;
    RN_TRY(rn_onnx_read_tensor(reader, message != NULL ? message->values : NULL, &values));
    RN_TRY(describe(tensor, values.dtype, message->dims, message->n_dims));

    reader->densified_bytes = rn_size_add(reader->densified_bytes, rn_tensor_bytes(tensor));
    if (reader->densified_bytes > (size_t)MAX_DENSIFIED_GIB << GIB_BITS) {
        return RN_FAIL(RN_LIMIT, "made dense, the sparse tensors are over the limit of %d GiB",
                       MAX_DENSIFIED_GIB);
    }

    RN_TRY(allocate_data(reader, tensor));
    memset(tensor->data, 0, rn_tensor_bytes(tensor));
    if (rn_tensor_count(&values) == 0) {
        return RN_OK;
    }

    rn_tensor indices;
    RN_TRY(rn_onnx_read_tensor(reader, message->indices, &indices));
    return scatter_values(&values, &indices, tensor);
}
