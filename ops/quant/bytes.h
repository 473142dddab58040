/* Bytes with one constant scale and zero point: the rn_levels of Quantize and Dequantize. */
#ifndef RN_QUANT_BYTES_H
#define RN_QUANT_BYTES_H

#include "ops/kernels/levels.h"
#include "runtime/graph/op.h"

static inline rn_dtype rn_levels_dtype(const rn_levels *levels)
{
    return levels->lowest < 0 ? RN_I8 : RN_U8;
}

/* The unsigned levels that span an interval which holds 0, as DynamicQuantizeLinear has them. */
rn_levels rn_levels_fit(rn_interval range);

/* Quantizes an array on the machine's threads. */
void rn_bytes_quantize(const rn_machine *machine, const rn_levels *levels, const float *input,
                       uint8_t *output, size_t count);

#endif
