/* The attributes of ScatterElements and ScatterND, and how they apply an update. */
#ifndef RN_MOVEMENT_SCATTER_H
#define RN_MOVEMENT_SCATTER_H

#include "runnel/tensor.h"

enum {
    RN_SCATTER_UPDATES = 2
};

typedef enum {
    RN_SCATTER_REPLACE,
    RN_SCATTER_ADD,
    RN_SCATTER_MULTIPLY,
    RN_SCATTER_KEEP_LARGER,
    RN_SCATTER_KEEP_SMALLER,
    RN_SCATTER_MEAN, /* it needs all the updates at once, so rn_scatter_update cannot do it */
} rn_scatter_reduction;

typedef struct {
    int64_t axis; /* ScatterElements only */
    rn_scatter_reduction reduction;
} rn_scatter_params;

/* Updates `length` elements of `target` with those of `source`. */
void rn_scatter_update(rn_scatter_reduction reduction, rn_dtype dtype, char *target,
                       const char *source, size_t length);

#endif
