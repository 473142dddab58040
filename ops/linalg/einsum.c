/* Einsum, by plain loops over every label. Rules turn its contractions into MatMul. */
#include "ops/linalg/einsum.h"

#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/graph/frozen.h"

#include <string.h>

static const rn_attr_spec einsum_attrs[] = {
    RN_ATTR_REQUIRED_RAW(rn_einsum_params, equation, RN_ATTR_KIND_STRINGS),
    {0},
};

/* Parses the equation, and finds each label's size. As in NumPy, a size of 1 broadcasts. */
static rn_status measure_labels(rn_infer *ctx, rn_einsum_terms *terms, rn_dim *sizes)
{
    if (ctx->input_count > RN_EINSUM_MAX_OPERANDS) {
        return RN_FAIL(RN_LIMIT, "there may be at most %d operands", RN_EINSUM_MAX_OPERANDS);
    }

    int ranks[RN_EINSUM_MAX_OPERANDS];
    for (int i = 0; i < ctx->input_count; i++) {
        ranks[i] = ctx->inputs[i]->rank;
    }
    RN_TRY(rn_einsum_parse(ctx->params, ranks, ctx->input_count, terms));

    for (int label = 0; label < RN_EINSUM_LABELS; label++) {
        sizes[label] = rn_dim_int(1);
    }

    for (int i = 0; i < ctx->input_count; i++) {
        for (int axis = 0; axis < ctx->inputs[i]->rank; axis++) {
            rn_dim *size = &sizes[terms->inputs[i].labels[axis]];
            RN_REQUIRE(ctx, rn_dim_broadcast(ctx->dims, *size, ctx->inputs[i]->shape[axis], size),
                       "axis %d of operand %d differs in size from another with its label", axis,
                       i);
        }
    }
    return RN_OK;
}

static rn_status einsum_infer(rn_infer *ctx)
{
    rn_einsum_terms terms;
    rn_dim sizes[RN_EINSUM_LABELS];
    RN_TRY(measure_labels(ctx, &terms, sizes));

    rn_dim shape[RN_MAX_RANK];
    for (int axis = 0; axis < terms.output.rank; axis++) {
        shape[axis] = sizes[terms.output.labels[axis]];
    }
    return rn_infer_output(ctx, 0, ctx->inputs[0]->dtype, shape, terms.output.rank);
}

/* One label's loop, and how far a step of it moves in each operand and then in the output. */
typedef struct {
    int64_t size;
    int64_t strides[RN_EINSUM_MAX_OPERANDS + 1];
} loop;

typedef struct {
    bool is_empty;
    int loop_count;
    loop loops[];
} einsum_plan;

/* A label that stands twice in a term walks a diagonal, so its strides add up. */
static int64_t label_stride(const rn_einsum_term *term, const rn_tensor *tensor, int label)
{
    int64_t stride = 0;
    for (int axis = 0; axis < term->rank; axis++) {
        if (term->labels[axis] == label && tensor->shape[axis] > 1) {
            stride += (int64_t)rn_tensor_extent(tensor, axis + 1, tensor->rank);
        }
    }
    return stride;
}

/*
 * The loops grow as a power of the number of operands. Those of two never take more than the square
 * of the elements, and past a few seconds' work neither may those of more.
 */
static rn_status check_work(const rn_plan *ctx)
{
    const double always_allowed = 0x1p30;

    double elements = (double)rn_tensor_count(ctx->outputs[0]);
    for (int i = 0; i < ctx->input_count; i++) {
        elements += (double)rn_tensor_count(ctx->inputs[i]);
    }

    if (ctx->flops > RN_MAX(always_allowed, elements * elements)) {
        return RN_FAIL(RN_LIMIT,
                       "summing over all of these operands at once would take %.3g steps; split it "
                       "into Einsums of two operands",
                       ctx->flops);
    }
    return RN_OK;
}

static rn_status einsum_plan_loops(rn_plan *ctx)
{
    rn_einsum_terms terms;
    rn_dim sizes[RN_EINSUM_LABELS];
    RN_TRY(measure_labels(ctx->infer, &terms, sizes));

    size_t loop_count = 0;
    for (int label = 0; label < RN_EINSUM_LABELS; label++) {
        loop_count += sizes[label].constant > 1;
    }

    einsum_plan *plan =
        rn_arena_allocate(ctx->infer->arena, 1, sizeof *plan + loop_count * sizeof(loop));
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    ctx->plan = plan;
    ctx->flops = ctx->input_count;
    for (int label = 0; label < RN_EINSUM_LABELS; label++) {
        int64_t size = sizes[label].constant;
        ctx->flops *= (double)size;
        plan->is_empty |= size == 0;

        if (size > 1) {
            loop *next = &plan->loops[plan->loop_count++];
            next->size = size;
            next->strides[ctx->input_count] = label_stride(&terms.output, ctx->outputs[0], label);
            for (int i = 0; i < ctx->input_count; i++) {
                next->strides[i] = label_stride(&terms.inputs[i], ctx->inputs[i], label);
            }
        }
    }
    return plan->is_empty ? RN_OK : check_work(ctx);
}

