/* Running a region: deciding where each of its outputs goes, and handing it to the device. */
#include "runtime/exec/region.h"

#include "runtime/exec/executor.h"

const rn_note_kind rn_note_stays_on_cpu;

bool rn_use_needs_host(const rn_use *use)
{
    const rn_op *op = use->node->op;
    if (op == &rn_region_op) {
        return ((const rn_region_params *)use->node->params)->is_host_input[use->index];
    }

    /* What never runs and is no view has only shapes to go by. */
    return op == &rn_sink_op || op->run != NULL || (op->flags & RN_OP_VIEW) != 0;
}

static rn_status region_infer(rn_infer *ctx)
{
    for (int i = 0; i < ctx->output_count; i++) {
        RN_TRY(rn_infer_output_unranked(ctx, i, ctx->node->outputs[i]->fact.dtype));
    }
    return RN_OK;
}

typedef struct {
    bool needs_host;
    bool needs_device;
    rn_device_memory *bound;
} output_needs;

static output_needs needs_of(const rn_executor *executor, const rn_value *value)
{
    output_needs needs = {.needs_host = executor->environment->observer != NULL};

    for (const rn_use *use = value->uses; use != NULL; use = use->next) {
        bool is_output = use->node->op == &rn_sink_op && executor->device_outputs != NULL;
        const rn_device_output *output = is_output ? &executor->device_outputs[use->index] : NULL;

        if (output != NULL && output->stays) {
            needs.needs_device = true;
            needs.bound = output->bound != NULL ? output->bound : needs.bound;
        } else {
            needs.needs_host |= rn_use_needs_host(use);
            needs.needs_device |= use->node->op == &rn_region_op;
        }
    }
    return needs;
}

static rn_status place_output(const rn_run *ctx, int index, rn_device_operand *output)
{
    const rn_region_params *params = ctx->params;
    const rn_executor *executor = (const rn_executor *)ctx->services;
    rn_slot *slot = (rn_slot *)ctx->outputs[index];
    rn_tensor *tensor = &output->tensor;

    /* A caller's tensor that is too small is refused when the outputs are delivered. */
    output_needs needs = needs_of(executor, ctx->node->outputs[index]);
    if (needs.bound != NULL && needs.bound->size >= rn_tensor_bytes(tensor)) {
        rn_device_memory_hold(&slot->memory, needs.bound);
    } else if (needs.needs_device) {
        RN_TRY(rn_device_memory_reserve(&slot->memory, params->device, rn_tensor_bytes(tensor)));
    } else {
        rn_device_memory_hold(&slot->memory, NULL);
    }
    output->memory = slot->memory;

    if (!needs.needs_host) {
        /* Nothing reads there, but a value that has been computed has an address. */
        slot->tensor = *tensor;
        slot->tensor.data = slot;
        return RN_OK;
    }

    RN_TRY(rn_run_allocate_output(ctx, index, tensor->dtype, tensor->shape, tensor->rank));
    tensor->data = slot->tensor.data;
    return RN_OK;
}

static rn_status region_run(const rn_run *ctx)
{
    const rn_region_params *params = ctx->params;
    const rn_device_functions *functions = params->device->functions;
    const rn_executor *executor = (const rn_executor *)ctx->services;
    rn_device_runner **runner = &executor->tasks[ctx->node->id].runner;

    size_t count = (size_t)ctx->input_count + (size_t)ctx->output_count;
    rn_device_operand *inputs = RN_ARENA_NEW(ctx->services->work, rn_device_operand, count);
    if (inputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < ctx->input_count; i++) {
        inputs[i] = (rn_device_operand){*ctx->inputs[i], ((const rn_slot *)ctx->inputs[i])->memory};
    }

    rn_device_operand *outputs = inputs + ctx->input_count;
    RN_TRY(functions->plan(params->prepared, runner, inputs, outputs));
    for (int i = 0; i < ctx->output_count; i++) {
        RN_TRY(place_output(ctx, i, &outputs[i]));
    }

    /* The device cannot be stopped, so a run that has been meanwhile ends here. */
    RN_TRY(functions->run(*runner, inputs, outputs, executor->environment->is_profiling));
    return rn_workers_check(ctx->machine->workers);
}

const rn_op rn_region_op = {
    .name = "Region",
    .flags = RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_VARIADIC | RN_OPTIONAL}),
    .max_outputs = RN_ANY_COUNT,
    .params_size = sizeof(rn_region_params),
    .infer = region_infer,
    .run = region_run,
};
