/*
 * GroupedMatMul: each row times the matrices that it selects. The selections are sorted by group,
 * so that each matrix is read once, and one that nobody selects is not read at all.
 */
#include "ops/linalg/matmul.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/base/members.h"

#include <string.h>

static const rn_attr_spec grouped_attrs[] = {
    RN_ATTR_FLAG_AS("transB", rn_matmul_params, transpose_right),
    {0},
};

static rn_status grouped_infer(rn_infer *ctx)
{
    const rn_matmul_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[RN_PRODUCT_INPUT];
    const rn_fact *weights = ctx->inputs[RN_PRODUCT_WEIGHTS];
    const rn_fact *indices = ctx->inputs[RN_GROUPED_INDICES];
    RN_REQUIRE(ctx, input->rank == 2 && weights->rank == 3 && indices->rank == 2,
               "the input and group_indices must be matrices, and the weights a stack of them");

    int summed = params->transpose_right ? 2 : 1;
    rn_dim columns = weights->shape[params->transpose_right ? 1 : 2];
    RN_REQUIRE(ctx, rn_infer_may_equal(ctx, input->shape[1], weights->shape[summed]),
               "axis 1 of the input and axis %d of the weights differ in size", summed);
    RN_REQUIRE(ctx, rn_infer_may_equal(ctx, input->shape[0], indices->shape[0]),
               "group_indices must have a row for each row of the input");

    rn_dim bias[] = {weights->shape[0], columns};
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[RN_GROUPED_BIAS], bias, 2),
               "the bias must be [groups, columns]");

    rn_dim shape[] = {input->shape[0], indices->shape[1], columns};
    return rn_infer_output(ctx, 0, input->dtype, shape, 3);
}

/* A selection is an element of the indices, and so a row of the output. The rest are offsets. */
typedef struct {
    rn_matrix matrix; /* of one group, without its data */
    size_t groups;
    size_t ends;       /* for each group, where its selections end among the sorted ones */
    size_t selections; /* sorted by group */
    size_t panels;     /* room to pack one matrix, if they are not constant */
} grouped_plan;

