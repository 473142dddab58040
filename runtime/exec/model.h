/* What a model holds. The compiler builds one; after that it is only read, but for its variants. */
#ifndef RN_EXEC_MODEL_H
#define RN_EXEC_MODEL_H

#include "runnel/model.h"
#include "runtime/base/lock.h"
#include "runtime/exec/region.h"

#include <stdatomic.h>

struct rn_port {
    const char *name;
    const char *shape_text;
    rn_fact fact;
    const char *type_text;
    const rn_port *items; /* one for each of the fact's */
    int declared_rank;
    const rn_declared_axis *declared_axes;
};

/* A graph that is inferred, optimized, packed and numbered. */
typedef struct rn_executable {
    rn_arena arena;
    rn_arena packed; /* what operators prepared, which shares large blocks */
    rn_dims dims;
    rn_graph *graph;
    rn_region_params *regions; /* what a device has prepared */

    /* A variant's. */
    const void *key;
    size_t key_size;
    void *extension;
    atomic_size_t users;
    struct rn_executable *next;
} rn_executable;

/*
 * Reduces a graph to a part of it, with other inputs or outputs. `describe_input` acts on the
 * model's inputs. `cut` then gets the inferred graph, whose operators are expanded, and which is
 * the same whenever the inputs are described alike.
 */
typedef struct {
    const void *user;
    void (*describe_input)(const void *user, size_t index, rn_dims *dims, rn_fact *fact);
    rn_status (*cut)(const void *user, rn_graph *graph);
} rn_cutter;

/*
 * Another graph for a model, built from its description under other beliefs about its inputs. It
 * has the same outputs unless it is cut, and shares with the main one what that packed from the
 * file. All but the key is optional.
 */
typedef struct {
    const void *key; /* variants with the same bytes here are the same */
    size_t key_size;
    bool is_for_streams; /* it is optimized even if the model is not, for the streams' machine */
    void *user;

    /* Whether an executable with another key of the same size will do as well. */
    bool (*is_served_by)(void *user, const rn_executable *executable);

    /* Inputs with a default, by their indices in the model. They follow the other inputs. */
    const size_t *fed_defaults;
    size_t fed_default_count;

    /* The callbacks below see the graph that this leaves. */
    rn_cutter cutter;
    bool is_draft; /* for rn_model_draft to set */

    /*
     * Changes an input's fact. Giving it data, such as a part of executable->key, makes it a
     * constant.
     */
    rn_status (*describe_input)(void *user, size_t index, rn_executable *executable, rn_fact *fact);

    /*
     * An axis that the input or output is to have ahead of all others but those of size 1, or -1.
     */
    int (*outermost_axis)(void *user, bool is_output, size_t index);

    /* Adds to the finished executable, in its arena. */
    rn_status (*extend)(void *user, rn_executable *executable);
} rn_variant;

/* A list of named numbers: opsets, or how often rules fired. */
typedef struct rn_tally {
    const char *name;
    int64_t number;
    struct rn_tally *next;
} rn_tally;

typedef struct {
    const char *key;
    const char *value;
} rn_property;

struct rn_model {
    rn_allocator allocator;
    rn_arena *arena;
    rn_machine machine; /* without workers */
    const rn_device *device;
    rn_isa isa;
    int threads;

    rn_port *inputs; /* those that a run needs, and then defaults, pinned ones last */
    size_t input_count;
    size_t default_count; /* of those that are not pinned */
    rn_port *outputs;
    size_t output_count;
    rn_table default_inputs; /* ports by name, pinned ones included */

    const rn_property *metadata;
    size_t metadata_count;
    const char *graph_doc;
    const char **files;
    size_t file_count;
    size_t source_node_count;
    rn_tally *opsets;
    rn_tally *rule_firings;
    bool *needs_operator; /* by id: whether a graph had a node of it, if only for a while */

    /* It takes input axes with the same name to have the same size. */
    rn_executable *main;

    rn_lock variants_lock;
    rn_executable *variants;
    rn_table kept_shapes;
    rn_status (*build_variant)(rn_model *model, const rn_variant *variant,
                               rn_executable **executable);
};

/* NULL is allowed. */
void rn_executable_free(rn_executable *executable, const rn_allocator *allocator);

bool rn_executable_is_variant(const rn_executable *executable, const rn_variant *variant);

/*
 * Gets a variant, building it if the model does not have it, and holds it for the caller. Any
 * thread may call it. A variant that no one holds is freed once a few others have been used since.
 */
RN_MUST_CHECK rn_status rn_model_variant(const rn_model *model, const rn_variant *variant,
                                         const rn_executable **executable);

/* The same, but NULL if the model does not have it. */
const rn_executable *rn_model_find_variant(const rn_model *model, const rn_variant *variant);

/*
 * Builds a variant only as far as its cut, for the caller to study and to free. The data of its
 * large constants may not be read.
 */
RN_MUST_CHECK rn_status rn_model_draft(const rn_model *model, rn_variant variant,
                                       rn_executable **draft);

/* Only one who already holds a variant may hold it again. Neither takes a lock. */
void rn_executable_hold(const rn_executable *executable);
void rn_executable_let_go(const rn_executable *executable);

/*
 * For a variant's `extend`: a copy of a tensor without data that lasts as long as the model. NULL
 * when out of memory.
 */
const rn_tensor *rn_model_keep_shape(const rn_model *model, const rn_tensor *shape);

/* The inputs that a caller may feed: those that a run needs, and those that have a default. */
static inline size_t rn_model_feedable_count(const rn_model *model)
{
    return model->input_count + model->default_count;
}

RN_MUST_CHECK rn_status rn_model_find_feedable(const rn_model *model, const char *name,
                                               size_t *index);

/* Checks a caller's tensor against what an input takes, with a message that shows that. */
RN_MUST_CHECK rn_status rn_port_check(const rn_port *port, const rn_tensor *tensor);

/* The same, once it has made a scalar of one element that is given for a scalar. */
RN_MUST_CHECK rn_status rn_port_fit(const rn_port *port, rn_tensor *tensor);

/* Checks what the elements of such a tensor point at, once it has its data. */
RN_MUST_CHECK rn_status rn_port_check_contents(const rn_port *port, const rn_tensor *tensor);

/* Fails when `index` is past the last of `count` inputs or outputs, which `kind` says. */
RN_MUST_CHECK rn_status rn_check_port_index(size_t index, size_t count, const char *kind);

#endif
