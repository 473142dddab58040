/* Finished graphs, described for freezing. */
#ifndef RN_GRAPH_FROZEN_H
#define RN_GRAPH_FROZEN_H

#include "runtime/dim/frozen.h"
#include "runtime/graph/graph.h"
#include "runtime/tensor/frozen.h"

extern const rn_type rn_attr_type;
extern const rn_type rn_fact_type;
extern const rn_type rn_value_type;
extern const rn_type rn_node_type;
extern const rn_type rn_graph_type;

/* A node without its place in the graph and its values, for a caller who only plans and runs it. */
extern const rn_type rn_lone_node_type;

/* Whether a run can read the data of a node's input, which it cannot once that is packed. */
bool rn_node_reads_input(const rn_node *node, int index);

/* The `list` of an operator that prepares nothing but bytes. */
void rn_list_prepared_bytes(rn_members *members, const rn_node *node);

/* RN_OP_PARAMS for params with raw attributes. Each member is an attribute of the same name. */
/* clang-format off */
#define RN_OP_RAW_PARAMS(type, specs)                                                    \
    RN_OP_PARAMS(type, specs),                                                           \
    .params_type = RN_IF_FREEZING((&(const rn_type){RN_TYPE_STRUCT, #type, sizeof(type), \
                                                    .list_by = rn_list_fields, .guide = (specs)}))
/* clang-format on */

/* For that macro. */
void rn_list_fields(rn_members *members, const void *params, const void *specs);

#endif
