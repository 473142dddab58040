/*
 * Turning unpacked protobuf messages into an rn_source. What these calls produce lives as long as
 * the source, and holds no pointer into the messages.
 */
#ifndef RN_ONNX_READER_H
#define RN_ONNX_READER_H

#include "compiler/source/options.h"
#include "compiler/source/source.h"
#include "proto/onnx.pb-c.h"
#include "runtime/base/table.h"
#include "runtime/os/path.h"

/* Lists of attributes and of opsets are searched from their start, for each node. */
enum {
    RN_ONNX_MAX_SEARCHED = 1024
};

typedef struct {
    rn_source *source;
    rn_arena scratch; /* the messages, and all else that ends with the load */
    rn_mapping file;
    bool copies_file; /* for a model in memory, whose bytes are otherwise borrowed */

    const char *path;        /* NULL for a model in memory */
    const char *data_folder; /* for a model in memory; may be NULL */
    rn_table data_files;
    rn_table supplied_weights; /* the options' pins, by name */
    rn_table supplied_files;

    size_t densified_bytes;
    bool has_lost_a_string; /* for lack of memory; checked once, at the end */
} rn_onnx_reader;

/* Copies. NULL becomes "", and so does a string that there is no memory for. */
const char *rn_onnx_keep_string(rn_onnx_reader *reader, const char *string);

/* The same. The string ends at the first NUL among the bytes, if there is one. */
const char *rn_onnx_keep_bytes(rn_onnx_reader *reader, ProtobufCBinaryData bytes);

/* The same, with "" for either spelling of the default domain. */
const char *rn_onnx_keep_domain(rn_onnx_reader *reader, const char *domain);

/* Copies the elements of a tensor of strings. NULL when out of memory. */
rn_string *rn_onnx_keep_strings(rn_onnx_reader *reader, const ProtobufCBinaryData *list,
                                size_t count);

/* Fails, with the type's name, on an element type that this build lacks. */
RN_MUST_CHECK rn_status rn_onnx_read_dtype(int32_t number, rn_dtype *dtype);

/* Gives a fact of unknown rank. `type` may be NULL, for one that is not declared. */
RN_MUST_CHECK rn_status rn_onnx_read_type(rn_onnx_reader *reader, const RnOnnx__Type *type,
                                          rn_fact *fact);

/* The data stays in its file wherever it has the right form there, so it may be unaligned. */
RN_MUST_CHECK rn_status rn_onnx_read_tensor(rn_onnx_reader *reader, const RnOnnx__Tensor *message,
                                            rn_tensor *tensor);

/* Reads a sequence or an optional, as `dtype` says; and a map. Their form is not checked. */
RN_MUST_CHECK rn_status rn_onnx_read_list(rn_onnx_reader *reader, const RnOnnx__Sequence *message,
                                          rn_dtype dtype, rn_tensor *list);
RN_MUST_CHECK rn_status rn_onnx_read_map(rn_onnx_reader *reader, const RnOnnx__Map *message,
                                         rn_tensor *map);

/* Makes the tensor dense. */
RN_MUST_CHECK rn_status rn_onnx_read_sparse_tensor(rn_onnx_reader *reader,
                                                   const RnOnnx__SparseTensor *message,
                                                   rn_tensor *tensor);

/* Fills the reader's tables of what `options`, which may be NULL, supply. */
RN_MUST_CHECK rn_status rn_onnx_index_supplies(rn_onnx_reader *reader, const rn_options *options);

/* Copies an entry of those tables into the source. */
RN_MUST_CHECK rn_status rn_onnx_keep_supply(rn_onnx_reader *reader, const rn_pin *supply,
                                            rn_tensor *copy);

/* Reads a weight, or else takes the one that was supplied for it. Its name is set in any case. */
RN_MUST_CHECK rn_status rn_onnx_read_dense_weight(rn_onnx_reader *reader,
                                                  const RnOnnx__Tensor *message,
                                                  rn_source_weight *weight);

/* Finds the file that a relative location names. */
RN_MUST_CHECK rn_status rn_onnx_find_data_file(const rn_onnx_reader *reader, const char *location,
                                               char real_path[RN_PATH_CAPACITY]);

/* Points a described tensor at its bytes in another file. */
RN_MUST_CHECK rn_status rn_onnx_read_external_data(rn_onnx_reader *reader,
                                                   const RnOnnx__Tensor *message,
                                                   rn_tensor *tensor);

RN_MUST_CHECK rn_status rn_onnx_read_attrs(rn_onnx_reader *reader,
                                           RnOnnx__Attribute *const *messages, size_t count,
                                           const rn_attr **attrs);

/* Adds each name that a graph or its subgraphs read or give out. False when out of memory. */
RN_MUST_CHECK bool rn_onnx_note_uses(const RnOnnx__Graph *graph, rn_arena *arena, rn_table *uses);

RN_MUST_CHECK rn_status rn_onnx_read_graph(rn_onnx_reader *reader, const RnOnnx__Graph *message,
                                           rn_source_graph *graph);

RN_MUST_CHECK rn_status rn_onnx_read_function_body(rn_onnx_reader *reader,
                                                   const RnOnnx__Function *message,
                                                   rn_source_graph *body);

/* Fills in the reader's source. */
RN_MUST_CHECK rn_status rn_onnx_read_model(rn_onnx_reader *reader, const RnOnnx__Model *message);

/* Reads the reader's file into its source, or else into `tensor` if that is not NULL. */
RN_MUST_CHECK rn_status rn_onnx_read_file(rn_onnx_reader *reader, const rn_options *options,
                                          rn_tensor *tensor);

#endif
