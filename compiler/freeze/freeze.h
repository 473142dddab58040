/*
 * The frozen form of a model, or of a part of one: every object that a root leads to.
 *
 * It refers to the objects where they are, so it lasts only as long as they do. The cache and the
 * generator of C each write it out in their own way.
 */
#ifndef RN_FREEZE_FREEZE_H
#define RN_FREEZE_FREEZE_H

#include "runtime/base/arena.h"
#include "runtime/base/members.h"

/* An array of described elements, or a run of bytes. */
typedef struct {
    const char *address;
    size_t size;
    const rn_type *type; /* rn_bytes_type for bytes */
    bool is_packed;      /* they are bytes that an operator prepared */
    bool is_flexible;    /* it is one struct, whose last member is an array that goes past it */

    /*
     * Its place among the objects of its list, if those were laid end to end. That follows from the
     * order of the walk, and not from addresses. Bytes keep their alignment, up to RN_ALIGNMENT.
     */
    size_t offset;
    size_t first_seen;
} rn_frozen_object;

/* In the order of their addresses. None overlaps another. */
typedef struct {
    rn_frozen_object *at;
    size_t count;
    size_t size; /* of all, laid end to end */
} rn_frozen_list;

typedef struct {
    /* Set these. */
    const void *root;
    const rn_type *root_type;
    bool is_only_run;               /* as in rn_members */
    const rn_type *attribute_graph; /* likewise */
    const rn_arena *packed[2];      /* which have kept records; the second may be NULL */

    /* Results. */
    rn_frozen_list objects;
    rn_frozen_list bytes;
    const void *refused; /* the object that has no frozen form, after RN_UNSUPPORTED */
    const rn_type *refused_type;
} rn_frozen;

/* The results lie in `arena`. */
RN_MUST_CHECK rn_status rn_freeze(rn_frozen *frozen, rn_arena *arena);

/*
 * The object that a member of the kind RN_TYPE_POINTER leads into, unless it leads to an operator
 * or to kernels. It may be NULL for a pointer to no elements, which only has to stay set.
 */
const rn_frozen_object *rn_frozen_target(const rn_frozen *frozen, const rn_member *pointer);

/* The object as an array, for rn_list_inside. */
rn_member rn_frozen_elements(const rn_frozen_object *object);

/* Copies one of the runs of bytes. Described objects that lie within it become zeros. */
void rn_frozen_copy_bytes(const rn_frozen *frozen, const rn_frozen_object *bytes, void *target);

/* The objects of a list in the order of their offsets, in `arena`. NULL when out of memory. */
const rn_frozen_object **rn_frozen_in_order(const rn_frozen_list *list, rn_arena *arena);

#endif