static rn_status plan_groups(rn_plan *ctx)
{
    grouped_plan *plan = RN_PLAN_NEW(ctx, grouped_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    const rn_tensor *weights = ctx->inputs[RN_PRODUCT_WEIGHTS];
    size_t selections = rn_tensor_count(ctx->inputs[RN_GROUPED_INDICES]);
    plan->matrix = rn_matmul_right_matrix(ctx->params, weights->shape[1], weights->shape[2]);
    plan->groups = (size_t)weights->shape[0];
    plan->ends = rn_plan_scratch(ctx, rn_size_mul(plan->groups + 1, sizeof(size_t)));
    plan->selections = rn_plan_scratch(ctx, rn_size_mul(selections, sizeof(size_t)));
    if (ctx->prepared == NULL && ctx->outputs[0]->dtype == RN_F32) {
        plan->panels = rn_plan_scratch(ctx, rn_pack_size(ctx->machine->kernels, &plan->matrix));
    }

    ctx->plan = plan;
    ctx->flops = 2.0 * (double)rn_tensor_count(ctx->outputs[0]) * (double)plan->matrix.k;
    return RN_OK;
}

static rn_status sort_selections(const rn_tensor *indices, size_t groups, size_t *ends,
                                 size_t *selections)
{
    size_t count = rn_tensor_count(indices);
    memset(ends, 0, (groups + 1) * sizeof *ends);

    for (size_t i = 0; i < count; i++) {
        int64_t group = rn_tensor_int(indices, i);
        if (rn_size_of(group) >= groups) {
            return RN_FAIL(RN_BAD_INPUT, "the group %" PRId64 " is outside the %zu of the weights",
                           group, groups);
        }
        ends[group + 1]++;
    }

    /* Each entry is now where its group begins, and moves on to where that ends. */
    for (size_t group = 1; group < groups; group++) {
        ends[group] += ends[group - 1];
    }
    for (size_t i = 0; i < count; i++) {
        selections[ends[rn_tensor_int(indices, i)]++] = i;
    }
    return RN_OK;
}

typedef struct {
    const rn_run *ctx;
    size_t group;
    const size_t *selections;
    size_t count;
} group_job;

/* The element at which a selection's row of the input begins. */
static size_t input_start(const rn_run *ctx, size_t selection)
{
    size_t row = selection / (size_t)ctx->inputs[RN_GROUPED_INDICES]->shape[1];
    return row * (size_t)ctx->inputs[RN_PRODUCT_INPUT]->shape[1];
}

static void locate_rows(const void *context, rn_gemm_rows *rows, int thread)
{
    (void)thread;
    const group_job *job = context;
    const rn_run *ctx = job->ctx;
    const rn_matrix *matrix = &((const grouped_plan *)ctx->plan)->matrix;

    rows->segment_length = matrix->k;
    rows->residuals[0] = NULL;
    for (size_t i = 0; i < rows->count; i++) {
        size_t selection = job->selections[rows->first + i];
        rows->inputs[i] = (const float *)ctx->inputs[0]->data + input_start(ctx, selection);
        rows->outputs[i] = (float *)ctx->outputs[0]->data + selection * matrix->n;
    }
}

static void multiply_floats(const group_job *job)
{
    const rn_run *ctx = job->ctx;
    const grouped_plan *plan = ctx->plan;
    const float *bias = rn_optional_data(ctx, RN_GROUPED_BIAS);
    rn_matrix matrix = plan->matrix;

    rn_gemm gemm = {.kernels = ctx->machine->kernels, .workers = ctx->machine->workers};
    gemm.epilogue.bias = bias != NULL ? bias + job->group * matrix.n : NULL;
    if (ctx->prepared != NULL) {
        gemm.weights = ((const rn_weights *)ctx->prepared)[job->group];
    } else {
        const float *weights = ctx->inputs[RN_PRODUCT_WEIGHTS]->data;
        matrix.data = weights + job->group * matrix.k * matrix.n;
        gemm.weights = rn_pack(gemm.kernels, gemm.workers, &matrix, ctx->scratch + plan->panels);
    }
    rn_gemm_run_source(&gemm, &(rn_gemm_source){job->count, job, .locate = locate_rows});
}

static void multiply_doubles(const group_job *job)
{
    const rn_run *ctx = job->ctx;
    const rn_matrix matrix = ((const grouped_plan *)ctx->plan)->matrix;
    const double *bias = rn_optional_data(ctx, RN_GROUPED_BIAS);
    const double *weights = ctx->inputs[RN_PRODUCT_WEIGHTS]->data;
    weights += job->group * matrix.k * matrix.n;

    for (size_t i = 0; i < job->count && rn_run_goes_on(ctx); i++) {
        size_t selection = job->selections[i];
        const double *row = (const double *)ctx->inputs[0]->data + input_start(ctx, selection);
        double *output = (double *)ctx->outputs[0]->data + selection * matrix.n;

        for (size_t column = 0; column < matrix.n; column++) {
            double sum = 0;
            for (size_t k = 0; k < matrix.k; k++) {
                sum += row[k] * weights[k * matrix.row_stride + column * matrix.column_stride];
            }
            output[column] = bias != NULL ? sum + bias[job->group * matrix.n + column] : sum;
        }
    }
}

static rn_status grouped_run(const rn_run *ctx)
{
    const grouped_plan *plan = ctx->plan;
    size_t *ends = (size_t *)(ctx->scratch + plan->ends);
    size_t *selections = (size_t *)(ctx->scratch + plan->selections);
    RN_TRY(sort_selections(ctx->inputs[RN_GROUPED_INDICES], plan->groups, ends, selections));

    for (size_t group = 0; group < plan->groups; group++) {
        size_t first = group > 0 ? ends[group - 1] : 0;
        group_job job = {ctx, group, selections + first, ends[group] - first};
        if (job.count > 0) {
            ctx->outputs[0]->dtype == RN_F32 ? multiply_floats(&job) : multiply_doubles(&job);
        }
    }
    return RN_OK;
}

static rn_status grouped_stream(rn_timing *ctx)
{
    const rn_receptive_field *fields = ctx->receptive_fields;
    if (fields[RN_PRODUCT_INPUT].axis == 1) {
        return RN_CANNOT_STREAM(RN_SUMS_OVER_TIME);
    }
    if (fields[RN_PRODUCT_WEIGHTS].axis != RN_NO_AXIS ||
        fields[RN_GROUPED_BIAS].axis != RN_NO_AXIS) {
        return RN_CANNOT_STREAM(RN_WEIGHTS_VARY);
    }
    return rn_stream_each_frame(ctx);
}

const rn_op rn_op_grouped_matmul = {
    .id = RN_ID(grouped_matmul),
    .name = "GroupedMatMul",
    .first_opset = 29,
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE | RN_WEIGHTS},
                 {RN_INDICES, 0}, {RN_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}),
    RN_OP_PARAMS(rn_matmul_params, grouped_attrs),
    .infer = grouped_infer,
    .prepare = rn_matmul_prepare,
    .list = RN_IF_FREEZING(rn_matmul_list),
    .packer = &rn_matmul_packer,
    .plan = plan_groups,
    .run = grouped_run,
    .stream = grouped_stream,
};
