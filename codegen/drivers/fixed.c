/* Opening and running a fixed program. */
#include "codegen/drivers/fixed.h"

#include "runtime/os/float_mode.h"

#include <string.h>

static rn_status plan(const rn_fixed_program *program, rn_fixed_instance *instance)
{
    rn_pool unused_scratch = instance->pools.scratch;
    rn_arena arena = {.allocator = rn_pool_allocator(&instance->pools.state)};
    rn_arena work = {.allocator = rn_pool_allocator(&unused_scratch)};
    RN_TRY(rn_fixed_plan(instance, program, &arena, &work));

    size_t size = program->block_size + program->operator_scratch_size;
    instance->scratch = rn_pool_take(&instance->pools.scratch, size, RN_ALIGNMENT);
    RN_TRY(instance->scratch != NULL ? RN_OK : RN_OUT_OF_MEMORY);

    for (int i = 0; i < program->step_count; i++) {
        rn_step *step = &instance->steps[i];
        RN_TRY(step->scratch_size <= program->operator_scratch_size ? RN_OK : RN_OUT_OF_MEMORY);
        step->run.scratch = instance->scratch + program->block_size;
    }
    return RN_OK;
}

rn_status rn_fixed_open(const rn_fixed_program *program, rn_pools pools)
{
    rn_fixed_instance *instance = rn_pool_take(&pools.state, sizeof *instance, RN_ALIGNMENT);
    *instance = (rn_fixed_instance){.pools = pools};

    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_status status = plan(program, instance);
    rn_float_mode_leave(hosts_mode);

    instance->is_open = status == RN_OK;
    return status;
}

static rn_status run_steps(const rn_fixed_program *program, const rn_fixed_instance *instance)
{
    for (int i = 0; i < program->step_count; i++) {
        RN_TRY(rn_step_run(&instance->steps[i]));
    }
    return RN_OK;
}

rn_status rn_fixed_run(const rn_fixed_program *program, rn_fixed_instance *instance, void **areas)
{
    RN_TRY(instance->is_open ? RN_OK : RN_BAD_INPUT);

    areas[0] = instance->scratch;
    for (int i = 0; i < program->variable_count; i++) {
        const rn_fixed_value *value = &program->values[i];
        instance->variables[i].data = (char *)areas[value->area] + value->offset;
    }

    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_status status = run_steps(program, instance);
    rn_float_mode_leave(hosts_mode);
    RN_TRY(status);

    /* Most outputs were computed where the caller wants them. */
    void *const *outputs = areas + 1 + program->input_count;
    for (int i = 0; i < program->output_count; i++) {
        const rn_tensor *output = rn_fixed_tensor(program, instance, program->outputs[i]);
        if (output->data != outputs[i]) {
            memcpy(outputs[i], output->data, rn_tensor_bytes(output));
        }
    }
    return RN_OK;
}
