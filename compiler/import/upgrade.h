/* Bringing a node of an old opset to the one form that its operator knows. */
#ifndef RN_IMPORT_UPGRADE_H
#define RN_IMPORT_UPGRADE_H

#include "runtime/graph/graph.h"

/* How many inputs, and how many attributes, upgrades may add to a node. */
enum {
    RN_UPGRADE_ROOM = 6
};

/* A node on its way from a file into a graph. Both arrays have RN_UPGRADE_ROOM to spare, zeroed. */
typedef struct {
    rn_graph *graph;
    const char *type;
    int64_t opset;
    rn_value **inputs;
    int input_count;
    rn_attr *attrs;
    size_t attr_count;
    int output_count;
} rn_draft;

/* An operator that runs as another, which took over from it or has since become standard. */
typedef struct {
    const char *domain;
    const char *name;
    int first_opset;
    rn_op_id successor;
} rn_retired_op;

/* Ends in {0}. */
extern const rn_retired_op rn_retired_ops[];

/* RN_NO_ID unless the operator is a retired one. */
rn_op_id rn_successor_of(const char *domain, const char *name);

/* Upgrades a node of the default domain. */
RN_MUST_CHECK rn_status rn_upgrade(rn_draft *draft);

#endif
