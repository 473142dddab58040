/* Recognizing the files that people mistake for an ONNX file or its data. */
#ifndef RN_ONNX_MISTAKEN_H
#define RN_ONNX_MISTAKEN_H

#include "runtime/base/mapping.h"

#include <stdbool.h>

/*
 * A sentence on what the file is and what to do about it, or NULL. It goes by the first few bytes,
 * so ask only about a file that has already failed to be read.
 */
const char *rn_onnx_explain_mistaken_file(rn_mapping file);

/* Data files have no form to fail, so a pointer would be taken for a small weight's bytes. */
bool rn_onnx_is_lfs_pointer(rn_mapping file);

#endif
