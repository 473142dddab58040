/* The params of MatMul, none of which a file can set, and of Gemm; and the phases they share. */
#ifndef RN_LINALG_MATMUL_H
#define RN_LINALG_MATMUL_H

#include "ops/linalg/fused.h"

#define RN_MATMUL_DTYPES \
    (RN_FLOATS | RN_SET(RN_I32) | RN_SET(RN_I64) | RN_SET(RN_U32) | RN_SET(RN_U64))

/* All zeros is ONNX's MatMul. */
typedef struct {
    /* The operand, whose rank is at least 2, has its last two axes the other way round. */
    bool transpose_left;
    bool transpose_right;

    /* A factor of the product, before the bias. Only for nodes that compute in float32. */
    bool has_scale;
    float scale;

    rn_fused fused;
} rn_matmul_params;

static inline void rn_matmul_scale_by(rn_matmul_params *params, double factor)
{
    params->scale = (float)(params->has_scale ? params->scale * factor : factor);
    params->has_scale = true;
}

/* GroupedMatMul has MatMul's params, and these inputs after MatMul's two. */
enum {
    RN_GROUPED_INDICES = RN_PRODUCT_WEIGHTS + 1,
    RN_GROUPED_BIAS,
};

typedef struct {
    float alpha;
    float beta;
    bool trans_a;
    bool trans_b;
} rn_gemm_params;

/* The MatMul within a Gemm, without `alpha`. A vector is the same either way round. */
static inline rn_matmul_params rn_gemm_product(const rn_gemm_params *params, int left_rank)
{
    return (rn_matmul_params){.transpose_left = params->trans_a && left_rank > 1,
                              .transpose_right = params->trans_b};
}

/* A flag whose name in a file is not fit to be that of its field. */
/* clang-format off */
#define RN_ATTR_FLAG_AS(attr_name, params, field)                           \
    {.name = (attr_name), .type = RN_FIELD_BOOL, .kind = RN_ATTR_KIND_INTS, \
     .offset = offsetof(params, field)}

/* Gemm's attributes but `beta`, for params that begin with an rn_gemm_params. */
#define RN_GEMM_PRODUCT_ATTRS                           \
    RN_ATTR_FLOAT(rn_gemm_params, alpha, 1.0f),         \
    RN_ATTR_FLAG_AS("transA", rn_gemm_params, trans_a), \
    RN_ATTR_FLAG_AS("transB", rn_gemm_params, trans_b)
/* clang-format on */

RN_MUST_CHECK rn_status rn_matmul_infer(rn_infer *ctx, const rn_matmul_params *params);
RN_MUST_CHECK rn_status rn_matmul_plan(rn_plan *ctx, const rn_matmul_params *params);

/* Packs a constant right operand, for an operator whose params are rn_matmul_params. */
RN_MUST_CHECK rn_status rn_matmul_prepare(rn_prepare *ctx);
void rn_matmul_list(struct rn_members *members, const rn_node *node);
extern const rn_packer rn_matmul_packer;

/*
 * Reads inputs 0 and 1, or in place of the second what was prepared: an array of rn_weights,
 * scaled, with one for each of its matrices. `residual` may be NULL.
 */
void rn_matmul_run(const rn_run *ctx, const rn_epilogue *epilogue, const float *residual);

/* The right operand's first matrix, given its last two sizes. A vector is [k, 1]. */
rn_matrix rn_matmul_right_matrix(const rn_matmul_params *params, int64_t rows, int64_t columns);

/* Packs one matrix of the right operand, and scales it. */
rn_weights rn_matmul_pack(const rn_kernels *kernels, rn_workers *workers,
                          const rn_matmul_params *params, const rn_matrix *matrix, float *panels);

/* The `stream` rule, and the `run_group` of a prepared MatMul. */
RN_MUST_CHECK rn_status rn_matmul_stream(rn_timing *ctx, const rn_matmul_params *params);
RN_MUST_CHECK rn_status rn_matmul_run_group(const rn_run *const *calls, size_t count);

#endif
