/* The header of a .npy file: a signature, a version, and a Python dictionary. */
#ifndef LOADERS_DATA_NPY_HEADER_H
#define LOADERS_DATA_NPY_HEADER_H

#include "loaders/data/file.h"
#include "runnel/tensor.h"

enum {
    NPY_MAX_RANK = 64,
    NPY_HEADER_CAPACITY = 2048, /* enough to write the largest rank */
};

typedef struct {
    rn_dtype dtype;
    bool is_byte_swapped;
    bool is_fortran_order;
    int rank;
    int64_t shape[NPY_MAX_RANK];
    size_t data_offset; /* never past the end of the contents */
} npy_header;

bool npy_header_parse(byte_buffer contents, npy_header *header);

/* Writes the header that goes before the tensor's data, and returns its size. */
size_t npy_header_format(const rn_tensor *tensor, char buffer[NPY_HEADER_CAPACITY]);

#endif
