/*
 * CumSum and CumProd. Each total is built one element after another, so a stream that carries it
 * from segment to segment gets the same bits however the signal is cut.
 */
#include "ops/reduce/cumulative.h"

#include "ops/kernels/elementwise.h"
#include "ops/shared/axis_split.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

#include <string.h>

enum {
    INPUT,
    AXIS,
    TOTAL_BEFORE,
};

enum {
    OUTPUT,
    TOTAL_AFTER,
};

enum {
    TILE = 1024,
    SHORTEST_KERNEL_ROW = 64,
    GRAIN_ELEMENTS = 32 * 1024,
};

static const rn_attr_spec cumulative_attrs[] = {
    RN_ATTR_BOOL(rn_cumulative_params, exclusive, false),
    RN_ATTR_BOOL(rn_cumulative_params, reverse, false),
    {0},
};

/* `count` adjacent sequences, whose steps are `stride` elements apart. */
typedef struct {
    const rn_kernels *kernels;
    const void *source;
    void *target;
    void *totals;
    size_t count;
    size_t length;
    ptrdiff_t stride;
    bool is_exclusive;
} tile;

typedef void accumulate_fn(const tile *work);

/* A lone sequence keeps its total in a register. Several are added a row at a time, in vectors. */
#define ACCUMULATION(name, type, operation)                                              \
    static void name##_alone(const tile work)                                            \
    {                                                                                    \
        type total;                                                                      \
        memcpy(&total, work.totals, sizeof total);                                       \
        for (ptrdiff_t i = 0; i < (ptrdiff_t)work.length; i++) {                         \
            type before = total;                                                         \
            total = before operation((const type *)work.source)[i * work.stride];        \
            ((type *)work.target)[i * work.stride] = work.is_exclusive ? before : total; \
        }                                                                                \
        memcpy(work.totals, &total, sizeof total);                                       \
    }                                                                                    \
    static void name##_rows(const tile work)                                             \
    {                                                                                    \
        type totals[TILE];                                                               \
        memcpy(totals, work.totals, work.count * sizeof(type));                          \
        for (ptrdiff_t i = 0; i < (ptrdiff_t)work.length; i++) {                         \
            const type *source = (const type *)work.source + i * work.stride;            \
            void *target = (type *)work.target + i * work.stride;                        \
            for (size_t j = 0; work.is_exclusive && j < work.count; j++) {               \
                type before = totals[j];                                                 \
                totals[j] = before operation source[j];                                  \
                ((type *)target)[j] = before;                                            \
            }                                                                            \
            for (size_t j = 0; !work.is_exclusive && j < work.count; j++) {              \
                totals[j] = totals[j] operation source[j];                               \
                ((type *)target)[j] = totals[j];                                         \
            }                                                                            \
        }                                                                                \
        memcpy(work.totals, totals, work.count * sizeof(type));                          \
    }                                                                                    \
    static void name(const tile *work)                                                   \
    {                                                                                    \
        work->count == 1 ? name##_alone(*work) : name##_rows(*work);                     \
    }

/* Unsigned arithmetic wraps, and gives signed integers the right bits too. */
ACCUMULATION(sum_f32_plainly, float, +)
ACCUMULATION(sum_f64, double, +)
ACCUMULATION(sum_integers, uint64_t, +)
ACCUMULATION(multiply_f32, float, *)
ACCUMULATION(multiply_f64, double, *)
ACCUMULATION(multiply_integers, uint64_t, *)

static void sum_f32(const tile *work)
{
    if (work->is_exclusive || work->count < SHORTEST_KERNEL_ROW) {
        sum_f32_plainly(work);
        return;
    }

    const float *so_far = work->totals;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)work->length; i++) {
        rn_elements row = {(const float *)work->source + i * work->stride, 1};
        float *target = (float *)work->target + i * work->stride;
        work->kernels->elementwise->binary[RN_BINARY_ADD]((rn_elements){so_far, 1}, row, target,
                                                          work->count);
        so_far = target;
    }
    memcpy(work->totals, so_far, work->count * sizeof *so_far);
}

typedef struct {
    int64_t identity;
    accumulate_fn *f32;
    accumulate_fn *f64;
    accumulate_fn *integers;
} accumulation;

static rn_status cumulative_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[INPUT];
    RN_TRY(rn_infer_single(ctx, AXIS, "the axis"));
    RN_TRY(rn_infer_output_like(ctx, OUTPUT, input));

    rn_dtype wide = rn_dtype_wide(input->dtype);
    if (!rn_infer_has_data(ctx, AXIS)) {
        return rn_infer_output_unranked(ctx, TOTAL_AFTER, wide);
    }

    int axis = 0;
    RN_TRY(rn_infer_axis(ctx, rn_fact_int(ctx->inputs[AXIS], 0), input->rank, &axis));

    rn_fact totals = *input;
    totals.shape[axis] = rn_dim_int(1);
    return rn_infer_output(ctx, TOTAL_AFTER, wide, totals.shape, totals.rank);
}

