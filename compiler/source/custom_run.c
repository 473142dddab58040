/* Calling a custom operator's run function. */
#include "compiler/source/custom.h"

#include "runtime/graph/graph.h"
#include "runtime/tensor/caller.h"

struct rn_run_call {
    const rn_run *run;
};

size_t rn_run_call_input_count(const rn_run_call *call)
{
    return (size_t)call->run->input_count;
}

size_t rn_run_call_output_count(const rn_run_call *call)
{
    return (size_t)call->run->output_count;
}

rn_attributes rn_run_call_attributes(const rn_run_call *call)
{
    return *(const rn_attributes *)call->run->params;
}

const rn_tensor *rn_run_call_input(const rn_run_call *call, size_t index)
{
    return index < rn_run_call_input_count(call) ? call->run->inputs[index] : NULL;
}

/* An output whose size depends on data starts with only its dtype. */
static bool awaits_shape(const rn_tensor *output)
{
    return output->data == NULL && output->rank == 0;
}

rn_tensor *rn_run_call_output(rn_run_call *call, size_t index)
{
    bool exists =
        index < rn_run_call_output_count(call) && !awaits_shape(call->run->outputs[index]);
    return exists ? call->run->outputs[index] : NULL;
}

/* The rest of the graph was optimized for what the shape function said. */
static bool keeps_promise(const rn_tensor *output, const rn_fact *promised)
{
    bool is_kept = promised->rank == RN_RANK_UNKNOWN || promised->rank == output->rank;
    for (int axis = 0; is_kept && axis < promised->rank; axis++) {
        rn_dim size = promised->shape[axis];
        is_kept = !rn_dim_is_int(size) || rn_dim_is(size, output->shape[axis]);
    }
    return is_kept;
}

rn_status rn_run_call_allocate_output(rn_run_call *call, size_t index, rn_ints shape)
{
    const rn_run *run = call->run;
    if (index >= rn_run_call_output_count(call) || !awaits_shape(run->outputs[index])) {
        return RN_FAIL(RN_BAD_INPUT, "there is no output %zu that is yet to be allocated", index);
    }

    rn_tensor output;
    RN_TRY(rn_tensor_describe_list(&output, run->outputs[index]->dtype, shape));
    if (!keeps_promise(&output, &run->node->outputs[index]->fact)) {
        return RN_FAIL(RN_BAD_INPUT, "the shape of output %zu contradicts the shape function",
                       index);
    }
    return rn_run_allocate_output(run, (int)index, output.dtype, output.shape, output.rank);
}

rn_status rn_custom_run(const rn_run *ctx)
{
    const rn_custom *custom = (const rn_custom *)ctx->op;

    rn_clear_message();
    RN_TRY(rn_callback_status(custom->run(custom->user, &(rn_run_call){ctx})));

    for (int i = 0; i < ctx->output_count; i++) {
        if (awaits_shape(ctx->outputs[i])) {
            return RN_FAIL(RN_BAD_INPUT, "its run function did not allocate output %d", i);
        }
    }
    return RN_OK;
}
