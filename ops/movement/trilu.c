/* Trilu: the upper or lower triangle of each matrix, with zeros in the rest. */
#include "ops/movement/trilu.h"

#include "ops/movement/copy.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

#include <string.h>

static const rn_attr_spec trilu_attrs[] = {
    RN_ATTR_BOOL(rn_trilu_params, upper, true),
    {0},
};

static rn_status trilu_infer(rn_infer *ctx)
{
    RN_REQUIRE(ctx, ctx->inputs[0]->rank >= 2, "the input has rank %d, but needs at least 2",
               ctx->inputs[0]->rank);

    RN_TRY(rn_infer_single(ctx, 1, "k"));
    return rn_infer_output_like(ctx, 0, ctx->inputs[0]);
}

typedef struct {
    char *target;
    const char *source;
    int64_t rows;
    int64_t columns;
    int64_t diagonal;
    size_t element_size;
    bool is_upper;
} trilu_job;

static void cut_rows(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const trilu_job *job = context;
    size_t row_size = (size_t)job->columns * job->element_size;

    for (size_t i = begin; i < end; i++) {
        char *target = job->target + i * row_size;
        const char *source = job->source + i * row_size;

        /* The diagonal itself belongs to both triangles. */
        int64_t column = (int64_t)i % job->rows + job->diagonal + (job->is_upper ? 0 : 1);
        size_t cut = (size_t)rn_clamp(column, 0, job->columns) * job->element_size;
        if (job->is_upper) {
            memset(target, 0, cut);
            memcpy(target + cut, source + cut, row_size - cut);
        } else {
            memcpy(target, source, cut);
            memset(target + cut, 0, row_size - cut);
        }
    }
}

static rn_status trilu_run(const rn_run *ctx)
{
    const rn_trilu_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[0];

    trilu_job job = {
        .target = ctx->outputs[0]->data,
        .source = input->data,
        .rows = input->shape[input->rank - 2],
        .columns = input->shape[input->rank - 1],
        .element_size = rn_dtype_size(input->dtype),
        .is_upper = params->upper,
    };
    if (ctx->inputs[1] != NULL) {
        job.diagonal = rn_clamp(rn_tensor_int(ctx->inputs[1], 0), -job.rows, job.columns);
    }

    size_t grain = RN_COPY_GRAIN_BYTES / ((size_t)job.columns * job.element_size);
    rn_workers_for(ctx->machine->workers, rn_tensor_extent(input, 0, input->rank - 1), grain,
                   cut_rows, &job);
    return RN_OK;
}

static rn_status trilu_stream(rn_timing *ctx)
{
    int rank = ctx->infer->inputs[0]->rank;
    return rn_stream_outside_axes(ctx, rank - 2, rank);
}

const rn_op rn_op_trilu = {
    .id = RN_ID(trilu),
    .name = "Trilu",
    .first_opset = 14,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED}, {RN_INDICES, RN_OPTIONAL}),
    RN_OP_PARAMS(rn_trilu_params, trilu_attrs),
    .infer = trilu_infer,
    .run = trilu_run,
    .stream = trilu_stream,
};
