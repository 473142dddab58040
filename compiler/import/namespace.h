/* The names that a graph or a function body can see while it is being built. */
#ifndef RN_IMPORT_NAMESPACE_H
#define RN_IMPORT_NAMESPACE_H

#include "compiler/source/source.h"
#include "runtime/base/table.h"
#include "runtime/graph/graph.h"

/* A value of the enclosing graph, and the body's input that stands for it. */
typedef struct rn_capture {
    rn_value *outer;
    rn_value *inner;
    struct rn_capture *next;
} rn_capture;

typedef struct rn_namespace {
    rn_graph *graph;
    rn_arena *work;
    struct rn_namespace *enclosing; /* a body's; a function sees only its own names */
    int depth;
    rn_table names;

    rn_capture *captures;
    int capture_count;

    /* The function that this scope is, or lies in, and the attributes of the call. */
    const rn_source_function *function;
    const rn_attr *call_attrs;
    size_t call_attr_count;
} rn_namespace;

/* `value` may be NULL, for a function's input that the call leaves out. */
RN_MUST_CHECK rn_status rn_namespace_define(rn_namespace *scope, const char *name, rn_value *value);

/* Defines `name` as a new value of the scope's graph. */
RN_MUST_CHECK rn_status rn_namespace_define_new(rn_namespace *scope, const char *name,
                                                rn_value **value);

/* Only the scope's own names; NULL when it is not among them. */
rn_value *rn_namespace_own(const rn_namespace *scope, const char *name);

/* Looks outwards, and captures what it finds there. The name "" gives NULL. */
RN_MUST_CHECK rn_status rn_namespace_find(rn_namespace *scope, const char *name, rn_value **value);

#endif
