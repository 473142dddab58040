/* Looking over a model's description before anything is built from it. */
#ifndef RN_IMPORT_SURVEY_H
#define RN_IMPORT_SURVEY_H

#include "compiler/source/options.h"
#include "compiler/source/source.h"

/* What graphs come to once their functions are inlined, which can be far more than their file. */
typedef struct {
    size_t nodes;
    size_t bytes; /* of names and attributes */
    int depth;    /* of subgraphs and calls */
} rn_expansion;

/* Adds a graph's own nodes, leaving out their subgraphs and what they call. */
void rn_expansion_add_graph(rn_expansion *expansion, const rn_source_graph *graph);

/* Adds the elements of a function's node's attributes, which each call parses into tables anew. */
void rn_expansion_add_lists(rn_expansion *expansion, const rn_attr *attrs, size_t count);

/* Fails past any of the limits. */
RN_MUST_CHECK rn_status rn_expansion_check(const rn_expansion *expansion);

/*
 * Refuses a model that would expand past the limits, or whose nodes cannot all be resolved. One
 * message then lists all the operators that are lacking. `node_count` is that of the graph and its
 * subgraphs, as the file has them.
 */
RN_MUST_CHECK rn_status rn_source_survey(const rn_source *source, const rn_options *options,
                                         size_t *node_count);

#endif
