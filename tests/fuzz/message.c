/* Reading, editing and writing trees of protobuf fields. */
#include "tests/fuzz/message.h"

#include "loaders/onnx/prescan.h"
#include "proto/onnx.pb-c.h"

#include <string.h>

enum {
    WIRE_TYPE_BITS = 3,
    VARINT_BITS = 7,
    VARINT_CONTINUES = 1 << VARINT_BITS,
};

typedef struct {
    const uint8_t *next;
    const uint8_t *end;
} cursor;

static const ProtobufCMessageDescriptor *type_of(const field *message)
{
    return message->kind != NULL ? message->kind->descriptor : &rn_onnx__model__descriptor;
}

/* What the schema calls an Extent is plain bytes in a file. */
bool field_is_message(const field *value)
{
    return value->kind == NULL || (value->kind->type == PROTOBUF_C_TYPE_MESSAGE &&
                                   value->kind->descriptor != &rn_onnx__extent__descriptor);
}

bool field_is_number(const field *value)
{
    return value->kind != NULL && value->kind->type != PROTOBUF_C_TYPE_MESSAGE &&
           value->kind->type != PROTOBUF_C_TYPE_STRING &&
           value->kind->type != PROTOBUF_C_TYPE_BYTES;
}

static ProtobufCWireType wire_type_of(const field *value)
{
    if (!field_is_number(value)) {
        return PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    }
    return value->kind->type == PROTOBUF_C_TYPE_FLOAT ? PROTOBUF_C_WIRE_TYPE_32BIT
                                                      : PROTOBUF_C_WIRE_TYPE_VARINT;
}

bool field_is(const field *value, const char *owner, const char *name)
{
    return value->kind != NULL && (name == NULL || strcmp(value->kind->name, name) == 0) &&
           (owner == NULL || strcmp(type_of(value->parent)->short_name, owner) == 0);
}

field *field_after(const field *value)
{
    if (value->children != NULL) {
        return value->children;
    }
    while (value != NULL && value->next == NULL) {
        value = value->parent;
    }
    return value != NULL ? value->next : NULL;
}

field *field_child(const field *message, const char *name)
{
    field *child = message != NULL ? message->children : NULL;
    while (child != NULL && !field_is(child, NULL, name)) {
        child = child->next;
    }
    return child;
}

const char *field_text(const field *message, const char *name)
{
    const field *child = field_child(message, name);
    return child != NULL ? child->bytes : "";
}

static field *append(rn_arena *arena, field *message, const ProtobufCFieldDescriptor *kind)
{
    field **link = &message->children;
    while (*link != NULL) {
        link = &(*link)->next;
    }

    *link = RN_ARENA_NEW(arena, field, 1);
    **link = (field){.kind = kind, .bytes = RN_ARENA_NEW(arena, char, 1), .parent = message};
    return *link;
}

field *field_add(rn_arena *arena, field *message, const char *name)
{
    return append(arena, message,
                  protobuf_c_message_descriptor_get_field_by_name(type_of(message), name));
}

field *field_need(rn_arena *arena, field *message, const char *name)
{
    field *child = field_child(message, name);
    return child != NULL ? child : field_add(arena, message, name);
}

field *field_add_copy(rn_arena *arena, field *message, const field *value)
{
    field *copy = append(arena, message, value->kind);
    copy->number = value->number;
    field_set_bytes(arena, copy, value->bytes, value->size);

    for (const field *child = value->children; child != NULL; child = child->next) {
        field_add_copy(arena, copy, child);
    }
    return copy;
}

void field_remove(field *value)
{
    field **link = &value->parent->children;
    while (*link != value) {
        link = &(*link)->next;
    }
    *link = value->next;
}

void field_set_bytes(rn_arena *arena, field *value, const void *bytes, size_t size)
{
    value->bytes = memcpy(RN_ARENA_NEW(arena, char, size + 1), bytes, size);
    value->size = size;
}

void field_set_text(rn_arena *arena, field *value, const char *text)
{
    field_set_bytes(arena, value, text, strlen(text));
}

static bool read_varint(cursor *rest, uint64_t *number)
{
    *number = 0;
    for (int shift = 0; shift < 64 && rest->next < rest->end; shift += VARINT_BITS) {
        uint8_t byte = *rest->next++;
        *number |= (uint64_t)(byte % VARINT_CONTINUES) << shift;
        if (byte < VARINT_CONTINUES) {
            return true;
        }
    }
    return false;
}