typedef struct {
    const rn_run *ctx;
    rn_axis_split split;
    accumulate_fn *accumulate;
    const void *identities; /* one for each sequence of a tile */
} job;

static void accumulate_tile(const job *work, size_t first, size_t count)
{
    const rn_run *ctx = work->ctx;
    const rn_cumulative_params *params = ctx->params;
    const rn_axis_split *split = &work->split;
    size_t size = rn_dtype_size(ctx->inputs[INPUT]->dtype);

    uint64_t totals[TILE];
    const rn_tensor *before = ctx->inputs[TOTAL_BEFORE];
    const void *start = before != NULL ? (char *)before->data + first * size : work->identities;
    memcpy(totals, start, count * size);

    if (split->length > 0) {
        size_t step = params->reverse ? split->length - 1 : 0;
        size_t offset = (rn_split_start(split, first) + step * split->inner) * size;
        work->accumulate(&(tile){
            .kernels = ctx->machine->kernels,
            .source = (const char *)ctx->inputs[INPUT]->data + offset,
            .target = (char *)ctx->outputs[OUTPUT]->data + offset,
            .totals = totals,
            .count = count,
            .length = split->length,
            .stride = params->reverse ? -(ptrdiff_t)split->inner : (ptrdiff_t)split->inner,
            .is_exclusive = params->exclusive,
        });
    }

    if (rn_run_output(ctx, TOTAL_AFTER) != NULL) {
        memcpy((char *)ctx->outputs[TOTAL_AFTER]->data + first * size, totals, count * size);
    }
}

static void accumulate_range(void *context, size_t begin, size_t end, int thread)
{
    const job *work = context;
    (void)thread;

    while (begin < end) {
        size_t adjacent = work->split.inner - begin % work->split.inner;
        size_t count = RN_MIN(RN_MIN(end - begin, adjacent), TILE);
        accumulate_tile(work, begin, count);
        begin += count;
    }
}

static rn_status cumulative_run(const rn_run *ctx)
{
    const accumulation *kind = ctx->op->data;
    const rn_tensor *input = ctx->inputs[INPUT];
    int axis = rn_axis(rn_tensor_int(ctx->inputs[AXIS], 0), input->rank);

    uint64_t identities[TILE];
    job work = {ctx, rn_split_at(input, axis, axis + 1), kind->integers, identities};
    if (rn_dtype_is_float(input->dtype)) {
        work.accumulate = input->dtype == RN_F32 ? kind->f32 : kind->f64;
    }

    size_t size = rn_dtype_size(input->dtype);
    rn_convert(identities, input->dtype, &kind->identity, RN_I64, 1);
    for (size_t i = 1; i < RN_MIN(work.split.inner, TILE); i++) {
        memcpy((char *)identities + i * size, identities, size);
    }

    rn_workers_for(ctx->machine->workers, work.split.outer * work.split.inner,
                   rn_split_grain(&work.split, GRAIN_ELEMENTS), accumulate_range, &work);
    return RN_OK;
}

static rn_status cumulative_stream(rn_timing *ctx)
{
    const rn_cumulative_params *params = ctx->infer->params;
    const rn_fact *given = ctx->infer->inputs[AXIS];
    if (given->data == NULL) {
        return RN_CANNOT_STREAM(RN_LACKS_RULE("its axis is not a constant", "make it one"));
    }

    int axis = rn_axis(rn_fact_int(given, 0), ctx->infer->inputs[INPUT]->rank);
    if (axis != ctx->receptive_fields[INPUT].axis) {
        return RN_OK;
    }
    if (params->reverse) {
        return RN_CANNOT_STREAM(RN_NEEDS_ALL_OF_TIME(
            "it accumulates backward, from the end of the signal", "accumulate forwards"));
    }

    rn_timing_carry(ctx, TOTAL_AFTER, TOTAL_BEFORE);
    return RN_OK;
}

#define CUMULATIVE                                                                    \
    .flags = RN_OP_PURE, .compute = RN_COMPUTE_WIDE,                                  \
    RN_OP_INPUTS({RN_NUMBERS, RN_IN_PLACE}, {RN_INDICES, 0}, {RN_NUMBERS, RN_FUSED}), \
    .max_outputs = 2, RN_OP_PARAMS(rn_cumulative_params, cumulative_attrs),           \
    .infer = cumulative_infer, .run = cumulative_run, .stream = cumulative_stream

const rn_op rn_op_cum_sum = {
    .id = RN_ID(cum_sum),
    .name = "CumSum",
    .first_opset = 11,
    .data = &(const accumulation){0, sum_f32, sum_f64, sum_integers},
    CUMULATIVE,
};

const rn_op rn_op_cum_prod = {
    .id = RN_ID(cum_prod),
    .name = "CumProd",
    .first_opset = 26,
    .data = &(const accumulation){1, multiply_f32, multiply_f64, multiply_integers},
    CUMULATIVE,
};
