/* NumPy's .npz format: a ZIP archive of named .npy files. Messages name the path. */
#ifndef LOADERS_DATA_NPZ_H
#define LOADERS_DATA_NPZ_H

#include "runnel/tensor.h"

#include <stdbool.h>

/* What an archive holds. It owns the names and tensors; a caller who takes one leaves NULL. */
typedef struct {
    char **names;
    rn_tensor **tensors;
    size_t count;
} npz_arrays;

/*
 * Reads at least one array, stored or compressed. Together they may unpack to `memory_limit` bytes.
 * On failure there is nothing to free.
 */
bool npz_read(const char *path, size_t memory_limit, npz_arrays *arrays);
void npz_arrays_free(npz_arrays *arrays);

/*
 * Either the file gets all of the tensors, or it stays as it was. The items of a sequence are saved
 * as NAME.0 and so on, those of a map as NAME.keys and NAME.values, and an optional's as NAME.
 */
bool npz_write(const char *path, const char *const *names, const rn_tensor *const *tensors,
               size_t count);

#endif
