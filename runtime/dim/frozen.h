/* Formulas, described for freezing. A frozen one can be evaluated, printed and imported. */
#ifndef RN_DIM_FROZEN_H
#define RN_DIM_FROZEN_H

#include "runtime/base/members.h"

extern const rn_type rn_dim_type;

/* It keeps only the requirements, so no further formula can be made in it. */
extern const rn_type rn_dims_type;

#endif
