/* Between the public attributes and those that nodes have. */
#ifndef RN_SOURCE_ATTRIBUTES_H
#define RN_SOURCE_ATTRIBUTES_H

#include "runnel/attributes.h"
#include "runtime/base/arena.h"
#include "runtime/graph/attr.h"

/*
 * Checks a caller's attributes and copies them. A graph is left NULL, for the builder to fill in.
 */
RN_MUST_CHECK rn_status rn_attributes_import(rn_attributes attributes, rn_arena *arena,
                                             rn_attr **attrs);

/* Presents a node's attributes, whose contents are borrowed, to a callback. */
RN_MUST_CHECK rn_status rn_attributes_export(const rn_attr *attrs, size_t count, rn_arena *arena,
                                             rn_attributes *attributes);

#endif
