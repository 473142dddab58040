/* Reading the elements of any dtype as numbers, and converting them without loss. */
#ifndef RN_BASE_ELEMENT_H
#define RN_BASE_ELEMENT_H

#include "runnel/tensor.h"

#include <stdbool.h>

/* The values are NumPy's letters for them. */
typedef enum {
    ELEMENT_UNKNOWN = 0,
    ELEMENT_BOOL = 'b',
    ELEMENT_FLOAT = 'f',
    ELEMENT_SIGNED = 'i',
    ELEMENT_UNSIGNED = 'u',
} element_kind;

/* `dtype` if NumPy has it, or else one that it has, and that holds the same values. */
rn_dtype rn_element_numpy_dtype(rn_dtype dtype);

element_kind rn_element_kind_of(rn_dtype dtype);

/* Whether the elements are further tensors. */
static inline bool dtype_is_container(rn_dtype dtype)
{
    return dtype == RN_DTYPE_SEQUENCE || dtype == RN_DTYPE_OPTIONAL || dtype == RN_DTYPE_MAP;
}

/* The dtype that NumPy writes with this letter and size, or RN_DTYPE_UNKNOWN. */
rn_dtype rn_element_dtype(char letter, size_t size);

/* Makes a copy in the 64-bit dtype that holds all of the tensor's values, if it has numbers. */
rn_status rn_elements_widen(const rn_tensor *tensor, rn_tensor **wide);

/* An element of a widened tensor. A long double holds every 64-bit integer exactly. */
long double rn_element_at(const rn_tensor *wide, size_t index);

/* Makes a copy in `dtype`. Floats may be rounded; an overflow or a lost fraction is a failure. */
rn_status rn_elements_convert(const rn_tensor *source, rn_dtype dtype, rn_tensor **converted);

#endif
