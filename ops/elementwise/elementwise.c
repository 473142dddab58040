/* What plain elementwise operators share: their chains, and the simplest block functions. */
#include "ops/elementwise/chain_plan.h"

#include <string.h>

void rn_block_unary(const rn_block *block)
{
    block->kernels->elementwise->unary[block->function->unary](block->operands[0].data,
                                                               block->output, block->count);
}

void rn_block_binary(const rn_block *block)
{
    block->kernels->elementwise->binary[block->function->binary](
        block->operands[0], block->operands[1], block->output, block->count);
}

void rn_block_real_f32(const rn_block *block)
{
    const float *input = block->operands[0].data;
    float *output = block->output;
    for (size_t i = 0; i < block->count; i++) {
        output[i] = (float)block->function->real(input[i]);
    }
}

void rn_block_real_f64(const rn_block *block)
{
    const double *input = block->operands[0].data;
    double *output = block->output;
    for (size_t i = 0; i < block->count; i++) {
        output[i] = block->function->real(input[i]);
    }
}

void rn_block_copy(const rn_block *block)
{
    memmove(block->output, block->operands[0].data, block->count * rn_dtype_size(block->dtype));
}

const rn_elementwise *rn_elementwise_of(const rn_op *op)
{
    return op->plan == rn_elementwise_plan ? op->data : NULL;
}

static rn_dtype dtype_to_compute_in(const rn_plan *ctx)
{
    const rn_elementwise *function = ctx->op->data;
    if (function->choose_dtype != NULL) {
        return function->choose_dtype(ctx->inputs);
    }

    rn_dtype dtype = ctx->inputs[0]->dtype;
    if (dtype == RN_STRING || (dtype == RN_BOOL && function->truth != NULL) ||
        (dtype == RN_I32 && function->i32 != NULL)) {
        return dtype;
    }
    return rn_dtype_is_float(dtype) || function->i64 != NULL ? rn_dtype_wide(dtype) : RN_F64;
}

static rn_status plan_variadic(rn_plan *ctx)
{
    static const rn_elementwise copy = {.any_dtype = rn_block_copy};

    const rn_elementwise *function = ctx->op->data;
    rn_function_link *links = RN_PLAN_NEW(ctx, rn_function_link, (size_t)ctx->input_count);
    int *input_count = RN_PLAN_NEW(ctx, int, 1);
    if (links == NULL || input_count == NULL) {
        return RN_FAIL_MEMORY();
    }
    *input_count = ctx->input_count;

    int link_count = 0;
    int so_far = 0;
    for (int i = 1; i < ctx->input_count; i++) {
        links[link_count] = (rn_function_link){function, ctx->params, {so_far, i}, 2};
        so_far = ctx->input_count + link_count++;
    }

    if (function->finish != NULL || link_count == 0) {
        const rn_elementwise *last = function->finish != NULL ? function->finish : &copy;
        links[link_count++] = (rn_function_link){last, input_count, {so_far}, 1};
    }
    return rn_chain_plan(ctx, links, link_count, dtype_to_compute_in(ctx));
}

rn_status rn_elementwise_plan(rn_plan *ctx)
{
    const rn_elementwise *function = ctx->op->data;
    if (function->is_variadic) {
        return plan_variadic(ctx);
    }

    rn_function_link link = {function, ctx->params, {0, 1, 2}, ctx->input_count};
    return rn_chain_plan(ctx, &link, 1, dtype_to_compute_in(ctx));
}
