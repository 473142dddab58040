/* Opening a frozen stream. */
#include "codegen/drivers/streamed.h"

#include "runtime/os/float_mode.h"

#include <string.h>

static rn_status open_steps(const rn_streamed_program *program, rn_stream *stream)
{
    RN_TRY(rn_stepper_open(stream));
    RN_TRY(rn_reserve_executor(stream->executor, program->executors));
    return rn_stepper_rehearse(stream);
}

/* A body's rehearsal lays its memory out for the widest window, which then suits all others. */
static rn_status open_stages(const rn_streamed_program *program, rn_stream *stream)
{
    rn_pools *pools = rn_environment_pools(&stream->environment);
    RN_TRY(rn_calls_open(stream));
    RN_TRY(rn_pool_fill_buffer(&pools->scratch, &stream->scratch, program->scratch));

    const rn_executor_needs *needs = program->executors;
    for (int i = 0; i < program->plan->stage_count; i++) {
        const rn_stage *stage = &program->plan->stages[i];
        rn_call *call = &stream->calls[i];
        RN_TRY(rn_pool_fill_arena(&pools->state, &call->plan_arena, program->plan_sizes[i]));

        if (stage->node->body_count > 0) {
            RN_TRY(rn_reserve_bodies(stage->node, &stream->environment, &needs, call->bodies));
            RN_TRY(rn_call_rehearse_bodies(stream, stage));
        }
    }
    return RN_OK;
}

static rn_status set_up(const rn_streamed_program *program, rn_stream *stream)
{
    const rn_stream_plan *plan = program->plan;
    stream->position = rn_allocate(&stream->environment.allocator, plan->state_size);
    RN_TRY(stream->position != NULL ? RN_OK : RN_OUT_OF_MEMORY);

    memset(stream->position, 0, plan->state_size);
    for (size_t i = 0; i < plan->setup->input_count; i++) {
        const rn_tensor *value = &program->first_values[i];
        if (value->data != NULL) {
            memcpy(rn_first_value(stream, i), value->data, rn_tensor_bytes(value));
        }
    }

    RN_TRY(rn_static_inputs_open(stream));
    rn_stream_restart(stream);
    RN_TRY(plan->setup->runs_in_steps ? open_steps(program, stream) : open_stages(program, stream));

    stream->is_seeded = true;
    rn_stream_reset(stream);
    return RN_OK;
}

rn_status rn_streamed_open(const rn_streamed_program *program, rn_pools pools)
{
    rn_streamed_instance *instance = rn_pool_take(&pools.state, sizeof *instance, RN_ALIGNMENT);
    rn_allocator allocator = rn_pool_allocator(&instance->pools.state);
    rn_machine machine = {.kernels = program->kernels, .is_compiled = true};
    machine.draws = &instance->stream.environment.draws;

    memset(instance, 0, sizeof *instance);
    instance->pools = pools;
    instance->stream.plan = program->plan;
    instance->stream.arena.allocator = allocator;
    instance->stream.environment.allocator = allocator;
    instance->stream.environment.machine = rn_machine_for_streams(machine);

    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_status status = set_up(program, &instance->stream);
    rn_float_mode_leave(hosts_mode);

    rn_pools_close(&instance->pools);
    instance->is_open = status == RN_OK;
    return status;
}

rn_status rn_streamed_set_input(rn_stream *stream, size_t input, const void *value)
{
    const rn_setup *setup = stream->plan->setup;
    if (input >= setup->input_count || !rn_input_may_be_set(&setup->inputs[input])) {
        return RN_BAD_INPUT;
    }

    rn_static_input_post(stream, input, value);
    return RN_OK;
}
