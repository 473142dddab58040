/* Plans a recurrent layer's strides, tasks and scratch. */
#include "ops/rnn/layer_plan.h"

#include "ops/rnn/quantized.h"

enum {
    LARGEST_GROUP = 48,

    /* A smaller group is bound by reading the weights, so splitting it would gain nothing. */
    SMALLEST_SHARE = 4,

    /* Multiply-adds that are worth waking a thread for. */
    WORK_PER_THREAD = 1 << 16,
};

static void plan_weights(rn_plan *ctx, rn_layer_plan *plan)
{
    const rn_cell *cell = ctx->op->data;
    const rn_kernels *kernels = ctx->machine->kernels;
    const rn_tensor *input = ctx->inputs[RN_RECURRENT_INPUT];
    rn_recurrent_describe(cell, ctx->params, (size_t)input->shape[2], plan->hidden_size,
                          &plan->weights);

    if (ctx->prepared == NULL && input->dtype == RN_F32) {
        size_t size = rn_cell_is_quantized(cell)
                          ? rn_quantized_packed_size(kernels, &plan->weights)
                          : rn_recurrent_packed_size(kernels, &plan->weights);
        plan->packed_offset = rn_plan_scratch(ctx, size);
    }
}

static void plan_strides(const rn_plan *ctx, rn_layer_plan *plan)
{
    const rn_recurrent_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[RN_RECURRENT_INPUT];
    size_t directions = (size_t)rn_direction_count(params);
    size_t frame = (size_t)input->shape[2] * rn_dtype_size(input->dtype);
    size_t row = plan->row_size;

    if (params->layout) {
        plan->input = (rn_layer_strides){frame, 0, plan->steps * frame};
        plan->output = (rn_layer_strides){directions * row, row, plan->steps * directions * row};
        plan->state = (rn_layer_strides){0, row, directions * row};
    } else {
        plan->input = (rn_layer_strides){plan->batch * frame, 0, frame};
        plan->output = (rn_layer_strides){directions * plan->batch * row, plan->batch * row, row};
        plan->state = (rn_layer_strides){0, plan->batch * row, row};
    }
}

static void plan_tasks(rn_plan *ctx, rn_layer_plan *plan)
{
    const rn_cell *cell = ctx->op->data;
    size_t directions = (size_t)rn_direction_count(ctx->params);
    bool is_large = ctx->flops >= 4.0 * WORK_PER_THREAD;
    size_t threads = is_large ? (size_t)rn_workers_count(ctx->machine->workers) : 1;

    size_t shares = RN_MIN(rn_size_pieces(threads, directions), plan->batch / SMALLEST_SHARE);

    /* The states of a group are quantized together, so threads must have no say in the groups. */
    shares = rn_cell_is_quantized(cell) ? 1 : RN_MAX(shares, 1);
    size_t groups = rn_size_round_up(rn_size_pieces(plan->batch, LARGEST_GROUP), shares);
    plan->group_size = rn_size_pieces(plan->batch, groups);
    plan->group_count = rn_size_pieces(plan->batch, plan->group_size);
    plan->shares_tasks = threads > 1 && plan->group_count * directions > 1;
    plan->shares_products = threads > 1 && !plan->shares_tasks;

    size_t step_work = (size_t)cell->gate_count * plan->hidden_size * plan->hidden_size;
    plan->looks_ahead = plan->shares_products && !rn_cell_is_quantized(cell) &&
                        step_work * plan->group_size < 2 * (size_t)RN_STEP_SHARE;

    plan->block_steps = RN_MIN(RN_GEMM_BLOCK_ROWS / plan->group_size, plan->steps);
    plan->state_stride = rn_size_round_up(plan->row_size, RN_ALIGNMENT);
    plan->gates_stride = (size_t)cell->gate_count * plan->state_stride;

    /* Groups get smaller where the batch calls for one more, but the scratch must not. */
    size_t sequences = RN_MIN(plan->batch, LARGEST_GROUP);
    size_t rows = RN_MIN(sequences * plan->steps, RN_GEMM_BLOCK_ROWS);
    plan->thread_size =
        sequences * 2 * plan->state_stride + (sequences + rows) * plan->gates_stride;

    /* Integer products write their rows without gaps. */
    if (rn_cell_is_quantized(cell)) {
        plan->gates_stride = (size_t)cell->gate_count * plan->row_size;
        plan->integer_offset = plan->thread_size;
        plan->thread_size += rn_quantized_scratch_size(ctx->machine->kernels, &plan->weights,
                                                       RN_MAX(rows, sequences),
                                                       rn_workers_count(ctx->machine->workers));
    }
    plan->thread_offset = rn_plan_scratch(ctx, rn_size_mul(plan->thread_size, threads));
}

rn_status rn_recurrent_plan(rn_plan *ctx)
{
    const rn_recurrent_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[RN_RECURRENT_INPUT];
    const rn_tensor *from_input = ctx->inputs[RN_RECURRENT_INPUT_WEIGHTS];
    const rn_tensor *from_state = ctx->inputs[RN_RECURRENT_STATE_WEIGHTS];
    rn_layer_plan *plan = RN_PLAN_NEW(ctx, rn_layer_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    plan->steps = (size_t)input->shape[params->layout ? 1 : 0];
    plan->batch = (size_t)input->shape[params->layout ? 0 : 1];
    plan->hidden_size = (size_t)ctx->outputs[RN_RECURRENT_OUTPUT]->shape[3];
    plan->row_size = plan->hidden_size * rn_dtype_size(input->dtype);
    size_t weights = rn_tensor_extent(from_input, 0, 3) + rn_tensor_extent(from_state, 0, 3);
    ctx->flops = 2.0 * (double)rn_tensor_extent(input, 0, 2) * (double)weights;

    plan_weights(ctx, plan);
    plan_strides(ctx, plan);
    plan_tasks(ctx, plan);
    ctx->plan = plan;
    return rn_cell_parse_functions(ctx->op->data, params, plan->functions);
}
