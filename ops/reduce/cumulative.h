/* The attributes of CumSum and CumProd. */
#ifndef RN_REDUCE_CUMULATIVE_H
#define RN_REDUCE_CUMULATIVE_H

#include <stdbool.h>

typedef struct {
    bool exclusive;
    bool reverse;
} rn_cumulative_params;

#endif
