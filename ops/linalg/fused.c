/* Checking a product's residual, and packing and unpacking its constant weights. */
#include "ops/linalg/fused.h"

#include "ops/shared/operands.h"
#include "ops/shared/running.h"

#include <string.h>

rn_status rn_infer_check_residual(rn_infer *ctx)
{
    const rn_fact *residual = ctx->inputs[RN_PRODUCT_RESIDUAL];
    const rn_fact *output = &ctx->outputs[0];
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, residual, output->shape, output->rank),
               "the value that is added to the result has another shape");
    return RN_OK;
}

rn_epilogue rn_fused_epilogue(const rn_run *ctx, const rn_fused *fused)
{
    const float *bias = rn_optional_data(ctx, RN_PRODUCT_BIAS);
    return (rn_epilogue){bias, fused->activation, fused->residual_last};
}

bool rn_machine_wants_blas(const rn_machine *machine)
{
    return machine->gemm == RN_GEMM_BLAS && !machine->is_batch_invariant;
}

bool rn_prepare_can_pack(const rn_prepare *ctx)
{
    const rn_fact *weights = ctx->inputs[RN_PRODUCT_WEIGHTS];
    return weights->data != NULL && rn_fact_count(weights) > 0 &&
           rn_dtype_wide(weights->dtype) == RN_F32 && !rn_machine_wants_blas(ctx->machine);
}

rn_status rn_prepare_packed(rn_prepare *ctx, size_t size, rn_pack_fn *pack, const void *layout)
{
    const rn_fact *weights = ctx->inputs[RN_PRODUCT_WEIGHTS];
    void *memory = rn_arena_allocate_bulk(ctx->arena, size);
    if (memory == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_buffer widened = {0};
    if (weights->dtype != RN_F32) {
        size_t count = (size_t)rn_fact_count(weights);
        RN_TRY(
            rn_buffer_reserve(&widened, &ctx->arena->allocator, rn_size_mul(count, sizeof(float))));
        rn_convert(widened.data, RN_F32, weights->data, weights->dtype, count);
    }

    ctx->prepared = pack(ctx, layout, widened.data != NULL ? widened.data : weights->data, memory);
    ctx->packed_inputs = 1U << RN_PRODUCT_WEIGHTS;
    ctx->unpackable_inputs = ctx->packed_inputs;
    rn_buffer_release(&widened, &ctx->arena->allocator);
    return RN_OK;
}

/* Converts to 16-bit floats at any alignment. */
static void narrow(char *target, rn_dtype dtype, const float *source, size_t count)
{
    uint16_t block[1024];

    for (size_t done = 0; done < count; done += RN_COUNT_OF(block)) {
        size_t length = RN_MIN(count - done, RN_COUNT_OF(block));
        rn_convert(block, dtype, source + done, RN_F32, length);
        memcpy(target + done * sizeof *block, block, length * sizeof *block);
    }
}

rn_status rn_unpack_floats(const rn_prepare *ctx, int input, rn_unpack_fn *unpack, void *target)
{
    const rn_fact *weights = ctx->inputs[input];
    if (weights->dtype == RN_F32) {
        unpack(ctx, input, target);
        return RN_OK;
    }

    size_t count = (size_t)rn_fact_count(weights);
    rn_buffer widened = {0};
    RN_TRY(rn_buffer_reserve(&widened, &ctx->arena->allocator, rn_size_mul(count, sizeof(float))));

    unpack(ctx, input, widened.data);
    narrow(target, weights->dtype, widened.data, count);
    rn_buffer_release(&widened, &ctx->arena->allocator);
    return RN_OK;
}
