/* The attributes of ScatterElements and ScatterND. */
#ifndef RN_MOVEMENT_SCATTER_H
#define RN_MOVEMENT_SCATTER_H

#include <stdint.h>

enum {
    RN_SCATTER_UPDATES = 2
};

typedef enum {
    RN_SCATTER_REPLACE,
    RN_SCATTER_ADD,
    RN_SCATTER_MULTIPLY,
    RN_SCATTER_KEEP_LARGER,
    RN_SCATTER_KEEP_SMALLER,
} rn_scatter_reduction;

typedef struct {
    int64_t axis; /* ScatterElements only */
    rn_scatter_reduction reduction;
} rn_scatter_params;

#endif
