/* Dims that are plain integers. */
#include "runtime/dim/dim.h"

rn_dim rn_dim_int(int64_t value)
{
    return (rn_dim){.constant = value};
}

bool rn_dim_get_int(rn_dim dim, int64_t *value)
{
    if (value != NULL && rn_dim_is_int(dim)) {
        *value = dim.constant;
    }
    return rn_dim_is_int(dim);
}
