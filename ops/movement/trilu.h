/* Trilu's attributes. */
#ifndef RN_MOVEMENT_TRILU_H
#define RN_MOVEMENT_TRILU_H

#include <stdbool.h>

typedef struct {
    bool upper;
} rn_trilu_params;

#endif
