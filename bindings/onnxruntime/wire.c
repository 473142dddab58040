/* Walks the outermost fields of a protobuf message. */
#include "bindings/onnxruntime/wire.h"

enum {
    WIRE_VARINT = 0,
    WIRE_64_BITS = 1,
    WIRE_LENGTH = 2,
    WIRE_32_BITS = 5,
    WIRE_TYPE_COUNT = 8,

    VARINT_BITS = 7,
    VARINT_GOES_ON = 1 << VARINT_BITS,
};

static bool skip(ort_bytes *rest, uint64_t size)
{
    if (size > rest->size) {
        return false;
    }
    *rest = (ort_bytes){rest->at + size, rest->size - (size_t)size};
    return true;
}

static bool read_varint(ort_bytes *rest, uint64_t *number)
{
    *number = 0;
    for (int shift = 0; shift < 64 && skip(rest, 1); shift += VARINT_BITS) {
        *number |= (uint64_t)(rest->at[-1] % VARINT_GOES_ON) << shift;
        if (rest->at[-1] < VARINT_GOES_ON) {
            return true;
        }
    }
    return false;
}

static bool skip_field(ort_bytes *rest)
{
    uint64_t tag = 0;
    uint64_t number = 0;
    if (!read_varint(rest, &tag) || tag < WIRE_TYPE_COUNT) {
        return false;
    }

    switch (tag % WIRE_TYPE_COUNT) {
    case WIRE_VARINT:
        return read_varint(rest, &number);
    case WIRE_LENGTH:
        return read_varint(rest, &number) && skip(rest, number);
    case WIRE_64_BITS:
        return skip(rest, sizeof(uint64_t));
    case WIRE_32_BITS:
        return skip(rest, sizeof(uint32_t));
    default:
        return false;
    }
}

bool ort_is_protobuf(ort_bytes bytes)
{
    while (bytes.size > 0) {
        if (!skip_field(&bytes)) {
            return false;
        }
    }
    return true;
}
