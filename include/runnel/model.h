/*
 * A loaded model, and what it takes and gives. A model does not change, so any number of threads
 * may share it. Every pointer returned here is valid as long as the model.
 */
#ifndef RUNNEL_MODEL_H
#define RUNNEL_MODEL_H

#include "runnel/dim.h"
#include "runnel/status.h"
#include "runnel/tensor.h"

typedef struct rn_model rn_model;

/* One input or output of a model. */
typedef struct rn_port rn_port;

/* Free the model's sessions and close its streams first. NULL is allowed. */
RN_API void rn_model_free(rn_model *model);

/* Inputs that have a default are not counted. Old files have one for each weight. */
RN_API size_t rn_model_input_count(const rn_model *model);
RN_API size_t rn_model_output_count(const rn_model *model);

/* NULL when `index` is past the last one. */
RN_API const rn_port *rn_model_input(const rn_model *model, size_t index);
RN_API const rn_port *rn_model_output(const rn_model *model, size_t index);

/*
 * Inputs that have a default, which a session may bind but need not. The list leaves out those that
 * were pinned, though they are still found by name. NULL for what is not there. The shapes of the
 * model's outputs are those that follow from the defaults.
 */
RN_API size_t rn_model_default_input_count(const rn_model *model);
RN_API const rn_port *rn_model_default_input_at(const rn_model *model, size_t index);
RN_API const rn_port *rn_model_default_input(const rn_model *model, const char *name);

/* On failure the message lists what the model has. */
RN_API RN_MUST_CHECK rn_status rn_model_find_input(const rn_model *model, const char *name,
                                                   size_t *index);
RN_API RN_MUST_CHECK rn_status rn_model_find_output(const rn_model *model, const char *name,
                                                    size_t *index);

/*
 * Whether an input is a decoder's cache, which a session can append to in place, and if so the
 * output that is its next value. Both are [batch, heads, tokens, size].
 */
RN_API bool rn_model_find_cache(const rn_model *model, size_t input, size_t *output);

/*
 * The file's metadata: "producer_name", "producer_version", "domain", "model_version", "doc_string"
 * and "graph_name" where it has them, then its own properties. NULL for what is not there. A
 * property may repeat one of those keys, and is then found only by its index.
 */
RN_API size_t rn_model_metadata_count(const rn_model *model);
RN_API const char *rn_model_metadata_key(const rn_model *model, size_t index);
RN_API const char *rn_model_metadata_value(const rn_model *model, size_t index);
RN_API const char *rn_model_metadata(const rn_model *model, const char *key);

/* The main graph's own doc string, or "". */
RN_API const char *rn_model_graph_doc(const rn_model *model);

/*
 * The paths of the files that the model was loaded from, each once: the one given to rn_model_load,
 * if any, then the real paths of its external data. NULL when `index` is past the last one.
 */
RN_API size_t rn_model_file_count(const rn_model *model);
RN_API const char *rn_model_file(const rn_model *model, size_t index);

RN_API const char *rn_port_name(const rn_port *port);
RN_API rn_dtype rn_port_dtype(const rn_port *port);

/* The whole type for people to read, such as "float32" or "sequence(map(int64, float32))". */
RN_API const char *rn_port_type_text(const rn_port *port);

/*
 * What a container holds: index 0 stands for all items of a sequence or an optional, and a map has
 * RN_MAP_KEYS and RN_MAP_VALUES. NULL for any other index, and when the model does not say.
 */
RN_API const rn_port *rn_port_item(const rn_port *port, size_t index);

/* -1 when it is not known before a run. */
RN_API int rn_port_rank(const rn_port *port);

/* The fixed size of an axis, or -1 when it varies. `axis` must be below the rank. */
RN_API int64_t rn_port_size(const rn_port *port, int axis);

/* The size of an axis as a formula of the input symbols. `axis` must be below the rank. */
RN_API rn_dim rn_port_dim(const rn_port *port, int axis);

/* The shape for people to read, such as "[batch, past + seq, 64]". */
RN_API const char *rn_port_shape_text(const rn_port *port);

typedef struct rn_declared_axis {
    int64_t size;       /* negative when the file gives none */
    const char *symbol; /* the file's text, whatever it is, or "" */
} rn_declared_axis;

/*
 * Gives the shape as the file declares it, and returns its rank, or -1 if it declares none. An
 * output's is often stale, so runs do not follow it.
 */
RN_API int rn_port_declared_shape(const rn_port *port, const rn_declared_axis **axes);

#endif
