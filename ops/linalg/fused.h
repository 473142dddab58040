/*
 * What MatMul and the convolutions share: weights packed ahead, and work fused after the product.
 */
#ifndef RN_LINALG_FUSED_H
#define RN_LINALG_FUSED_H

#include "ops/kernels/gemm.h"
#include "runtime/graph/op.h"

/*
 * The inputs of all these operators. The bias has an element for each index of the output's
 * channel axis, which for MatMul is the last. The residual has the output's shape.
 */
enum {
    RN_PRODUCT_INPUT,
    RN_PRODUCT_WEIGHTS,
    RN_PRODUCT_BIAS,
    RN_PRODUCT_RESIDUAL,
    RN_PRODUCT_INPUT_COUNT,
};

/* Rules set this, and give a residual, only to nodes that compute in float32. */
typedef struct {
    rn_activation activation;
    bool residual_last; /* it is added after the activation */
} rn_fused;

/*
 * Call once the output is set. A rule fuses a residual whose shape is the same formula as the
 * output's, but a file may give one name to sizes that differ.
 */
RN_MUST_CHECK rn_status rn_infer_check_residual(rn_infer *ctx);

rn_epilogue rn_fused_epilogue(const rn_run *ctx, const rn_fused *fused);

/* Whether all float32 products must go through OpenBLAS. */
bool rn_machine_wants_blas(const rn_machine *machine);

/* Whether the weights are constant and not empty, and the packed kernels will read them. */
bool rn_prepare_can_pack(const rn_prepare *ctx);

/* Packs `weights`, which are float32 at any alignment, into `memory`. Returns what `run` gets. */
typedef const void *rn_pack_fn(const rn_prepare *ctx, const void *layout, const void *weights,
                               void *memory);

/*
 * Calls `pack` with `layout` and `size` bytes of the model's memory, and sets the results of
 * `prepare`. The weights count as unpackable.
 */
RN_MUST_CHECK rn_status rn_prepare_packed(rn_prepare *ctx, size_t size, rn_pack_fn *pack,
                                          const void *layout);

/* Writes a packed input to `target` as float32, at any alignment. */
typedef void rn_unpack_fn(const rn_prepare *ctx, int input, void *target);

/* A packer's `unpack` for an input that was packed as float32, whatever its own dtype. */
RN_MUST_CHECK rn_status rn_unpack_floats(const rn_prepare *ctx, int input, rn_unpack_fn *unpack,
                                         void *target);

#endif
