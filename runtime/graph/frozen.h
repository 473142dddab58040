/* Finished graphs, described for freezing. */
#ifndef RN_GRAPH_FROZEN_H
#define RN_GRAPH_FROZEN_H

#include "runtime/dim/frozen.h"
#include "runtime/graph/graph.h"
#include "runtime/tensor/frozen.h"

extern const rn_type rn_fact_type;
extern const rn_type rn_node_type;
extern const rn_type rn_graph_type;

/* A node without its place in the graph and its values, for a caller who only plans and runs it. */
extern const rn_type rn_lone_node_type;

/* Whether a run can read the data of a node's input, which it cannot once that is packed. */
bool rn_node_reads_input(const rn_node *node, int index);

/* For an operator's `list`: params that hold no pointer and no size_t. */
void rn_list_plain_params(rn_members *members, const rn_node *node);

#endif
