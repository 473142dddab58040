/*
 * Making a model in C. It is optimized, run and streamed like one that is loaded from a file.
 *
 * One thread uses a builder and its subgraphs at a time. A builder copies all that it is given, and
 * holds its first failure: from then on its functions do nothing, return NULL and accept those
 * NULLs, so a model needs one check, of rn_builder_finish.
 */
#ifndef RUNNEL_BUILDER_H
#define RUNNEL_BUILDER_H

#include "runnel/attributes.h"
#include "runnel/model.h"
#include "runnel/options.h"

typedef struct rn_builder rn_builder;

/* A value of the model in the making. Its builder owns it. */
typedef struct rn_wire rn_wire;

typedef struct rn_wires {
    const rn_wire *const *at;
    size_t count;
} rn_wires;

#define RN_WIRES(...) RN_LIST(rn_wires, const rn_wire *, __VA_ARGS__)
#define RN_NO_WIRES RN_LIST_OVER(rn_wires, NULL, 0)

/* `options`, which may be NULL, are copied and apply as to a load. Free it with rn_builder_free. */
RN_API RN_MUST_CHECK rn_status rn_builder_create(const rn_options *options, rn_builder **builder);

/* Frees its wires and subgraphs too, but not a model that it has made. NULL is allowed. */
RN_API void rn_builder_free(rn_builder *builder);

/*
 * `shape` lists sizes and symbols, such as "[batch, 80, time]"; "?" is a size without a name. "[]"
 * is a scalar, and NULL leaves even the rank open.
 */
RN_API const rn_wire *rn_builder_input(rn_builder *builder, const char *name, rn_dtype dtype,
                                       const char *shape);

/* A weight: a copy of `value`. `name` may be NULL. */
RN_API const rn_wire *rn_builder_constant(rn_builder *builder, const char *name,
                                          const rn_tensor *value);

/* A constant of rank 0. An integer dtype must hold the value exactly. */
RN_API const rn_wire *rn_builder_scalar(rn_builder *builder, rn_dtype dtype, double value);

/* A constant list of int64, as operators take shapes and axes. */
RN_API const rn_wire *rn_builder_ints(rn_builder *builder, rn_ints values);

/*
 * Adds a node and returns its first output. The default domain, "", follows rn_options_set_opset,
 * and any other its newest opset. A NULL input is an optional one that is left out.
 */
RN_API const rn_wire *rn_builder_apply(rn_builder *builder, const char *domain, const char *name,
                                       rn_wires inputs, rn_attributes attributes);

/* The same for a node of `output_count` outputs, which are stored in `outputs`. */
RN_API void rn_builder_apply_many(rn_builder *builder, const char *domain, const char *name,
                                  rn_wires inputs, rn_attributes attributes,
                                  const rn_wire **outputs, size_t output_count);

/* A wire, and the name of the value that it stands for in a file's graph. */
typedef struct rn_joint {
    const char *name;
    const rn_wire *wire;
} rn_joint;

typedef struct rn_joints {
    const rn_joint *at;
    size_t count;
} rn_joints;

/*
 * Adds the graph of a .onnx file, which keeps its own opsets, and the file's metadata. `inputs`
 * feed some of its inputs. Each of the others becomes the model's next input, as the file declares
 * it, unless the model has one of that name. Each of `outputs` names an output or another value of
 * the file, and gets its wire. In a subgraph, the file's graph becomes part of that body.
 */
RN_API void rn_builder_load(rn_builder *builder, const char *path, rn_joints inputs,
                            rn_joint *outputs, size_t output_count);

/* Makes `wire` the next output. */
RN_API void rn_builder_output(rn_builder *builder, const char *name, const rn_wire *wire);

/* Sets what rn_model_metadata gives for `key`. */
RN_API void rn_builder_set_metadata(rn_builder *builder, const char *key, const char *value);

/*
 * A builder for a body of If, Loop or Scan, which may also use the wires of the graphs around it.
 * `builder` owns it and shares its failures. It is neither finished nor freed by itself.
 */
RN_API rn_builder *rn_builder_subgraph(rn_builder *builder);

/* Hands a subgraph to a node of the builder that made it. */
RN_API rn_attribute rn_graph_attribute(const char *name, const rn_builder *subgraph);

/*
 * Reports the builder's failure, or checks the operators, dtypes and shapes and makes a model for
 * the caller to free. On failure the model is set to NULL. Either way, the builder takes no more.
 */
RN_API RN_MUST_CHECK rn_status rn_builder_finish(rn_builder *builder, rn_model **model);

#endif
