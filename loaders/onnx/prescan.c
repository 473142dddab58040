/* Cuts a file down to the skeleton that protobuf-c can safely parse, and has it parsed. */
#include "loaders/onnx/prescan.h"

#include "proto/onnx.pb-c.h"

#include <stdbool.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file's numbers are used in place");

enum {
    WIRE_TYPE_BITS = 3,
    VARINT_BITS = 7,
    VARINT_CONTINUES = 1 << VARINT_BITS,

    /* A message's length is written after its fields, into room that fits any length. */
    PADDED_LENGTH_SIZE = 5,
};

/*
 * The file is scanned twice: once to measure the skeleton, while that is NULL, and once to fill it.
 */
typedef struct {
    rn_mapping file;
    unsigned char *skeleton;
    size_t size;
    size_t message_count;
} scanner;

/* Offsets in the file. */
typedef struct {
    size_t begin;
    size_t end;
} span;

typedef struct {
    uint64_t number;
    ProtobufCWireType wire_type;
    size_t begin; /* of its tag */
    span payload;
} wire_field;

typedef enum {
    READ_DONE,
    READ_CUT_SHORT,
    READ_MALFORMED,
} read_result;

static read_result read_varint(const unsigned char *bytes, span *rest, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; shift < 64; shift += VARINT_BITS) {
        if (rest->begin == rest->end) {
            return READ_CUT_SHORT;
        }

        unsigned char byte = bytes[rest->begin++];
        *value |= (uint64_t)(byte % VARINT_CONTINUES) << shift;
        if (byte < VARINT_CONTINUES) {
            return READ_DONE;
        }
    }
    return READ_MALFORMED;
}

/* Reads the field at the start of `rest`. */
static read_result read_field(const unsigned char *bytes, span rest, wire_field *field)
{
    *field = (wire_field){.begin = rest.begin};

    uint64_t tag = 0;
    read_result result = read_varint(bytes, &rest, &tag);
    if (result != READ_DONE) {
        return result;
    }

    field->number = tag >> WIRE_TYPE_BITS;
    field->wire_type = (ProtobufCWireType)(tag % (1 << WIRE_TYPE_BITS));
    if (field->number == 0 || tag > UINT32_MAX) {
        return READ_MALFORMED;
    }

    uint64_t length = 0;
    switch (field->wire_type) {
    case PROTOBUF_C_WIRE_TYPE_VARINT: {
        span after = rest;
        uint64_t value = 0;
        result = read_varint(bytes, &after, &value);
        length = after.begin - rest.begin;
        break;
    }
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        length = sizeof(uint32_t);
        break;
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        length = sizeof(uint64_t);
        break;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        result = read_varint(bytes, &rest, &length);
        break;
    default:
        return READ_MALFORMED;
    }

    field->payload = (span){rest.begin, rest.begin + length};
    return result == READ_DONE && length > rest.end - rest.begin ? READ_CUT_SHORT : result;
}

static void emit(scanner *scan, const void *bytes, size_t size)
{
    if (scan->skeleton != NULL) {
        memcpy(scan->skeleton + scan->size, bytes, size);
    }
    scan->size += size;
}

static void emit_varint(scanner *scan, uint64_t value, int least_size)
{
    bool continues = true;
    for (int size = 1; continues; size++) {
        continues = value >= VARINT_CONTINUES || size < least_size;
        unsigned char byte = value % VARINT_CONTINUES + (continues ? VARINT_CONTINUES : 0);
        emit(scan, &byte, 1);
        value >>= VARINT_BITS;
    }
}

static void emit_tag(scanner *scan, uint64_t number, ProtobufCWireType wire_type)
{
    emit_varint(scan, number << WIRE_TYPE_BITS | wire_type, 1);
}

static void emit_extent(scanner *scan, span payload)
{
    const uint64_t fields[] = {payload.begin, payload.end - payload.begin};
    for (size_t i = 0; i < 2; i++) {
        emit_tag(scan, i + 1, PROTOBUF_C_WIRE_TYPE_64BIT);
        emit(scan, &fields[i], sizeof fields[i]);
    }
}

static rn_status refuse_damage(size_t offset)
{
    return RN_FAIL(RN_INVALID_MODEL, "this is not an ONNX file, or it is damaged at byte %zu",
                   offset);
}

static rn_status scan_message(scanner *scan, const ProtobufCMessageDescriptor *type, span rest,
                              int depth);

