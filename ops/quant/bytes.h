/* Bytes with one constant scale and zero point: the rn_quantization of Quantize and Dequantize. */
#ifndef RN_QUANT_BYTES_H
#define RN_QUANT_BYTES_H

#include "ops/kernels/quantization.h"
#include "runtime/graph/op.h"

static inline rn_dtype rn_quantization_dtype(const rn_quantization *quantization)
{
    return quantization->lowest < 0 ? RN_I8 : RN_U8;
}

/* Lookup's params. An entry's index is the input's bits. */
typedef struct {
    rn_dtype dtype; /* of the output */
    uint8_t entries[RN_BYTE_LEVELS];
} rn_lookup_params;

/* The unsigned levels that span an interval which holds 0, as DynamicQuantizeLinear has them. */
rn_quantization rn_quantization_fit(rn_interval range);

/* Quantizes an array on the machine's threads. */
void rn_bytes_quantize(const rn_machine *machine, const rn_quantization *quantization,
                       const float *input, uint8_t *output, size_t count);

#endif
