/*
 * Describing a struct, so that it can be *frozen*: written to a cache, or as a constant of C.
 *
 * A type's `list` function names each member of one object, with the macros below. A member that it
 * does not name is zero in the frozen copy. It may run several times, and must always say the same.
 */
#ifndef RN_BASE_MEMBERS_H
#define RN_BASE_MEMBERS_H

#include "runtime/base/integer.h"

/* A build that is to be small freezes nothing, so the linker may drop what its operators describe.
 */
#ifndef RN_FREEZES
#define RN_FREEZES true
#endif
#define RN_IF_FREEZING(description) (RN_FREEZES ? (description) : NULL)

typedef struct rn_members rn_members;

typedef enum {
    RN_TYPE_SIGNED, /* enums too */
    RN_TYPE_UNSIGNED,
    RN_TYPE_REAL,
    RN_TYPE_STRUCT,
    RN_TYPE_POINTER,

    /* What pointers lead to. The first two have the same bytes on every target. */
    RN_TYPE_BYTES,
    RN_TYPE_PACKED,   /* the rest of an allocation that `prepare` made */
    RN_TYPE_OPERATOR, /* an rn_op of the registry */
    RN_TYPE_KERNELS,  /* the machine's table */
} rn_type_kind;

typedef struct rn_type {
    rn_type_kind kind;
    const char *name; /* as C spells it; no other file has a type of that name */
    size_t size;
    void (*list)(rn_members *members, const void *object);
    const struct rn_type *target; /* a pointer's, which is NULL or leads to one of these */

    /* Instead of `list`, where one function serves several types. */
    void (*list_by)(rn_members *members, const void *object, const void *guide);
    const void *guide;
} rn_type;

/* `const rn_type rn_tensor_type = RN_STRUCT_TYPE(rn_tensor, list_tensor);` */
#define RN_STRUCT_TYPE(type, list_members)                          \
    {                                                               \
        RN_TYPE_STRUCT, #type, sizeof(type), .list = (list_members) \
    }
#define RN_POINTER_TYPE(type, target_type)                              \
    {                                                                   \
        RN_TYPE_POINTER, #type, sizeof(void *), .target = (target_type) \
    }

extern const rn_type rn_bytes_type;
extern const rn_type rn_packed_type;
extern const rn_type rn_operator_type;
extern const rn_type rn_kernels_type;
extern const rn_type rn_text_type; /* a `const char *` that ends in a NUL */
extern const rn_type rn_size_type; /* a size_t */

typedef struct {
    const char *name; /* a designator without its first dot, such as "shape.taps" */
    const void *address;
    rn_type_kind kind;
    size_t size;         /* of one element */
    const rn_type *type; /* a struct's, or what a pointer leads to */
    bool is_array;       /* which lies within the object */
    size_t count;        /* of an array's elements, or of those that a pointer leads to */
} rn_member;

/* Whoever walks over objects. */
struct rn_members {
    void (*visit)(rn_members *members, const rn_member *member);

    /* The copy is only run: it is never shown to users, and no other graph is built from it. */
    bool is_only_run;

    /* What describes the graph that an attribute holds. Without it, such graphs are left out. */
    const rn_type *attribute_graph;

    const char *refusal; /* why the object cannot be frozen, or NULL */
};

/* For a walker: visits a struct's members, or an array's elements, which have no names. */
void rn_list_inside(rn_members *members, const rn_member *member);

/* The address that a member of the kind RN_TYPE_POINTER holds. */
static inline const char *rn_member_target(const rn_member *member)
{
    return *(const char *const *)member->address;
}

/* For the macros. */
void rn_list_member(rn_members *members, const char *name, const void *address,
                    const rn_type *type);
void rn_list_array(rn_members *members, const char *name, const void *address, const rn_type *type,
                   size_t count);
void rn_list_pointer(rn_members *members, const char *name, const void *address,
                     const rn_type *target, size_t count);
void rn_list_number(rn_members *members, const char *name, const void *address, rn_type_kind kind,
                    size_t size);
void rn_list_numbers(rn_members *members, const char *name, const void *address, rn_type_kind kind,
                     size_t size, size_t count);

/* clang-format off */
#define RN_NUMBER_KIND(number) _Generic((number), \
    float: RN_TYPE_REAL, double: RN_TYPE_REAL, \
    bool: RN_TYPE_UNSIGNED, unsigned char: RN_TYPE_UNSIGNED, unsigned short: RN_TYPE_UNSIGNED, \
    unsigned: RN_TYPE_UNSIGNED, unsigned long: RN_TYPE_UNSIGNED, \
    unsigned long long: RN_TYPE_UNSIGNED, default: RN_TYPE_SIGNED)
/* clang-format on */

/* An integer, a float, a bool or an enum; and the first `count` of an array of them. */
#define RN_LIST_NUMBER(members, object, member)                                           \
    rn_list_number(members, #member, &(object)->member, RN_NUMBER_KIND((object)->member), \
                   sizeof(object)->member)
#define RN_LIST_NUMBERS(members, object, member, count)                                      \
    rn_list_numbers(members, #member, (object)->member, RN_NUMBER_KIND((object)->member[0]), \
                    sizeof(object)->member[0], (size_t)(count))

/* A member of a described type; and the first `count` of an array of them, which may be flexible.
 */
#define RN_LIST_MEMBER(members, object, member, type) \
    rn_list_member(members, #member, (const void *)&(object)->member, type)
#define RN_LIST_ARRAY(members, object, member, type, count) \
    rn_list_array(members, #member, (object)->member, type, (size_t)(count))

/* A pointer that is NULL or leads to `count` elements. They may lie within another object. */
#define RN_LIST_POINTER(members, object, member, type, count) \
    rn_list_pointer(members, #member, (const void *)&(object)->member, type, (size_t)(count))

/* The same for `count` elements without pointers or size_t in them, such as floats. */
#define RN_LIST_PLAIN(members, object, member, count) \
    RN_LIST_POINTER(members, object, member, &rn_bytes_type, (count) * sizeof *(object)->member)

#define RN_LIST_PACKED(members, object, member) \
    RN_LIST_POINTER(members, object, member, &rn_packed_type, 1)
#define RN_LIST_TEXT(members, object, member) RN_LIST_MEMBER(members, object, member, &rn_text_type)

/* Says that a member is left out on purpose. */
#define RN_LIST_NOT(object, member) ((void)&(object)->member)

#endif
