/* Running a plan: all copies and launches go into the queue, and then the host waits once. */
#include "devices/opencl/region/region.h"
#include "runtime/graph/propagate.h"

typedef struct {
    ocl_runner *runner;
    cl_command_queue queue;
    ocl_fault fault;

    /* When it is profiled, an event and a timing for each command. */
    cl_event *events;
    rn_device_timing *timings;
    size_t event_count;
} submission;

/* Where the next command is to leave its event, if anywhere. */
static cl_event *next_event(submission *run, const char *name, const char *op, double flops)
{
    if (run->events == NULL) {
        return NULL;
    }

    run->timings[run->event_count] =
        (rn_device_timing){name != NULL ? name : "", op, .flops = flops};
    return &run->events[run->event_count++];
}

/* Points an input or an output at the engine's memory for it, or else at the runner's. */
static rn_status connect_port(ocl_runner *runner, int port, const ocl_value *value,
                              const rn_device_memory *memory)
{
    ocl_buffer *own = &runner->ports[port];
    size_t size = rn_tensor_bytes(&value->tensor);
    if (memory == NULL && value->storage->is_used) {
        RN_TRY(ocl_buffer_reserve(runner->region->device, CL_MEM_READ_WRITE, size, own));
    }

    value->storage->memory = memory != NULL ? memory->handle : own->memory;
    return RN_OK;
}

static rn_status connect_ports(ocl_runner *runner, const rn_device_operand *inputs,
                               const rn_device_operand *outputs)
{
    const rn_graph *graph = runner->region->graph;
    for (int i = 0; i < graph->input_count; i++) {
        RN_TRY(connect_port(runner, i, &runner->values[i], inputs[i].memory));
    }
    for (int i = 0; i < graph->sink->input_count; i++) {
        RN_TRY(connect_port(runner, graph->input_count + i, runner->outputs[i], outputs[i].memory));
    }

    if (runner->plan.checks != NULL) {
        RN_TRY(ocl_buffer_reserve(runner->region->device, CL_MEM_READ_WRITE, sizeof(ocl_fault),
                                  &runner->fault));
        runner->plan.fault.storage->memory = runner->fault.memory;
    }
    return RN_OK;
}

static rn_status start_uploads(submission *run, const rn_device_operand *inputs)
{
    static const ocl_fault no_fault;

    const ocl_runner *runner = run->runner;
    const rn_graph *graph = runner->region->graph;
    for (int i = 0; i < graph->input_count; i++) {
        const ocl_storage *storage = runner->values[i].storage;
        if (inputs[i].memory == NULL && storage->is_used) {
            cl_event *event = next_event(run, graph->inputs[i]->name, "CopyToDevice", 0);
            RN_TRY(ocl_check(ocl.clEnqueueWriteBuffer(run->queue, storage->memory, CL_FALSE, 0,
                                                      rn_tensor_bytes(&inputs[i].tensor),
                                                      inputs[i].tensor.data, 0, NULL, event),
                             "take an input"));
        }
    }

    return runner->plan.checks == NULL
               ? RN_OK
               : ocl_check(ocl.clEnqueueWriteBuffer(run->queue, runner->fault.memory, CL_FALSE, 0,
                                                    sizeof no_fault, &no_fault, 0, NULL, NULL),
                           "take an input");
}

static cl_int set_arguments(const ocl_launch *launch)
{
    cl_uint place = 0;
    cl_int code = CL_SUCCESS;

    for (int i = 0; i < launch->operand_count && code == CL_SUCCESS; i++, place += 2) {
        const ocl_value *value = launch->operands[i];
        cl_mem memory = value != NULL ? value->storage->memory : NULL;
        cl_ulong start =
            value != NULL
                ? value->storage->offset / rn_dtype_size(value->tensor.dtype) + value->start
                : 0;

        code = ocl.clSetKernelArg(launch->kernel, place, sizeof(cl_mem), &memory);
        code = code == CL_SUCCESS
                   ? ocl.clSetKernelArg(launch->kernel, place + 1, sizeof start, &start)
                   : code;
    }
    return code == CL_SUCCESS ? ocl.clSetKernelArg(launch->kernel, place, launch->arguments_size,
                                                   launch->arguments)
                              : code;
}

static rn_status start_launches(submission *run)
{
    const ocl_plan *plan = &run->runner->plan;
    size_t group_size = (size_t)ocl_group_size(plan);

    for (const ocl_launch *launch = plan->launches; launch != NULL; launch = launch->next) {
        const rn_node *node = launch->node;
        cl_event *event = node != NULL
                              ? next_event(run, rn_node_label(node), node->op->name, launch->flops)
                              : next_event(run, NULL, "CopyOnDevice", 0);

        size_t items = launch->groups * group_size;
        cl_int code = set_arguments(launch);
        if (code == CL_SUCCESS) {
            code = ocl.clEnqueueNDRangeKernel(run->queue, launch->kernel, 1, NULL, &items,
                                              &group_size, 0, NULL, event);
        }
        if (code != CL_SUCCESS) {
            return rn_node_explain(node, ocl_check(code, "start a kernel"));
        }
    }
    return RN_OK;
}

