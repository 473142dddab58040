/* Gather, whose `infer` also serves a Gather from quantized blocks. */
#ifndef RN_MOVEMENT_GATHER_H
#define RN_MOVEMENT_GATHER_H

#include "ops/shared/params.h"

extern const rn_op rn_op_gather;

#endif
