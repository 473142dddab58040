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
 * Reads a value from a .pb file, the form of ONNX's test data. The file does not say which kind of
 * value it holds, so `port` names the input or output that it is for; NULL means a plain tensor.
 */
RN_API RN_MUST_CHECK rn_status rn_tensor_load_pb(const char *path, const rn_port *port,
                                                 rn_tensor **tensor);

#endif
