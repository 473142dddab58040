/* The attributes of CumSum, CumProd and LogCumSumExp. */
#ifndef RN_REDUCE_CUMULATIVE_H
#define RN_REDUCE_CUMULATIVE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool exclusive;
    bool reverse;
} rn_cumulative_params;

typedef struct {
    int64_t axis;
    bool reverse; /* only gradients set this */
} rn_log_cumulative_params;

#endif
