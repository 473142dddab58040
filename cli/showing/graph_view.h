/* Showing the "graph" of the report that runnel/inspect.h describes, on stdout. */
#ifndef CLI_SHOWING_GRAPH_VIEW_H
#define CLI_SHOWING_GRAPH_VIEW_H

#include <cJSON.h>

/* One line for each node, with subgraphs indented under the nodes that hold them. */
void graph_print_listing(const cJSON *graph);

/* A drawing in Graphviz's DOT language. Constants are left out. */
void graph_print_dot(const cJSON *graph);

#endif
