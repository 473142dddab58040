/* NumPy's .npy format: one array. Messages from the functions that take a path name it. */
#ifndef LOADERS_DATA_NPY_H
#define LOADERS_DATA_NPY_H

#include "loaders/data/file.h"
#include "runnel/tensor.h"

/* Reads versions 1 to 3, in either byte order, and in C or Fortran order. Never unpickles. */
bool npy_decode(byte_buffer contents, rn_tensor **tensor);
bool npy_read(const char *path, rn_tensor **tensor);

bool npy_encode(const rn_tensor *tensor, byte_buffer *contents);
bool npy_write(const char *path, const rn_tensor *tensor);

#endif
