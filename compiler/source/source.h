/*
 * A model as its file describes it: values joined by name, nodes in any order, and attributes not
 * yet parsed. A loader fills this in; graphs are built from it, as often as they are needed. No
 * string is NULL, and an absent name is "".
 */
#ifndef RN_SOURCE_SOURCE_H
#define RN_SOURCE_SOURCE_H

#include "runnel/model.h"
#include "runtime/base/arena.h"
#include "runtime/base/mapping.h"
#include "runtime/exec/model.h"
#include "runtime/graph/attr.h"

/* A graph's input or output, as declared. */
typedef struct {
    const char *name;
    rn_dtype dtype; /* RN_DTYPE_UNKNOWN when not declared */
    int rank;       /* -1 when not declared */
    const rn_declared_axis *axes;
    const rn_fact *items; /* a container's; their types only, as files misstate their shapes */
} rn_source_port;

/* The data may be unaligned, and is never NULL. */
typedef struct {
    const char *name;
    rn_tensor tensor;
} rn_source_weight;

typedef struct {
    const char *name;
    const char *domain; /* "" for the default one, however the file spells it */
    const char *type;
    const char *overload;
    const char *const *inputs;
    size_t input_count;
    const char *const *outputs;
    size_t output_count;
    const rn_attr *attrs;
    size_t attr_count;
} rn_source_node;

typedef struct rn_source_graph {
    const rn_source_node *nodes;
    size_t node_count;
    const rn_source_weight *weights;
    size_t weight_count;
    const rn_source_port *inputs;
    size_t input_count;
    const rn_source_port *outputs;
    size_t output_count;
} rn_source_graph;

typedef struct {
    const char *domain;
    int64_t version;
} rn_source_opset;

/* A model-local function, whose ports have only names, or the graph that a builder has loaded. */
typedef struct {
    const char *domain;
    const char *name;
    const char *overload;
    rn_source_graph body;
    const rn_attr *defaults;
    size_t default_count;
    const rn_source_opset *opsets;
    size_t opset_count;

    /* For the domains that it does not import, if it is from a file that a builder has loaded. */
    const rn_source_opset *file_opsets;
    size_t file_opset_count;
} rn_source_function;

typedef struct rn_source_file {
    const char *path;     /* NULL for a copy of the caller's bytes */
    const char *location; /* what the model calls a file of external data, or NULL */
    rn_file_info info;    /* as it was when it was opened */
    rn_mapping mapping;
    struct rn_source_file *next;
} rn_source_file;

typedef struct rn_source {
    rn_arena arena;        /* holds all of the description, and this struct */
    rn_source_file *files; /* that weights point into, the latest first */
    size_t stored_bytes;   /* of those, or of what stands in for a file */
    bool maps_files;       /* or else they are read */
    bool has_aliases;      /* several locations lead to one file */
    rn_mapping entry;      /* of a cache, if that is where the description and its model lie */

    rn_source_graph graph;
    const rn_source_opset *opsets;
    size_t opset_count;
    const rn_source_function *functions;
    size_t function_count;
    rn_table function_index; /* not the loader's to fill */
    const rn_property *metadata;
    size_t metadata_count;
    const char *graph_doc; /* may be NULL */
} rn_source;

/* An empty source that takes its memory as `options`, which may be NULL, say. */
RN_MUST_CHECK rn_status rn_source_create(const rn_options *options, rn_source **source);

/* Closes its files too. NULL is allowed. */
void rn_source_free(rn_source *source);

/* Reads or maps a file, for as long as the source lives. So must `location`, unless it is NULL. */
RN_MUST_CHECK rn_status rn_source_add_file(rn_source *source, const char *path,
                                           const char *location, rn_mapping *mapping);

/* The paths of its files, the earliest first, in its arena. */
RN_MUST_CHECK rn_status rn_source_list_files(rn_source *source, const char ***paths, size_t *count);

/* Replaces `bytes` with a copy that is held like a file. The source then maps no files. */
RN_MUST_CHECK rn_status rn_source_add_copy(rn_source *source, rn_mapping *bytes);

/* Gives back all pages of files that are mapped. Whatever is still needed is read in again. */
void rn_source_evict(const rn_source *source);

/* Gives back the whole pages of a part of a file that was read, whose contents are then lost. */
void rn_source_discard(const rn_source *source, rn_mapping part);

/* Has a discarded part count towards the memory limit again, before it is filled. */
RN_MUST_CHECK rn_status rn_source_reclaim(const rn_source *source, rn_mapping part);

/* What rn_options_set_data_folder was given, or NULL. `options` may be NULL. */
const char *rn_options_data_folder(const rn_options *options);

#endif
