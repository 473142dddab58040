/* A call on tensors of a device is a region, which is prepared, run and freed at once. */
#include "eager/device.h"

#include "eager/execute.h"
#include "runtime/graph/propagate.h"

#define HOW_TO_MOVE "move tensors with rn_to in C, or with .to() in Python"

const char rn_cpu_operand[] = "operand";

rn_status rn_find_operands_device(rn_tensors operands, const rn_device **device)
{
    *device = NULL;
    for (size_t i = 0; i < operands.count; i++) {
        const rn_device *own = operands.at[i] != NULL ? rn_tensor_device(operands.at[i]) : NULL;
        if (own != NULL && *device != NULL && own != *device) {
            return RN_FAIL(RN_BAD_INPUT, "its operands lie on both %s and %s: " HOW_TO_MOVE,
                           (*device)->name, own->name);
        }
        *device = own != NULL ? own : *device;
    }
    return RN_OK;
}

/* Sizes and axes are read on the CPU, and elements on the device. */
static rn_status check_places(const rn_device *device, const rn_node *node, uint32_t host_inputs)
{
    for (int i = 0; i < node->input_count; i++) {
        const rn_value *input = node->inputs[i];
        bool is_for_host = i < 32 && (host_inputs >> i & 1) != 0;

        if (input != NULL && is_for_host && input->fact.data == NULL) {
            return RN_FAIL(RN_BAD_INPUT,
                           "input %d lies on %s, but is needed on the CPU: " HOW_TO_MOVE, i,
                           device->name);
        }
        if (input != NULL && !is_for_host && input->name == rn_cpu_operand &&
            input->fact.rank > 0) {
            return RN_FAIL(RN_BAD_INPUT, "its operands lie on both the CPU and %s: " HOW_TO_MOVE,
                           device->name);
        }
    }
    return RN_OK;
}

static rn_status check_nodes(const rn_device *device, const rn_graph *graph)
{
    for (const rn_node *node = graph->first; node != graph->sink; node = node->next) {
        if (rn_node_is_settled(node)) {
            continue;
        }

        rn_verdict verdict = {0};
        device->functions->judge(node, &verdict);
        if (verdict.refusal[0] != '\0') {
            return RN_FAIL(RN_UNSUPPORTED,
                           "%s cannot run this %s, since %s. Compute it on the CPU: " HOW_TO_MOVE,
                           device->name, node->op->name, verdict.refusal);
        }
        RN_TRY(check_places(device, node, verdict.host_inputs));
    }
    return RN_OK;
}

typedef struct {
    rn_scope *scope;
    const rn_device *device;
    rn_device_region *region;
    rn_device_runner *runner;
} device_call;

static rn_status add_result(const device_call *call, rn_device_operand *output, rn_tensor **result)
{
    rn_device_memory *memory = NULL;
    RN_TRY(rn_device_memory_create(call->device, rn_tensor_bytes(&output->tensor), &memory));

    output->memory = memory;
    *result = rn_scope_share_memory(call->scope, &output->tensor, memory);
    rn_device_memory_hold(&memory, NULL);
    return rn_scope_status(call->scope);
}

static rn_status run_prepared(device_call *call, const rn_graph *graph, rn_tensors operands,
                              rn_tensor **results)
{
    size_t count = (size_t)graph->input_count + (size_t)graph->sink->input_count;
    rn_device_operand *inputs = RN_ARENA_NEW(&call->scope->work, rn_device_operand, count);
    if (inputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_device_operand *outputs = inputs;
    for (size_t i = 0; i < operands.count; i++) {
        if (operands.at[i] != NULL && rn_tensor_memory(operands.at[i]) != NULL) {
            *outputs++ = (rn_device_operand){*operands.at[i], rn_tensor_memory(operands.at[i])};
        }
    }

    RN_TRY(call->device->functions->plan(call->region, &call->runner, inputs, outputs));
    for (int i = 0; i < graph->sink->input_count; i++) {
        RN_TRY(add_result(call, &outputs[i], &results[i]));
    }
    return call->device->functions->run(call->runner, inputs, outputs, false);
}

static rn_status run_expanded(device_call *call, rn_graph *graph, rn_tensors operands,
                              rn_tensor **outputs)
{
    rn_scope *scope = call->scope;
    RN_TRY(rn_graph_infer(graph, &scope->machine));
    RN_TRY(graph->first->op->expand != NULL ? rn_expand_operators(graph, &scope->machine) : RN_OK);
    RN_TRY(check_nodes(call->device, graph));
    RN_TRY(rn_graph_number(graph));

    rn_region_spec spec = {graph, &scope->machine, &scope->work.allocator, NULL};
    RN_TRY(call->device->functions->prepare(call->device, &spec, &call->region));
    return run_prepared(call, graph, operands, outputs);
}

rn_status rn_execute_on_device(rn_scope *scope, const rn_device *device, rn_graph *graph,
                               rn_tensors operands, rn_tensor **outputs)
{
    /* Inference and rules make loose allocations, which resetting an arena would not take back. */
    rn_arena arena = {.allocator = scope->work.allocator};
    graph->arena = &arena;

    device_call call = {.scope = scope, .device = device};
    rn_status status = run_expanded(&call, graph, operands, outputs);
    if (call.runner != NULL) {
        device->functions->free_runner(call.runner);
    }
    if (call.region != NULL) {
        device->functions->free_region(call.region);
    }

    rn_arena_release(&arena);
    graph->arena = NULL;
    return status;
}
