/* Gemm: alpha A B + beta C. A float one is lowered to MatMul, which packs and fuses. */
#include "ops/linalg/matmul.h"

#include "ops/shared/operators.h"
#include "runtime/tensor/walker.h"

#include <math.h>

enum {
    ADDEND = 2
};

static const rn_attr_spec gemm_attrs[] = {
    RN_GEMM_PRODUCT_ATTRS,
    RN_ATTR_FLOAT(rn_gemm_params, beta, 1.0f),
    RN_ATTR_IGNORED("broadcast"),
    {0},
};

static rn_matmul_params product_params(const rn_infer *ctx)
{
    return rn_gemm_product(ctx->params, ctx->inputs[0]->rank);
}

static rn_status gemm_infer(rn_infer *ctx)
{
    RN_REQUIRE(ctx, ctx->inputs[1]->rank == 2, "B must be a matrix");

    rn_matmul_params product = product_params(ctx);
    RN_TRY(rn_matmul_infer(ctx, &product));

    const rn_fact *addend = ctx->inputs[ADDEND];
    if (addend == NULL) {
        return RN_OK;
    }

    int rank = ctx->inputs[0]->rank;
    bool fits = addend->rank <= rank;
    for (int axis = 0; fits && axis < addend->rank; axis++) {
        rn_dim size = ctx->outputs[0].shape[axis + rank - addend->rank];
        fits = rn_infer_may_equal(ctx, addend->shape[axis], size) ||
               rn_infer_may_equal(ctx, addend->shape[axis], rn_dim_int(1));
    }
    RN_REQUIRE(ctx, fits, "C does not broadcast to the shape of the product");
    return RN_OK;
}

static rn_status gemm_plan(rn_plan *ctx)
{
    rn_matmul_params product = product_params(ctx->infer);
    return rn_matmul_plan(ctx, &product);
}

static bool is_whole(float factor)
{
    return factor == truncf(factor) && fabsf(factor) < 0x1p63f;
}

/* Sets one element of the output from the product that stands there. `addend` may be NULL. */
static void combine(const rn_gemm_params *params, rn_tensor *output, size_t index,
                    const rn_tensor *addend, size_t addend_index)
{
    /* Doubles would drop the low bits of large integers. */
    if (rn_dtype_is_integer(output->dtype) && is_whole(params->alpha) && is_whole(params->beta)) {
        uint64_t *target = (uint64_t *)output->data + index;
        uint64_t term = addend != NULL ? ((const uint64_t *)addend->data)[addend_index] : 0;
        *target =
            (uint64_t)(int64_t)params->alpha * *target + (uint64_t)(int64_t)params->beta * term;
        return;
    }

    double sum = params->alpha * rn_tensor_real(output, index);
    if (addend != NULL) {
        sum += params->beta * rn_tensor_real(addend, addend_index);
    }
    rn_convert((char *)output->data + index * rn_dtype_size(output->dtype), output->dtype, &sum,
               RN_F64, 1);
}

static rn_status gemm_run(const rn_run *ctx)
{
    const rn_gemm_params *params = ctx->params;
    rn_tensor *output = ctx->outputs[0];
    rn_matmul_run(ctx, &(rn_epilogue){0}, NULL);

    /* As in BLAS, a beta of 0 means that C is not read, even if it holds NaN. */
    const rn_tensor *addend = params->beta != 0.0f ? ctx->inputs[ADDEND] : NULL;

    rn_walk walk;
    rn_walk_init(&walk, output->shape, output->rank);
    rn_walk_add_broadcast(&walk, addend != NULL ? addend->shape : output->shape,
                          addend != NULL ? addend->rank : 0);
    rn_walk_merge(&walk);

    rn_cursor row;
    for (rn_cursor_start(&row, &walk, 0, rn_walk_count(&walk)); row.length > 0;
         rn_cursor_next(&row)) {
        for (size_t i = 0; i < row.length; i++) {
            size_t addend_index = (size_t)row.offsets[0] + i * (size_t)rn_walk_row_stride(&walk, 0);
            combine(params, output, row.position + i, addend, addend_index);
        }
    }
    return RN_OK;
}

static rn_status gemm_stream(rn_timing *ctx)
{
    rn_matmul_params product = product_params(ctx->infer);
    return rn_matmul_stream(ctx, &product);
}

const rn_op rn_op_gemm = {
    .id = RN_ID(gemm),
    .name = "Gemm",
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_MATMUL_DTYPES, RN_SAME_DTYPE}, {RN_MATMUL_DTYPES, RN_SAME_DTYPE},
                 {RN_MATMUL_DTYPES, RN_SAME_DTYPE | RN_OPTIONAL}),
    RN_OP_PARAMS(rn_gemm_params, gemm_attrs),
    .infer = gemm_infer,
    .plan = gemm_plan,
    .run = gemm_run,
    .stream = gemm_stream,
};
