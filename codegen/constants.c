/* Designated initializers for frozen objects. A member that is zero is left out. */
#include "codegen/constants.h"

#include "ops/shared/operators.h"
#include "runtime/graph/graph.h"

#include <math.h>
#include <string.h>

const char *rn_operator_symbol(const rn_op *op)
{
    static const char *const symbols[RN_ID_COUNT] = {
        [RN_NO_ID] = "rn_sink_op",
#define RN_OPERATOR(id, domain, name) [RN_ID(id)] = "rn_op_" #id,
#include "ops/shared/operators.def"
#undef RN_OPERATOR
    };
    return symbols[op->id];
}

static bool is_leaf(const rn_member *member)
{
    return !member->is_array && member->kind != RN_TYPE_STRUCT;
}

typedef struct {
    rn_members members; /* first, here and below, so that the callback can find the rest */
    bool has_any;
} zero_check;

static void check_zero(rn_members *members, const rn_member *member)
{
    if (!is_leaf(member)) {
        rn_list_inside(members, member);
        return;
    }
    for (size_t i = 0; i < member->size; i++) {
        ((zero_check *)members)->has_any |= ((const char *)member->address)[i] != 0;
    }
}

static bool is_zero(const rn_member *member)
{
    zero_check check = {.members = {check_zero, .is_only_run = true}};
    check_zero(&check.members, member);
    return !check.has_any;
}

/* The members and elements that lead from the start of an object to an address within it. */
typedef struct {
    rn_members members;
    rn_text *text;
    const char *target;
} path_search;

static void follow_path(rn_members *members, const rn_member *member)
{
    const path_search *search = (const path_search *)members;
    size_t offset = (uintptr_t)search->target - (uintptr_t)member->address;
    if (offset >= member->size * (member->is_array ? member->count : 1)) {
        return;
    }

    if (member->name != NULL) {
        rn_text_append(search->text, ".%s", member->name);
    }
    if (offset > 0 && member->is_array) {
        rn_text_append(search->text, "[%zu]", offset / member->size);
    }
    if (offset > 0) {
        rn_list_inside(members, member);
    }
}

typedef struct {
    rn_members members;
    rn_text *text;
    const rn_constants *constants;
    const char *array; /* where the elements of the innermost array start */
    int depth;
} writer;

static void write_object_name(rn_text *text, const rn_frozen_object *object)
{
    rn_text_append(text, "frozen_%zu", object->first_seen);
}

/* A struct with a flexible array cannot be an element of an array. */
static rn_member as_member(const rn_frozen_object *object)
{
    rn_member member = rn_frozen_elements(object);
    member.is_array = !object->is_flexible;
    return member;
}

static void write_address(const writer *state, const rn_member *pointer)
{
    const rn_frozen_object *object =
        pointer->count > 0 ? rn_frozen_target(state->constants->frozen, pointer) : NULL;
    const char *target = rn_member_target(pointer);

    if (object == NULL || object->type == &rn_bytes_type) {
        size_t offset = object != NULL ? object->offset + (size_t)(target - object->address) : 0;
        rn_text_append(state->text, "(void *)&%s_weights[%zu]", state->constants->name, offset);
        return;
    }

    rn_text_append(state->text, "(void *)&");
    write_object_name(state->text, object);

    rn_member whole = as_member(object);
    path_search search = {{follow_path, .is_only_run = true}, state->text, target};
    follow_path(&search.members, &whole);
}

static void write_pointer(const writer *state, const rn_member *pointer)
{
    const rn_op *op = (const rn_op *)rn_member_target(pointer);

    if (pointer->type->kind == RN_TYPE_KERNELS) {
        rn_text_append(state->text, "&rn_kernels_%s", state->constants->table);
    } else if (pointer->type->kind == RN_TYPE_OPERATOR) {
        rn_text_append(state->text, "&%s", rn_operator_symbol(op));
    } else {
        write_address(state, pointer);
    }
}

static void write_real(rn_text *text, const rn_member *member)
{
    double value = member->size == sizeof(float) ? *(const float *)member->address
                                                 : *(const double *)member->address;
    if (isfinite(value)) {
        rn_text_append(text, "%a", value);
    } else {
        rn_text_append(text, "%s%s", signbit(value) ? "-" : "", isnan(value) ? "NAN" : "INFINITY");
    }
}

