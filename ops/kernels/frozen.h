/* What kernels make of weights, described for freezing. Each description is beside its packer. */
#ifndef RN_KERNELS_FROZEN_H
#define RN_KERNELS_FROZEN_H

#include "runtime/base/members.h"

extern const rn_type rn_weights_type;
extern const rn_type rn_conv_shape_type;
extern const rn_type rn_packed_conv_type;
extern const rn_type rn_winograd_type;
extern const rn_type rn_integer_conv_type;
extern const rn_type rn_fft_type;

#endif
