/* Range: evenly spaced numbers, from a start up to a limit. */
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

#include <math.h>

enum {
    START,
    LIMIT,
    DELTA,
    OPERAND_COUNT,
};

/* Each element is computed in float64 and rounded once, which no stash type would better. */
static const rn_attr_spec range_attrs[] = {
    RN_ATTR_IGNORED("stash_type"),
    {0},
};

static rn_status infer_from_floats(rn_infer *ctx)
{
    rn_dtype dtype = ctx->inputs[START]->dtype;
    double span = rn_fact_real(ctx->inputs[LIMIT], 0) - rn_fact_real(ctx->inputs[START], 0);
    double delta = rn_fact_real(ctx->inputs[DELTA], 0);
    RN_REQUIRE(ctx, delta != 0, "delta is 0");

    double count = ceil(span / delta);
    RN_REQUIRE(ctx, count < (double)INT64_MAX, "the range has no end");

    rn_dim length = rn_dim_int(count > 0 ? (int64_t)count : 0);
    return rn_infer_output(ctx, 0, dtype, &length, 1);
}

static rn_status infer_from_formulas(rn_infer *ctx)
{
    rn_dims *dims = ctx->dims;
    rn_dim start = rn_infer_element(ctx, START, 0);
    rn_dim limit = rn_infer_element(ctx, LIMIT, 0);
    rn_dim delta = rn_infer_element(ctx, DELTA, 0);
    RN_REQUIRE(ctx, !rn_dim_is(delta, 0), "delta is 0");
    if (!rn_dim_is_int(delta)) {
        return rn_infer_output_unsized(ctx, 1);
    }

    rn_dim count = rn_dim_ceil_div(dims, rn_dim_sub(dims, limit, start), delta);
    rn_dim length = rn_dim_max(dims, count, rn_dim_int(0));
    RN_TRY(rn_infer_output(ctx, 0, ctx->inputs[START]->dtype, &length, 1));
    if (!rn_dim_is_int(length) || length.constant > RN_SMALL_COUNT || rn_dim_is_int(start)) {
        return RN_OK;
    }

    rn_dim values[RN_SMALL_COUNT];
    for (int64_t i = 0; i < length.constant; i++) {
        values[i] = rn_dim_add(dims, start, rn_dim_affine(dims, delta, i, 0));
    }
    return rn_infer_output_values(ctx, 0, values);
}

static rn_status range_infer(rn_infer *ctx)
{
    bool has_floats = rn_dtype_is_float(ctx->inputs[START]->dtype);
    for (int i = 0; i < OPERAND_COUNT; i++) {
        int64_t count = rn_fact_count(ctx->inputs[i]);
        if (count < 0) {
            return rn_infer_output_unsized(ctx, 1);
        }

        RN_REQUIRE(ctx, count == 1, "input %d is not one number", i);
        has_floats &= ctx->inputs[i]->data != NULL;
    }
    return has_floats ? infer_from_floats(ctx) : infer_from_formulas(ctx);
}

/* The plan is the index of the first element, which only a stream's segments have past 0. */
static rn_status range_plan(rn_plan *ctx)
{
    int64_t *first = RN_PLAN_NEW(ctx, int64_t, 1);
    if (first == NULL) {
        return RN_FAIL_MEMORY();
    }

    *first = ctx->infer->segment != NULL ? ctx->infer->segment->output_start : 0;
    ctx->plan = first;
    return RN_OK;
}

static rn_status range_stream(rn_timing *ctx)
{
    ctx->receptive_fields[LIMIT].is_shape = true;
    ctx->is_positional = true;
    return rn_stream_each_frame(ctx);
}

static rn_status range_run(const rn_run *ctx)
{
    int64_t first = *(const int64_t *)ctx->plan;
    rn_tensor *output = ctx->outputs[0];
    int64_t count = output->shape[0];

    if (output->dtype == RN_F64) {
        double start = rn_tensor_real(ctx->inputs[START], 0);
        double delta = rn_tensor_real(ctx->inputs[DELTA], 0);
        for (int64_t i = 0; i < count; i++) {
            ((double *)output->data)[i] = start + (double)(first + i) * delta;
        }
        return RN_OK;
    }

    /* A stream may run on past what 64 bits hold, and then wraps. */
    uint64_t start = (uint64_t)rn_tensor_int(ctx->inputs[START], 0);
    uint64_t delta = (uint64_t)rn_tensor_int(ctx->inputs[DELTA], 0);
    for (int64_t i = 0; i < count; i++) {
        ((uint64_t *)output->data)[i] = start + (uint64_t)(first + i) * delta;
    }
    return RN_OK;
}

const rn_op rn_op_range = {
    .id = RN_ID(range),
    .name = "Range",
    .first_opset = 11,
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_DOUBLE,
    RN_OP_INPUTS({RN_FLOATS | RN_SIGNED, RN_SAME_DTYPE}, {RN_FLOATS | RN_SIGNED, RN_SAME_DTYPE},
                 {RN_FLOATS | RN_SIGNED, RN_SAME_DTYPE}),
    .attrs = range_attrs,
    .infer = range_infer,
    .plan = range_plan,
    .run = range_run,
    .stream = range_stream,
};