static void add_product(const rn_run *ctx, const int64_t *offsets)
{
    int count = ctx->input_count;

    if (ctx->outputs[0]->dtype == RN_F64) {
        double product = 1;
        for (int i = 0; i < count; i++) {
            product *= ((const double *)ctx->inputs[i]->data)[offsets[i]];
        }
        ((double *)ctx->outputs[0]->data)[offsets[count]] += product;
    } else {
        uint64_t product = 1;
        for (int i = 0; i < count; i++) {
            product *= ((const uint64_t *)ctx->inputs[i]->data)[offsets[i]];
        }
        ((uint64_t *)ctx->outputs[0]->data)[offsets[count]] += product;
    }
}

/* Moves to the next combination of indices, or returns false after the last. */
static bool advance(const einsum_plan *plan, int64_t *indices, int64_t *offsets, int offset_count)
{
    for (int level = plan->loop_count - 1; level >= 0; level--) {
        const loop *current = &plan->loops[level];
        bool wraps = indices[level] + 1 == current->size;
        int64_t steps = wraps ? -indices[level] : 1;

        indices[level] += steps;
        for (int i = 0; i < offset_count; i++) {
            offsets[i] += steps * current->strides[i];
        }
        if (!wraps) {
            return true;
        }
    }
    return false;
}

enum {
    STEPS_PER_LOOK = 4096
};

static rn_status einsum_run(const rn_run *ctx)
{
    const einsum_plan *plan = ctx->plan;
    memset(ctx->outputs[0]->data, 0, rn_tensor_bytes(ctx->outputs[0]));

    int64_t indices[RN_EINSUM_LABELS] = {0};
    int64_t offsets[RN_EINSUM_MAX_OPERANDS + 1] = {0};
    for (bool more = !plan->is_empty; more && rn_run_goes_on(ctx);) {
        for (int step = 0; more && step < STEPS_PER_LOOK; step++) {
            add_product(ctx, offsets);
            more = advance(plan, indices, offsets, ctx->input_count + 1);
        }
    }
    return RN_OK;
}

static rn_status einsum_stream(rn_timing *ctx)
{
    rn_einsum_terms terms;
    rn_dim sizes[RN_EINSUM_LABELS];
    RN_TRY(measure_labels(ctx->infer, &terms, sizes));
    RN_TRY(rn_stream_each_frame(ctx));

    for (int i = 0; i < ctx->infer->input_count; i++) {
        int time = ctx->receptive_fields[i].axis;
        if (time != RN_NO_AXIS &&
            terms.inputs[i].labels[time] != terms.output.labels[ctx->output_axis]) {
            return RN_CANNOT_STREAM(RN_SUMS_OVER_TIME);
        }
    }
    return RN_OK;
}

static void list_einsum_term(rn_members *members, const void *object)
{
    const rn_einsum_term *term = object;
    RN_LIST_NUMBER(members, term, rank);
    RN_LIST_NUMBERS(members, term, labels, term->rank);
}

static const rn_type einsum_term_type = RN_STRUCT_TYPE(rn_einsum_term, list_einsum_term);

static void list_einsum(rn_members *members, const void *object)
{
    const rn_einsum_params *params = object;
    RN_LIST_POINTER(members, params, equation, &rn_attr_type, 1);
    RN_LIST_ARRAY(members, params, terms.inputs, &einsum_term_type, RN_EINSUM_MAX_OPERANDS);
    RN_LIST_MEMBER(members, params, terms.output, &einsum_term_type);
}

static const rn_type einsum_type = RN_STRUCT_TYPE(rn_einsum_params, list_einsum);

const rn_op rn_op_einsum = {
    .id = RN_ID(einsum),
    .name = "Einsum",
    .first_opset = 12,
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_DOUBLE,
    RN_OP_INPUTS({RN_NUMBERS, RN_SAME_DTYPE | RN_VARIADIC}),
    RN_OP_PARAMS(rn_einsum_params, einsum_attrs),
    .params_type = RN_IF_FREEZING(&einsum_type),
    .infer = einsum_infer,
    .plan = einsum_plan_loops,
    .run = einsum_run,
    .stream = einsum_stream,
};