static rn_status scan_child(scanner *scan, const ProtobufCMessageDescriptor *type,
                            const wire_field *field, int depth)
{
    if (depth > RN_ONNX_MAX_DEPTH) {
        return RN_FAIL(RN_LIMIT, "subgraphs nest too deeply: the limit is %d levels of messages",
                       RN_ONNX_MAX_DEPTH);
    }
    if (++scan->message_count > RN_ONNX_MAX_MESSAGES) {
        return RN_FAIL(RN_LIMIT,
                       "the file has too many nodes, attributes and tensors: the limit is %d",
                       RN_ONNX_MAX_MESSAGES);
    }

    emit_tag(scan, field->number, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    scanner at_length = *scan;
    scan->size += PADDED_LENGTH_SIZE;

    size_t begin = scan->size;
    if (type == &rn_onnx__extent__descriptor && field->wire_type != PROTOBUF_C_WIRE_TYPE_VARINT) {
        emit_extent(scan, field->payload);
    } else if (field->wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
        RN_TRY(scan_message(scan, type, field->payload, depth));
    } else {
        return refuse_damage(field->begin);
    }

    emit_varint(&at_length, scan->size - begin, PADDED_LENGTH_SIZE);
    return RN_OK;
}

static rn_status scan_field(scanner *scan, const ProtobufCFieldDescriptor *known,
                            const wire_field *field, int depth)
{
    if (known->type == PROTOBUF_C_TYPE_MESSAGE) {
        return scan_child(scan, known->descriptor, field, depth + 1);
    }

    if (known->type == PROTOBUF_C_TYPE_STRING) {
        const char *text = (const char *)scan->file.bytes + field->payload.begin;
        if (field->wire_type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
            return refuse_damage(field->begin);
        }

        size_t length = field->payload.end - field->payload.begin;
        if (length > RN_ONNX_MAX_NAME) {
            return RN_FAIL(RN_LIMIT,
                           "the %s that begins \"%.64s\" has %zu bytes, but the limit is %d",
                           known->name, text, length, RN_ONNX_MAX_NAME);
        }
        if (memchr(text, '\0', length) != NULL) {
            return RN_FAIL(RN_INVALID_MODEL,
                           "the %s that begins \"%.64s\", at byte %zu, holds a NUL", known->name,
                           text, field->begin);
        }
    }

    emit(scan, scan->file.bytes + field->begin, field->payload.end - field->begin);
    return RN_OK;
}

static rn_status scan_message(scanner *scan, const ProtobufCMessageDescriptor *type, span rest,
                              int depth)
{
    uint64_t seen = 0; /* a bit for each field of `type` */
    int repeats = 0;

    while (rest.begin < rest.end) {
        wire_field field;
        read_result result = read_field(scan->file.bytes, rest, &field);
        const ProtobufCFieldDescriptor *known =
            protobuf_c_message_descriptor_get_field(type, (unsigned)field.number);

        /* Inside a message that was all there, running out of bytes is damage instead. */
        if (result == READ_CUT_SHORT && depth == 0 && (known != NULL || seen != 0)) {
            return RN_FAIL(RN_INVALID_MODEL,
                           "the file is truncated after %zu bytes; download or copy it again",
                           scan->file.size);
        }
        if (result != READ_DONE) {
            return refuse_damage(field.begin);
        }

        rest.begin = field.payload.end;
        if (known == NULL) {
            continue;
        }

        uint64_t bit = (uint64_t)1 << (known - type->fields);
        repeats += known->label != PROTOBUF_C_LABEL_REPEATED && (seen & bit) != 0;
        seen |= bit;
        if (repeats > RN_ONNX_MAX_REPEATS) {
            return RN_FAIL(RN_LIMIT,
                           "the field \"%s\" is given over and over: the limit is %d repeats",
                           known->name, RN_ONNX_MAX_REPEATS);
        }

        RN_TRY(scan_field(scan, known, &field, depth));
    }
    return RN_OK;
}

/* protobuf-c returns NULL for damage and for lack of memory alike; this tells them apart. */
typedef struct {
    rn_arena *arena;
    bool has_failed;
} unpack_memory;

static void *allocate(void *context, size_t size)
{
    unpack_memory *memory = context;
    void *block = rn_arena_allocate(memory->arena, size, 1);
    memory->has_failed |= block == NULL;
    return block;
}

static void leave_to_arena(void *context, void *block)
{
    (void)context;
    (void)block;
}

rn_status rn_onnx_unpack(const ProtobufCMessageDescriptor *type, rn_mapping file, rn_arena *arena,
                         ProtobufCMessage **message)
{
    span whole = {0, file.size};
    scanner measured = {.file = file};
    RN_TRY(scan_message(&measured, type, whole, 0));
    if (measured.size > INT32_MAX) {
        return RN_FAIL(RN_LIMIT, "apart from its raw weights the file is over the limit of 2 GiB");
    }

    scanner filled = {.file = file, .skeleton = rn_arena_allocate_bulk(arena, measured.size)};
    if (filled.skeleton == NULL) {
        return RN_FAIL_MEMORY();
    }
    RN_TRY(scan_message(&filled, type, whole, 0));

    unpack_memory memory = {.arena = arena};
    ProtobufCAllocator allocator = {allocate, leave_to_arena, &memory};
    *message = protobuf_c_message_unpack(type, &allocator, filled.size, filled.skeleton);
    if (memory.has_failed) {
        return RN_FAIL_MEMORY();
    }
    if (*message == NULL) {
        return RN_FAIL(RN_INVALID_MODEL, "this is not an ONNX file, or it is damaged");
    }
    return RN_OK;
}
