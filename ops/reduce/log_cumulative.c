/*
 * LogCumSumExp. The running total is a logarithm in double precision, which a stream carries as it
 * is, so the bits are the same however the signal is cut.
 */
#include "ops/reduce/cumulative.h"
#include "ops/shared/axis_split.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

#include <math.h>

enum {
    INPUT,
    TOTAL_BEFORE,
};

enum {
    OUTPUT,
    TOTAL_AFTER,
};

enum {
    GRAIN_ELEMENTS = 2 * 1024
};

static const rn_attr_spec log_cumulative_attrs[] = {
    RN_ATTR_INT(rn_log_cumulative_params, axis, 0),
    {0},
};

static rn_status log_cumulative_infer(rn_infer *ctx)
{
    const rn_log_cumulative_params *params = ctx->params;
    rn_fact totals = *ctx->inputs[INPUT];

    int axis = 0;
    RN_TRY(rn_infer_axis(ctx, params->axis, totals.rank, &axis));
    totals.shape[axis] = rn_dim_int(1);

    RN_TRY(rn_infer_output_like(ctx, OUTPUT, ctx->inputs[INPUT]));
    return rn_infer_output(ctx, TOTAL_AFTER, RN_F64, totals.shape, totals.rank);
}

/* log(exp(one) + exp(other)). Equal infinities have no difference to take. */
static double add_logarithms(double one, double other)
{
    double gap = one == other ? 0 : fabs(one - other);
    return fmax(one, other) + log1p(exp(-gap));
}

static rn_axis_split split_input(const rn_run *ctx)
{
    const rn_log_cumulative_params *params = ctx->params;
    int axis = rn_axis(params->axis, ctx->inputs[INPUT]->rank);
    return rn_split_at(ctx->inputs[INPUT], axis, axis + 1);
}

static void accumulate_sequences(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const rn_log_cumulative_params *params = ctx->params;
    const double *input = ctx->inputs[INPUT]->data;
    const double *before = rn_optional_data(ctx, TOTAL_BEFORE);
    const rn_tensor *after = rn_run_output(ctx, TOTAL_AFTER);
    rn_axis_split split = split_input(ctx);

    for (size_t sequence = begin; sequence < end; sequence++) {
        size_t start = rn_split_start(&split, sequence);
        double total = before != NULL ? before[sequence] : -INFINITY;

        for (size_t i = 0; i < split.length; i++) {
            size_t place = start + (params->reverse ? split.length - 1 - i : i) * split.inner;
            total = add_logarithms(total, input[place]);
            ((double *)ctx->outputs[OUTPUT]->data)[place] = total;
        }
        if (after != NULL) {
            ((double *)after->data)[sequence] = total;
        }
    }
}

static rn_status log_cumulative_run(const rn_run *ctx)
{
    rn_axis_split split = split_input(ctx);
    rn_workers_for(ctx->machine->workers, split.outer * split.inner,
                   rn_split_grain(&split, GRAIN_ELEMENTS), accumulate_sequences, (void *)ctx);
    return RN_OK;
}

static rn_status log_cumulative_stream(rn_timing *ctx)
{
    const rn_log_cumulative_params *params = ctx->infer->params;
    int axis = rn_axis(params->axis, ctx->infer->inputs[INPUT]->rank);
    if (axis != ctx->receptive_fields[INPUT].axis) {
        return RN_OK;
    }
    if (params->reverse) {
        return RN_CANNOT_STREAM(RN_NEEDS_ALL_OF_TIME(
            "it accumulates backward, from the end of the signal", RN_EXPORT_THE_REST));
    }

    rn_timing_carry(ctx, TOTAL_AFTER, TOTAL_BEFORE);
    return RN_OK;
}

const rn_op rn_op_log_cum_sum_exp = {
    .id = RN_ID(log_cum_sum_exp),
    .name = "LogCumSumExp",
    .first_opset = 29,
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_DOUBLE,
    RN_OP_INPUTS({RN_FLOATS, RN_IN_PLACE}, {RN_SET(RN_F64), RN_FUSED}),
    .max_outputs = 2,
    RN_OP_PARAMS(rn_log_cumulative_params, log_cumulative_attrs),
    .infer = log_cumulative_infer,
    .run = log_cumulative_run,
    .stream = log_cumulative_stream,
};