static bool read_payload(cursor *rest, ProtobufCWireType wire_type, cursor *payload)
{
    uint64_t size = wire_type == PROTOBUF_C_WIRE_TYPE_32BIT ? sizeof(float) : sizeof(double);
    if (wire_type == PROTOBUF_C_WIRE_TYPE_VARINT) {
        payload->next = rest->next;
        bool is_read = read_varint(rest, &size);
        payload->end = rest->next;
        return is_read;
    }

    if (wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED && !read_varint(rest, &size)) {
        return false;
    }
    if (size > (size_t)(rest->end - rest->next)) {
        return false;
    }
    *payload = (cursor){rest->next, rest->next + size};
    rest->next = payload->end;
    return true;
}

static bool read_number(cursor *rest, field *value)
{
    cursor bits;
    if (wire_type_of(value) == PROTOBUF_C_WIRE_TYPE_VARINT) {
        return read_varint(rest, &value->number);
    }
    return read_payload(rest, PROTOBUF_C_WIRE_TYPE_32BIT, &bits) &&
           memcpy(&value->number, bits.next, sizeof(float)) != NULL;
}

static bool read_fields(rn_arena *arena, field *message, cursor rest, int depth);

static bool read_field(rn_arena *arena, field *message, const ProtobufCFieldDescriptor *kind,
                       cursor payload, int depth)
{
    if (field_is_number(&(field){.kind = kind})) {
        while (payload.next < payload.end) {
            if (!read_number(&payload, append(arena, message, kind))) {
                return false;
            }
        }
        return true;
    }

    field *value = append(arena, message, kind);
    if (field_is_message(value)) {
        return depth < RN_ONNX_MAX_DEPTH && read_fields(arena, value, payload, depth + 1);
    }
    field_set_bytes(arena, value, payload.next, (size_t)(payload.end - payload.next));
    return true;
}

static bool read_fields(rn_arena *arena, field *message, cursor rest, int depth)
{
    while (rest.next < rest.end) {
        uint64_t tag = 0;
        cursor payload;
        if (!read_varint(&rest, &tag) ||
            !read_payload(&rest, (ProtobufCWireType)(tag % (1 << WIRE_TYPE_BITS)), &payload)) {
            return false;
        }

        const ProtobufCFieldDescriptor *kind = protobuf_c_message_descriptor_get_field(
            type_of(message), (unsigned)(tag >> WIRE_TYPE_BITS));
        if (kind != NULL && !read_field(arena, message, kind, payload, depth)) {
            return false;
        }
    }
    return true;
}

field *message_parse(rn_arena *arena, const uint8_t *bytes, size_t size)
{
    field *model = RN_ARENA_NEW(arena, field, 1);
    return read_fields(arena, model, (cursor){bytes, bytes + size}, 0) ? model : NULL;
}

typedef struct {
    uint8_t *bytes;
    size_t size;
} writer;

static void write_bytes(writer *out, const void *bytes, size_t size)
{
    if (out->bytes != NULL) {
        memcpy(out->bytes + out->size, bytes, size);
    }
    out->size += size;
}

static void write_varint(writer *out, uint64_t number)
{
    do {
        uint8_t byte = number % VARINT_CONTINUES;
        number >>= VARINT_BITS;
        byte += number > 0 ? VARINT_CONTINUES : 0;
        write_bytes(out, &byte, 1);
    } while (number > 0);
}

static void write_fields(writer *out, const field *message)
{
    for (const field *value = message->children; value != NULL; value = value->next) {
        ProtobufCWireType wire_type = wire_type_of(value);
        write_varint(out, (uint64_t)value->kind->id << WIRE_TYPE_BITS | wire_type);

        if (field_is_message(value)) {
            size_t size = message_write(value, NULL);
            write_varint(out, size);
            out->size += out->bytes != NULL ? message_write(value, out->bytes + out->size) : size;
        } else if (wire_type == PROTOBUF_C_WIRE_TYPE_VARINT) {
            write_varint(out, value->number);
        } else if (wire_type == PROTOBUF_C_WIRE_TYPE_32BIT) {
            write_bytes(out, &value->number, sizeof(float));
        } else {
            write_varint(out, value->size);
            write_bytes(out, value->bytes, value->size);
        }
    }
}

size_t message_write(const field *message, uint8_t *bytes)
{
    writer out = {bytes, 0};
    write_fields(&out, message);
    return out.size;
}
