/* An ONNX file as a tree of protobuf fields that can be edited. All of it lives in one arena. */
#ifndef TESTS_FUZZ_MESSAGE_H
#define TESTS_FUZZ_MESSAGE_H

#include "runtime/base/arena.h"

#include <protobuf-c/protobuf-c.h>

/* One value of one field. A packed list becomes a field for each of its elements. */
typedef struct field {
    const ProtobufCFieldDescriptor *kind; /* NULL for the model itself */
    uint64_t number;                      /* an integer, or the bits of a float */
    char *bytes;                          /* a NUL follows them */
    size_t size;

    struct field *parent;
    struct field *children;
    struct field *next;
} field;

/* NULL unless the bytes are well formed. Fields that Runnel does not read are dropped. */
field *message_parse(rn_arena *arena, const uint8_t *bytes, size_t size);

/* Returns the whole size, and writes only if `bytes` is not NULL. */
size_t message_write(const field *message, uint8_t *bytes);

bool field_is_message(const field *value);
bool field_is_number(const field *value);

/* Whether it is `name` in a message of type `owner`, such as "input" in "Node". NULL is any. */
bool field_is(const field *value, const char *owner, const char *name);

/* The field after `value` in a walk through the whole tree, or NULL. */
field *field_after(const field *value);

/* The first child called `name`, or NULL; and its text, or "". */
field *field_child(const field *message, const char *name);
const char *field_text(const field *message, const char *name);

/* Adds a last child. `field_need` does so only if there is none of that name. */
field *field_add(rn_arena *arena, field *message, const char *name);
field *field_need(rn_arena *arena, field *message, const char *name);

/* Adds a deep copy of `value`, which must be of a kind that `message` has. */
field *field_add_copy(rn_arena *arena, field *message, const field *value);

void field_remove(field *value);
void field_set_bytes(rn_arena *arena, field *value, const void *bytes, size_t size);
void field_set_text(rn_arena *arena, field *value, const char *text);

#endif
