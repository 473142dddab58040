/* Operators by id. A build may hold only some of them, but knows the names of all. */
#ifndef RN_GRAPH_REGISTRY_H
#define RN_GRAPH_REGISTRY_H

#include "runtime/base/status.h"

#include <stdbool.h>

struct rn_op;

/* RN_ID(add) and the rest come from the list of operators. A custom operator has none. */
typedef int rn_op_id;

enum {
    RN_NO_ID = 0
};

#define RN_ID(id) RN_ID_##id

typedef struct {
    const char *domain; /* "" for the default one */
    const char *name;
    const struct rn_op *op; /* NULL if the build leaves it out */
} rn_registry_entry;

typedef struct {
    const rn_registry_entry *entries; /* by id */
    rn_op_id count;

    /* Optional, and by id. rn_registry_get marks here each operator that it is asked for. */
    bool *is_needed;
} rn_registry;

/* Gives RN_NO_ID for a name that no build knows. */
rn_op_id rn_registry_find(const rn_registry *registry, const char *domain, const char *name);

/* Fails with RN_UNSUPPORTED, and names the operator, if the build leaves it out. */
RN_MUST_CHECK rn_status rn_registry_get(const rn_registry *registry, rn_op_id id,
                                        const struct rn_op **op);

#endif
