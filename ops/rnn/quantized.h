/* The products of a recurrent layer whose weights are bytes, and which quantizes as it goes. */
#ifndef RN_RNN_QUANTIZED_H
#define RN_RNN_QUANTIZED_H

#include "generated/chosen_operators.h"
#include "ops/kernels/quantization.h"
#include "ops/rnn/products.h"
#include "ops/rnn/recurrent.h"

/* A constant in a build without such layers, whose linker can then drop the integer products. */
static inline bool rn_cell_is_quantized(const rn_cell *cell)
{
    return RN_HAS(dynamic_quantize_lstm) && cell->is_quantized;
}

/* Prepares an rn_recurrent_weights, if the weights and their scaling are constants. */
RN_MUST_CHECK rn_status rn_quantized_prepare(rn_prepare *ctx);
extern const rn_packer rn_quantized_packer;

/* These two are like their namesakes in products.h. `inputs` are the node's. */
size_t rn_quantized_packed_size(const rn_kernels *kernels, const rn_recurrent_weights *weights);
void rn_quantized_bind(rn_recurrent_weights *weights, const rn_machine *machine,
                       const rn_tensor *const *inputs, char *memory);

/* What either product needs for up to `rows` rows. A multiple of RN_ALIGNMENT. */
size_t rn_quantized_scratch_size(const rn_kernels *kernels, const rn_recurrent_weights *weights,
                                 size_t rows, int threads);

/*
 * Quantizes the rows to `range`, or to their own when that is NULL, and multiplies. The output's
 * rows must adjoin. `bias` is the operator's, and may be NULL.
 */
void rn_quantized_multiply(rn_workers *workers, const rn_recurrent_matrix *matrix,
                           const float *bias, const rn_recurrent_rows *rows,
                           const rn_interval *range, char *scratch);

#endif
