/* NumPy's strings: cells of one width, padded with zeros, of UTF-32 characters or of bytes. */
#ifndef LOADERS_DATA_NPY_STRINGS_H
#define LOADERS_DATA_NPY_STRINGS_H

#include "loaders/data/npy_header.h"

/*
 * Lists `count` cells as strings, with their bytes in the same block, which the caller frees.
 * Characters become UTF-8; main() has the C library write that.
 */
bool npy_strings_decode(const npy_header *header, const char *cells, size_t count,
                        rn_string **strings);

/* Chooses the cells for a tensor: characters, unless one of its strings is not UTF-8. */
bool npy_strings_measure(const rn_tensor *tensor, npy_header *header);

/* Fills such cells, which start as zeros. */
void npy_strings_encode(const rn_tensor *tensor, const npy_header *header, char *cells);

#endif
