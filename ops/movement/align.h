/* The params of Align, which only the upgrade of old opsets makes. */
#ifndef RN_MOVEMENT_ALIGN_H
#define RN_MOVEMENT_ALIGN_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t axis;
    bool only_vectors; /* anything else, and a vector that has no such axis to meet, is left be */
} rn_align_params;

#endif
