/*
 * Reading ONNX files. Any thread may call these. The caller frees the result, with rn_model_free or
 * rn_tensor_free; on failure it is set to NULL.
 */
#ifndef RUNNEL_LOAD_H
#define RUNNEL_LOAD_H

#include "runnel/model.h"
#include "runnel/options.h"

/*
 * Loads a .onnx file and its external data. The model no longer depends on the files when this
 * returns, unless rn_options_set_map_files was used. `options` may be NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_model_load(const char *path, const rn_options *options,
                                             rn_model **model);

/* Loads the bytes of a .onnx file, which are borrowed, and must outlive the model unchanged. */
RN_API RN_MUST_CHECK rn_status rn_model_load_memory(const void *bytes, size_t size,
                                                    const rn_options *options, rn_model **model);

/*
 * The same for bytes that the caller will free. The model copies them, and drops each weight from
 * its copy once it is packed. Its external data is read, and never mapped.
 */
RN_API RN_MUST_CHECK rn_status rn_model_load_copy(const void *bytes, size_t size,
                                                  const rn_options *options, rn_model **model);

/*
 * Options that stand in for parts of a file. They copy what they are given, and the latest for a
 * name counts. A name that the file lacks is passed over, so one set can serve several models.
 */

/* Replaces the weight called `name`. A load fails unless both have the same dtype and shape. */
RN_API RN_MUST_CHECK rn_status rn_options_supply_weight(rn_options *options, const char *name,
                                                        const rn_tensor *value);

/* Gives the contents of the file that the model's external data calls `location`. */
RN_API RN_MUST_CHECK rn_status rn_options_supply_data_file(rn_options *options,
                                                           const char *location, const void *bytes,
                                                           size_t size);

/* Fixes the size of the input axes called `symbol`, as rn_options_pin_dim does. */
RN_API RN_MUST_CHECK rn_status rn_options_supply_dim(rn_options *options, const char *symbol,
                                                     int64_t size);

/*
 * Reads a value from a .pb file, the form of ONNX's test data. The file does not say which kind of
 * value it holds, so `port` names the input or output that it is for; NULL means a plain tensor.
 */
RN_API RN_MUST_CHECK rn_status rn_tensor_load_pb(const char *path, const rn_port *port,
                                                 rn_tensor **tensor);

#endif
