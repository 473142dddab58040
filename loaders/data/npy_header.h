/* The header of a .npy file: a signature, a version, and a Python dictionary. */
#ifndef LOADERS_DATA_NPY_HEADER_H
#define LOADERS_DATA_NPY_HEADER_H

#include "loaders/data/file.h"
#include "runnel/tensor.h"

enum {
    NPY_MAX_RANK = 64,
    NPY_HEADER_CAPACITY = 2048, /* enough to write the largest rank */
};

/* NumPy's letters for the two kinds of string. */
enum {
    NPY_CHARACTERS = 'U',
    NPY_BYTES = 'S',
};

typedef struct {
    rn_dtype dtype;
    char letter;
    size_t element_size; /* in the file */
    bool is_byte_swapped;
    bool is_fortran_order;
    int rank;
    int64_t shape[NPY_MAX_RANK];
    size_t data_offset; /* never past the end of the contents */
} npy_header;

bool npy_header_parse(byte_buffer contents, npy_header *header);

/* Writes the header for a tensor whose elements are stored as `type` says, and returns its size. */
size_t npy_header_format(const rn_tensor *tensor, const npy_header *type,
                         char buffer[NPY_HEADER_CAPACITY]);

#endif
