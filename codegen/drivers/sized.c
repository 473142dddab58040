/* Opening and running a sized program. */
#include "codegen/drivers/sized.h"

#include "runtime/os/float_mode.h"

#include <string.h>

static rn_status plan_largest(const rn_sized_program *program, rn_sized_instance *instance)
{
    rn_environment *environment = &instance->environment;
    environment->allocator = rn_pool_allocator(&instance->pools.state);
    environment->machine = (rn_machine){
        .kernels = program->kernels, .draws = &environment->draws, .is_compiled = true};
    environment->symbols = (rn_symbols){
        .names = (const char **)program->symbols,
        .values = rn_allocate(&environment->allocator, program->symbol_count * sizeof(int64_t)),
        .count = program->symbol_count,
    };
    RN_TRY(environment->symbols.values != NULL ? RN_OK : RN_OUT_OF_MEMORY);

    RN_TRY(rn_executor_create(program->graph, environment, &instance->executor));
    RN_TRY(rn_reserve_executor(instance->executor, &program->needs));
    RN_TRY(rn_sized_bind(instance->executor, &environment->symbols, program->largest));
    return rn_executor_plan(instance->executor);
}

rn_status rn_sized_open(const rn_sized_program *program, rn_pools pools)
{
    rn_sized_instance *instance = rn_pool_take(&pools.state, sizeof *instance, RN_ALIGNMENT);
    *instance = (rn_sized_instance){.pools = pools};

    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_status status = plan_largest(program, instance);
    rn_float_mode_leave(hosts_mode);

    rn_pools_close(&instance->pools);
    instance->is_open = status == RN_OK;
    return status;
}

static rn_status set_sizes(const rn_sized_program *program, rn_sized_instance *instance,
                           const int64_t *sizes)
{
    rn_symbols *symbols = &instance->environment.symbols;
    bool have_changed = false;

    for (size_t i = 0; i < program->symbol_count; i++) {
        if (sizes[i] < 0 || sizes[i] > program->largest[i]) {
            return sizes[i] < 0 ? RN_BAD_INPUT : RN_LIMIT;
        }
        have_changed |= sizes[i] != symbols->values[i];
    }
    return have_changed ? rn_sized_bind(instance->executor, symbols, sizes) : RN_OK;
}

static rn_status deliver(const rn_sized_program *program, const rn_executor *executor,
                         void *const *outputs)
{
    for (int i = 0; i < program->graph->sink->input_count; i++) {
        size_t size = rn_tensor_bytes(executor->outputs[i]);
        RN_TRY(size <= program->output_rooms[i] ? RN_OK : RN_LIMIT);
        memcpy(outputs[i], executor->outputs[i]->data, size);
    }
    return RN_OK;
}

rn_status rn_sized_run(const rn_sized_program *program, rn_sized_instance *instance,
                       const int64_t *sizes, void *const *ports)
{
    RN_TRY(instance->is_open ? RN_OK : RN_BAD_INPUT);
    instance->has_outputs = false;
    RN_TRY(set_sizes(program, instance, sizes));

    int input_count = program->graph->input_count;
    for (int i = 0; i < input_count; i++) {
        instance->executor->input_data[i] = ports[i];
    }

    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_status status = rn_executor_run(instance->executor);
    rn_float_mode_leave(hosts_mode);
    RN_TRY(status);

    RN_TRY(deliver(program, instance->executor, ports + input_count));
    instance->has_outputs = true;
    return RN_OK;
}

int rn_sized_output_shape(const rn_sized_instance *instance, int output, int64_t *shape)
{
    if (!instance->has_outputs || output < 0 ||
        output >= instance->executor->graph->sink->input_count) {
        return -1;
    }

    const rn_tensor *tensor = instance->executor->outputs[output];
    if (shape != NULL) {
        memcpy(shape, tensor->shape, (size_t)tensor->rank * sizeof *shape);
    }
    return tensor->rank;
}
