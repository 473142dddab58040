/* TopK: the largest or smallest elements along an axis, best first, and the earlier of equals. */
#include "ops/select/top_k.h"

#include "ops/select/ranking.h"
#include "ops/shared/axis_split.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

enum {
    THREAD_GRAIN = 4 * 1024,

    /* How many floats are dismissed at a time. */
    GLANCE = 16,
};

/* Sorted results are as good as any when their order is left open. */
static const rn_attr_spec top_k_attrs[] = {
    RN_ATTR_INT(rn_top_k_params, axis, -1),
    RN_ATTR_BOOL(rn_top_k_params, largest, true),
    RN_ATTR_IGNORED("sorted"),
    {0},
};

static rn_status top_k_infer(rn_infer *ctx)
{
    const rn_top_k_params *params = ctx->params;
    rn_fact output = *ctx->inputs[0];

    int axis = 0;
    rn_dim count;
    RN_TRY(rn_infer_axis(ctx, params->axis, output.rank, &axis));
    RN_TRY(rn_infer_count(ctx, 1, "k", &count));
    RN_REQUIRE(ctx, rn_infer_may_be_at_most(ctx, count, output.shape[axis]),
               "k is more than the elements along axis %d", axis);

    output.shape[axis] = count;
    RN_TRY(rn_infer_output_like(ctx, 0, &output));
    return rn_infer_output(ctx, 1, RN_I64, output.shape, output.rank);
}

static rn_axis_split split_of(const rn_top_k_params *params, const rn_tensor *tensor)
{
    int axis = rn_axis(params->axis, tensor->rank);
    return rn_split_at(tensor, axis, axis + 1);
}

static rn_status top_k_plan(rn_plan *ctx)
{
    size_t count = split_of(ctx->params, ctx->outputs[0]).length;
    rn_plan_thread_scratch(ctx, rn_size_mul(count, sizeof(rn_ranked)));
    return RN_OK;
}

/* Ties and NaN are left to the keys. `sign` is 1 where the largest are wanted, and else -1. */
static bool is_worse(float number, float worst_kept, float sign)
{
    return sign * number < sign * worst_kept;
}

static bool are_all_worse(const float *numbers, float worst_kept, float sign)
{
    int worse = 0;
    for (int i = 0; i < GLANCE; i++) {
        worse += is_worse(numbers[i], worst_kept, sign);
    }
    return worse == GLANCE;
}

/* The heap holds the best so far with the worst on top, so most elements cost one comparison. */
static void find_best(const rn_run *ctx, const rn_axis_split *split, size_t start, rn_ranked *heap,
                      size_t count)
{
    const rn_top_k_params *params = ctx->params;
    const rn_tensor input = *ctx->inputs[0];
    uint64_t flip = params->largest ? UINT64_MAX : 0;

    for (size_t i = 0; i < count; i++) {
        heap[i] = (rn_ranked){rn_order_key(&input, start + i * split->inner) ^ flip, i};
    }
    rn_heap_build(heap, count);

    const float *floats = input.data;
    bool is_float_row = input.dtype == RN_F32 && split->inner == 1;
    float sign = params->largest ? 1.0f : -1.0f;

    for (size_t first = count; first < split->length; first += GLANCE) {
        size_t end = RN_MIN(first + GLANCE, split->length);
        float worst_kept = is_float_row ? floats[start + heap[0].index] : 0;
        if (is_float_row && end - first == GLANCE &&
            are_all_worse(floats + start + first, worst_kept, sign)) {
            continue;
        }

        for (size_t i = first; i < end; i++) {
            if (is_float_row && is_worse(floats[start + i], worst_kept, sign)) {
                continue;
            }

            uint64_t key = rn_order_key(&input, start + i * split->inner) ^ flip;
            if (key < heap[0].key) {
                rn_heap_replace(heap, count, (rn_ranked){key, i});
            }
        }
    }
}

static void select_sequences(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    const rn_tensor *input = ctx->inputs[0];
    rn_axis_split from = split_of(ctx->params, input);
    rn_axis_split to = split_of(ctx->params, ctx->outputs[0]);
    rn_ranked *heap = rn_thread_scratch(ctx->scratch, to.length * sizeof *heap, thread);
    size_t size = rn_dtype_size(input->dtype);

    for (size_t sequence = begin; sequence < end; sequence++) {
        size_t source = rn_split_start(&from, sequence);
        size_t target = rn_split_start(&to, sequence);
        find_best(ctx, &from, source, heap, to.length);

        for (size_t left = to.length; left > 0; left--) {
            size_t index = rn_heap_pop(heap, left).index;
            size_t place = target + (left - 1) * to.inner;
            memcpy((char *)ctx->outputs[0]->data + place * size,
                   (const char *)input->data + (source + index * from.inner) * size, size);
            if (rn_run_output(ctx, 1) != NULL) {
                ((int64_t *)ctx->outputs[1]->data)[place] = (int64_t)index;
            }
        }
    }
}

static rn_status top_k_run(const rn_run *ctx)
{
    rn_axis_split split = split_of(ctx->params, ctx->inputs[0]);
    rn_workers_for(ctx->machine->workers, split.outer * split.inner,
                   rn_split_grain(&split, THREAD_GRAIN), select_sequences, (void *)ctx);
    return RN_OK;
}

static rn_status top_k_stream(rn_timing *ctx)
{
    const rn_top_k_params *params = ctx->infer->params;
    int axis = rn_axis(params->axis, ctx->infer->inputs[0]->rank);
    return rn_stream_outside_axes(ctx, axis, axis + 1);
}

const rn_op rn_op_top_k = {
    .id = RN_ID(top_k),
    .name = "TopK",
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_NUMBERS, 0}, {RN_INDICES, 0}),
    .max_outputs = 2,
    RN_OP_PARAMS(rn_top_k_params, top_k_attrs),
    .infer = top_k_infer,
    .plan = top_k_plan,
    .run = top_k_run,
    .stream = top_k_stream,
};