static rn_status start_downloads(submission *run, const rn_device_operand *outputs)
{
    const ocl_runner *runner = run->runner;
    const rn_node *sink = runner->region->graph->sink;

    for (int i = 0; i < sink->input_count; i++) {
        const rn_tensor *tensor = &outputs[i].tensor;
        if (tensor->data != NULL && rn_tensor_count(tensor) > 0) {
            cl_event *event = next_event(run, sink->inputs[i]->name, "CopyToHost", 0);
            RN_TRY(ocl_check(
                ocl.clEnqueueReadBuffer(run->queue, runner->outputs[i]->storage->memory, CL_FALSE,
                                        0, rn_tensor_bytes(tensor), tensor->data, 0, NULL, event),
                "give an output"));
        }
    }

    return runner->plan.checks == NULL
               ? RN_OK
               : ocl_check(ocl.clEnqueueReadBuffer(run->queue, runner->fault.memory, CL_FALSE, 0,
                                                   sizeof run->fault, &run->fault, 0, NULL, NULL),
                           "give an output");
}

/* Every runner gives the same kernels their arguments. */
static rn_status submit(submission *run, const rn_device_operand *inputs,
                        const rn_device_operand *outputs)
{
    rn_lock *lock = &run->runner->region->device->launch_lock;
    RN_TRY(start_uploads(run, inputs));

    rn_lock_take(lock);
    rn_status status = start_launches(run);
    rn_lock_give_back(lock);

    return status == RN_OK ? start_downloads(run, outputs) : status;
}

static rn_status report_fault(const ocl_plan *plan, ocl_fault fault)
{
    const ocl_index_check *check = plan->checks;
    while (check != NULL && check->number != fault.check) {
        check = check->next;
    }
    if (check == NULL) {
        return RN_OK;
    }

    int64_t index = (int64_t)((uint64_t)(uint32_t)fault.high_bits << 32 | (uint32_t)fault.low_bits);
    return rn_node_explain(check->node,
                           RN_FAIL(RN_BAD_INPUT,
                                   "the index %" PRId64 " is outside axis %d, which has %" PRId64
                                   " elements",
                                   index, check->axis, check->size));
}

static int64_t time_of(cl_event event, cl_profiling_info moment)
{
    cl_ulong nanoseconds = 0;
    ocl.clGetEventProfilingInfo(event, moment, sizeof nanoseconds, &nanoseconds, NULL);
    return (int64_t)nanoseconds;
}

/* The launches of one node become one timing. */
static void gather_timings(submission *run)
{
    size_t count = 0;

    for (size_t i = 0; i < run->event_count; i++) {
        rn_device_timing timing = run->timings[i];
        int64_t start = time_of(run->events[i], CL_PROFILING_COMMAND_START);
        timing.start_ns = start - time_of(run->events[0], CL_PROFILING_COMMAND_START);
        timing.duration_ns = time_of(run->events[i], CL_PROFILING_COMMAND_END) - start;

        rn_device_timing *last = count > 0 ? &run->timings[count - 1] : NULL;
        if (last != NULL && last->name[0] != '\0' && last->name == timing.name &&
            last->op == timing.op) {
            last->duration_ns += timing.duration_ns;
            last->flops += timing.flops;
        } else {
            run->timings[count++] = timing;
        }
    }

    run->runner->base.timings = run->timings;
    run->runner->base.timing_count = count;
}

static rn_status start_profile(submission *run)
{
    ocl_runner *runner = run->runner;
    const rn_graph *graph = runner->region->graph;
    size_t most =
        runner->plan.launch_count + (size_t)graph->input_count + (size_t)graph->sink->input_count;

    rn_arena_reset(&runner->run_arena);
    run->queue = runner->region->device->timed_queue;
    run->events = RN_ARENA_NEW(&runner->run_arena, cl_event, most);
    run->timings = RN_ARENA_NEW(&runner->run_arena, rn_device_timing, most);
    return run->events != NULL && run->timings != NULL ? RN_OK : RN_FAIL_MEMORY();
}

rn_status ocl_run_region(rn_device_runner *base, const rn_device_operand *inputs,
                         const rn_device_operand *outputs, bool is_profiled)
{
    ocl_runner *runner = (ocl_runner *)base;
    submission run = {runner, .queue = runner->region->device->queue};
    base->timing_count = 0;
    RN_TRY(is_profiled ? start_profile(&run) : RN_OK);
    RN_TRY(connect_ports(runner, inputs, outputs));

    /* Even after a failure, the device must be done with the caller's memory. */
    rn_status status = submit(&run, inputs, outputs);
    if (status == RN_OK) {
        status = ocl_wait(run.queue);
    } else {
        ocl.clFinish(run.queue);
    }

    if (status == RN_OK && is_profiled) {
        gather_timings(&run);
    }
    for (size_t i = 0; i < run.event_count; i++) {
        if (run.events[i] != NULL) {
            ocl.clReleaseEvent(run.events[i]);
        }
    }
    return status == RN_OK ? report_fault(&runner->plan, run.fault) : status;
}