/* SIZE_MAX becomes -1, which is the largest size of any width. */
static void write_integer(rn_text *text, const rn_member *member)
{
    uint64_t bits = 0;
    memcpy(&bits, member->address, member->size);

    uint64_t sign = (uint64_t)1 << (member->size * CHAR_BIT - 1);
    bool is_negative = member->kind == RN_TYPE_SIGNED ? (bits & sign) != 0 : bits == UINT64_MAX;
    if (is_negative && bits == (uint64_t)INT64_MIN) {
        rn_text_append(text, "INT64_MIN");
    } else if (is_negative) {
        rn_text_append(text, "-%" PRIu64, (sign << 1) - bits);
    } else {
        rn_text_append(text, "%" PRIu64 "%s", bits, bits > INT64_MAX ? "u" : "");
    }
}

static void write_value(writer *state, const rn_member *member)
{
    if (member->kind == RN_TYPE_POINTER && is_leaf(member)) {
        write_pointer(state, member);
    } else if (member->kind == RN_TYPE_REAL && is_leaf(member)) {
        write_real(state->text, member);
    } else if (is_leaf(member)) {
        write_integer(state->text, member);
    } else if (is_zero(member)) {
        rn_text_append(state->text, "{0}");
    } else {
        writer inner = *state;
        inner.array = member->address;
        inner.depth++;

        rn_text_append(state->text, "{");
        rn_list_inside(&inner.members, member);
        rn_text_append(state->text, "%s}", state->depth == 0 ? "\n" : "");
    }
}

static void write_member(rn_members *members, const rn_member *member)
{
    writer *state = (writer *)members;
    if (is_zero(member)) {
        return;
    }

    rn_text_append(state->text, "%s", state->depth == 1 ? "\n    " : " ");
    if (member->name != NULL) {
        rn_text_append(state->text, ".%s = ", member->name);
    } else {
        size_t index = (size_t)((const char *)member->address - state->array) / member->size;
        rn_text_append(state->text, "[%zu] = ", index);
    }
    write_value(state, member);
    rn_text_append(state->text, ",");
}

static void write_declarator(rn_text *text, const rn_frozen_object *object)
{
    rn_member whole = as_member(object);
    rn_text_append(text, "static %s const ", object->type->name);
    write_object_name(text, object);
    if (whole.is_array) {
        rn_text_append(text, "[%zu]", whole.count);
    }
}

void rn_text_append_constants(rn_text *text, const rn_constants *constants)
{
    size_t count = constants->frozen->objects.count;
    for (size_t i = 0; i < count; i++) {
        write_declarator(text, constants->objects[i]);
        rn_text_append(text, ";\n");
    }

    for (size_t i = 0; i < count; i++) {
        rn_member whole = as_member(constants->objects[i]);
        rn_text_append(text, "\n%s", whole.is_array ? "" : "__extension__ ");
        write_declarator(text, constants->objects[i]);
        rn_text_append(text, " = ");
        write_value(&(writer){{write_member, .is_only_run = true}, text, .constants = constants},
                    &whole);
        rn_text_append(text, ";\n");
    }
}

/* Compilers read a string many times faster than a list of numbers. */
void rn_text_append_bytes(rn_text *text, const unsigned char *bytes, size_t size)
{
    enum {
        LINE_BYTES = 32
    };

    for (size_t start = 0; start < size; start += LINE_BYTES) {
        char line[LINE_BYTES * sizeof "\\000"];
        char *end = line;

        for (size_t i = start; i < RN_MIN(start + LINE_BYTES, size); i++) {
            unsigned byte = bytes[i];
            if (byte >= ' ' && byte <= '~' && strchr("\"\\?", (int)byte) == NULL) {
                *end++ = (char)byte;
                continue;
            }

            *end++ = '\\';
            for (int shift = 6; shift >= 0; shift -= 3) {
                *end++ = (char)('0' + (byte >> shift & 7));
            }
        }
        rn_text_append(text, "\n\"%.*s\"", (int)(end - line), line);
    }
}
