/* The attributes of Gather and GatherElements. */
#ifndef RN_MOVEMENT_GATHER_H
#define RN_MOVEMENT_GATHER_H

#include <stdint.h>

typedef struct {
    int64_t axis;
} rn_gather_params;

#endif
