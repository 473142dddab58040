/* What a program asks of a session before it is made. */
#ifndef ORT_SESSION_OPTIONS_H
#define ORT_SESSION_OPTIONS_H

#include "bindings/onnxruntime/named_values.h"
#include "bindings/onnxruntime/pairs.h"

#include <stdatomic.h>

/* All zeros is the defaults. */
struct OrtSessionOptions {
    int threads;
    bool uses_global_threads;
    bool skips_optimizer;
    atomic_bool is_load_cancelled;

    char *profile_prefix;  /* NULL unless runs are profiled */
    char *saved_path;      /* where to write the model, or NULL */
    OrtKeyValuePairs dims; /* sizes, in decimal, by the names of axes */
    OrtKeyValuePairs config;
    ort_named_values weights;    /* in place of the model's own */
    ort_named_values data_files; /* tensors of bytes, in place of files of external data */

    /* These only come back when they are asked for. */
    ExecutionMode execution_mode;
    bool has_no_memory_pattern;
};

#endif
