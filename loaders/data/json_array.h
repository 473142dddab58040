/* JSON arrays as tensors. */
#ifndef LOADERS_DATA_JSON_ARRAY_H
#define LOADERS_DATA_JSON_ARRAY_H

#include "runnel/tensor.h"

#include <stdbool.h>

/* Which value is wanted from a file that may hold several by name. */
typedef struct {
    const char *name;

    /* Sees the name of each that is left out, and may fail. NULL lets them pass. */
    bool (*check_other)(void *context, const char *name);
    void *context;
} value_request;

/*
 * Reads a number, a bool, a string or nested arrays of them, or the requested member of an object.
 * An overflow or a lost fraction in `dtype` is a failure. RN_DTYPE_UNKNOWN asks for int64, float32
 * or strings, as the first element suggests.
 */
bool json_array_parse(const char *text, const value_request *request, rn_dtype dtype,
                      rn_tensor **tensor);

/* The same from a file, which the message names. */
bool json_array_read(const char *path, const value_request *request, rn_dtype dtype,
                     rn_tensor **tensor);

/* Whether a word of the command line is meant as JSON, though it may have a mistake. */
bool json_array_is_inline(const char *word);

#endif
