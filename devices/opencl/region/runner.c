/* A runner's life, and keeping its plan for as long as that suits the inputs. */
#include "devices/opencl/region/region.h"

#include <string.h>

static size_t port_count(const ocl_runner *runner)
{
    const rn_graph *graph = runner->region->graph;
    return (size_t)graph->input_count + (size_t)graph->sink->input_count;
}

static rn_status fill_runner(ocl_runner *runner)
{
    const rn_graph *graph = runner->region->graph;
    runner->ports = RN_ARENA_NEW(&runner->arena, ocl_buffer, port_count(runner));
    runner->values = RN_ARENA_NEW(&runner->arena, ocl_value, (size_t)graph->value_count);
    runner->outputs = RN_ARENA_NEW(&runner->arena, ocl_value *, (size_t)graph->sink->input_count);
    if (runner->ports == NULL || runner->values == NULL || runner->outputs == NULL) {
        return RN_FAIL_MEMORY();
    }
    return rn_planner_init(&runner->planner, graph, &runner->region->machine, &runner->arena);
}

static rn_status create_runner(const rn_device_region *region, rn_device_runner **created)
{
    rn_arena empty = {.allocator = region->arena.allocator};
    ocl_runner *runner = rn_allocate(&empty.allocator, sizeof *runner);
    if (runner == NULL) {
        return RN_FAIL_MEMORY();
    }

    *runner = (ocl_runner){.base.device = &region->device->base,
                           .region = region,
                           .arena = empty,
                           .plan_arena = empty,
                           .run_arena = empty};
    rn_status status = fill_runner(runner);
    if (status != RN_OK) {
        ocl_free_runner(&runner->base);
        return status;
    }

    *created = &runner->base;
    return RN_OK;
}

void ocl_free_runner(rn_device_runner *base)
{
    ocl_runner *runner = (ocl_runner *)base;
    ocl_device *device = runner->region->device;
    for (size_t i = 0; runner->ports != NULL && i < port_count(runner); i++) {
        ocl_buffer_release(device, &runner->ports[i]);
    }
    ocl_buffer_release(device, &runner->block);
    ocl_buffer_release(device, &runner->tables);
    ocl_buffer_release(device, &runner->fault);

    rn_arena_release(&runner->planner.dims.arena);
    rn_arena_release(&runner->run_arena);
    rn_arena_release(&runner->plan_arena);
    rn_arena_release(&runner->arena);
    rn_release(&runner->region->arena.allocator, runner);
}

static bool plan_suits(const ocl_runner *runner, const rn_device_operand *inputs)
{
    bool suits = runner->is_planned;

    for (int i = 0; suits && i < runner->region->graph->input_count; i++) {
        const rn_tensor *planned = &runner->values[i].tensor;
        const rn_tensor *given = &inputs[i].tensor;
        suits = rn_tensor_same_shape(planned, given) &&
                (planned->data == NULL ||
                 memcmp(planned->data, given->data, rn_tensor_bytes(given)) == 0);
    }
    return suits;
}

rn_status ocl_plan_region(const rn_device_region *region, rn_device_runner **base,
                          const rn_device_operand *inputs, rn_device_operand *outputs)
{
    RN_TRY(ocl_device_open(region->device));
    RN_TRY(*base == NULL ? create_runner(region, base) : RN_OK);

    ocl_runner *runner = (ocl_runner *)*base;
    if (!plan_suits(runner, inputs)) {
        runner->is_planned = false;
        RN_TRY(ocl_make_plan(runner, inputs));
        runner->is_planned = true;
    }

    for (int i = 0; i < region->graph->sink->input_count; i++) {
        outputs[i] = (rn_device_operand){.tensor = runner->outputs[i]->tensor};
        outputs[i].tensor.data = NULL;
    }
    return RN_OK;
}
