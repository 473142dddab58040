/* Lookup, QuantizedAdd and QuantizedMul: elementwise work from bytes to bytes. */
#include "ops/elementwise/elementwise.h"
#include "ops/quant/bytes.h"
#include "ops/quant/rounding.h"
#include "ops/shared/operators.h"
#include "runtime/tensor/walker.h"

static rn_status lookup_infer(rn_infer *ctx)
{
    const rn_lookup_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];
    return rn_infer_output(ctx, 0, params->dtype, input->shape, input->rank);
}

static void look_up_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const rn_lookup_params *params = ctx->params;
    ctx->machine->kernels->quantization->look_up(
        params->entries, (const uint8_t *)ctx->inputs[0]->data + begin,
        (uint8_t *)ctx->outputs[0]->data + begin, end - begin);
}

static rn_status lookup_run(const rn_run *ctx)
{
    rn_workers_for(ctx->machine->workers, rn_tensor_count(ctx->inputs[0]), RN_QUANT_GRAIN,
                   look_up_range, (void *)ctx);
    return RN_OK;
}

const rn_op rn_op_lookup = {
    .id = RN_ID(lookup),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "Lookup",
    .flags = RN_OP_PURE | RN_OP_ELEMENTWISE,
    RN_OP_INPUTS({RN_QUANT_BYTES, RN_IN_PLACE}),
    RN_OP_PARAMS(rn_lookup_params, NULL),
    .infer = lookup_infer,
    .run = lookup_run,
    .stream = rn_stream_each_frame,
};

static rn_status arithmetic_infer(rn_infer *ctx)
{
    const rn_byte_arithmetic *arithmetic = ctx->params;
    return rn_elementwise_infer_as(ctx, rn_quantization_dtype(&arithmetic->result));
}

/* The kernel's left operand is one that moves along a row, and if both do, the larger. */
typedef struct {
    rn_walk walk;
    int left;
    rn_byte_arithmetic arithmetic;
    size_t period; /* of the right operand within a row; 0 if it does not repeat */
} arithmetic_plan;

/* Makes one row of all those that meet the same right operand, such as a gate for each channel. */
static void join_rows(arithmetic_plan *plan)
{
    rn_walk *walk = &plan->walk;
    int last = walk->rank - 1;
    int64_t *left = walk->strides[plan->left];
    int64_t *right = walk->strides[1 - plan->left];

    plan->period = right[last] == 0;
    if (last > 0 && right[last] == 1 && right[last - 1] == 0 &&
        left[last - 1] == walk->shape[last]) {
        plan->period = (size_t)walk->shape[last];
        walk->shape[last - 1] *= walk->shape[last];
        left[last - 1] = 1;
        walk->rank--;
    }
}

static rn_status arithmetic_make_plan(rn_plan *ctx)
{
    const rn_byte_arithmetic *params = ctx->params;
    arithmetic_plan *plan = RN_PLAN_NEW(ctx, arithmetic_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_walk_init(&plan->walk, ctx->outputs[0]->shape, ctx->outputs[0]->rank);
    rn_walk_add_broadcast(&plan->walk, ctx->inputs[0]->shape, ctx->inputs[0]->rank);
    rn_walk_add_broadcast(&plan->walk, ctx->inputs[1]->shape, ctx->inputs[1]->rank);
    rn_walk_merge(&plan->walk);

    plan->arithmetic = *params;
    if (rn_walk_row_stride(&plan->walk, 0) == 0 ||
        (rn_walk_row_stride(&plan->walk, 1) != 0 &&
         rn_tensor_count(ctx->inputs[0]) < rn_tensor_count(ctx->inputs[1]))) {
        plan->left = 1;
        plan->arithmetic.left = params->right;
        plan->arithmetic.right = params->left;
    }
    join_rows(plan);

    ctx->plan = plan;
    ctx->flops = (double)rn_tensor_count(ctx->outputs[0]);
    return RN_OK;
}

static void combine_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const arithmetic_plan *plan = ctx->plan;
    int left = plan->left;
    int right = 1 - left;

    rn_cursor row;
    for (rn_cursor_start(&row, &plan->walk, begin, end); row.length > 0; rn_cursor_next(&row)) {
        ctx->machine->kernels->quantization->combine(
            &plan->arithmetic, (const uint8_t *)ctx->inputs[left]->data + row.offsets[left],
            (const uint8_t *)ctx->inputs[right]->data + row.offsets[right],
            plan->period > 0 ? plan->period : row.length,
            (uint8_t *)ctx->outputs[0]->data + row.position, row.length);
    }
}

static rn_status arithmetic_run(const rn_run *ctx)
{
    const arithmetic_plan *plan = ctx->plan;
    size_t whole_periods = rn_size_round_up(RN_QUANT_GRAIN, RN_MAX(plan->period, 1));
    rn_workers_for(ctx->machine->workers, rn_tensor_count(ctx->outputs[0]), whole_periods,
                   combine_range, (void *)ctx);
    return RN_OK;
}

#define BYTE_ARITHMETIC                                                         \
    .domain = RN_PRIVATE_DOMAIN, .flags = RN_OP_PURE | RN_OP_ELEMENTWISE,       \
    RN_OP_INPUTS({RN_QUANT_BYTES, RN_IN_PLACE}, {RN_QUANT_BYTES, RN_IN_PLACE}), \
    RN_OP_PARAMS(rn_byte_arithmetic, NULL), .infer = arithmetic_infer,          \
    .plan = arithmetic_make_plan, .run = arithmetic_run, .stream = rn_stream_each_frame

const rn_op rn_op_quantized_add = {
    .id = RN_ID(quantized_add),
    .name = "QuantizedAdd",
    BYTE_ARITHMETIC,
};

const rn_op rn_op_quantized_mul = {
    .id = RN_ID(quantized_mul),
    .name = "QuantizedMul",
    BYTE_ARITHMETIC,
};
