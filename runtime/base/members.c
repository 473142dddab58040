/* The types that all descriptions share, and the calls behind the macros that list members. */
#include "runtime/base/members.h"

#include <string.h>

const rn_type rn_bytes_type = {RN_TYPE_BYTES, "unsigned char", .size = 1};
const rn_type rn_packed_type = {RN_TYPE_PACKED, "unsigned char", .size = 1};
const rn_type rn_operator_type = {RN_TYPE_OPERATOR, .name = "rn_op"};
const rn_type rn_kernels_type = {RN_TYPE_KERNELS, .name = "rn_kernels"};
const rn_type rn_text_type = RN_POINTER_TYPE(const char *, NULL);
const rn_type rn_size_type = {RN_TYPE_UNSIGNED, "size_t", .size = sizeof(size_t)};

void rn_list_pointer(rn_members *members, const char *name, const void *address,
                     const rn_type *target, size_t count)
{
    members->visit(members, &(rn_member){name, address, RN_TYPE_POINTER, sizeof(void *), target,
                                         .count = count});
}

void rn_list_member(rn_members *members, const char *name, const void *address, const rn_type *type)
{
    if (type == &rn_text_type) {
        const char *text = *(const char *const *)address;
        rn_list_pointer(members, name, address, &rn_bytes_type,
                        text != NULL ? strlen(text) + 1 : 0);
    } else if (type->kind == RN_TYPE_POINTER) {
        rn_list_pointer(members, name, address, type->target, 1);
    } else {
        members->visit(members, &(rn_member){name, address, type->kind, type->size, .type = type});
    }
}

void rn_list_array(rn_members *members, const char *name, const void *address, const rn_type *type,
                   size_t count)
{
    members->visit(members, &(rn_member){name, address, type->kind, type->size, type,
                                         .is_array = true, .count = count});
}

void rn_list_number(rn_members *members, const char *name, const void *address, rn_type_kind kind,
                    size_t size)
{
    members->visit(members, &(rn_member){name, address, kind, .size = size});
}

void rn_list_numbers(rn_members *members, const char *name, const void *address, rn_type_kind kind,
                     size_t size, size_t count)
{
    rn_list_array(members, name, address, &(rn_type){kind, .size = size}, count);
}

void rn_list_inside(rn_members *members, const rn_member *member)
{
    for (size_t i = 0; member->is_array && i < member->count; i++) {
        const char *element = (const char *)member->address + i * member->size;
        rn_list_member(members, NULL, element, member->type);
    }
    if (member->is_array || member->kind != RN_TYPE_STRUCT) {
        return;
    }

    if (member->type->list_by != NULL) {
        member->type->list_by(members, member->address, member->type->guide);
    } else {
        member->type->list(members, member->address);
    }
}
