/* Planning the steps of a fixed program. The generator does so too, to learn what that takes. */
#include "codegen/drivers/fixed.h"

typedef struct {
    rn_fixed_instance *instance;
    const rn_fixed_program *program;
    rn_planner planner;
    rn_arena *arena;
} planning;

/* An output already has its shape and its place. */
static void *allocate_output(const rn_run *ctx, int output, size_t size)
{
    (void)size;
    return ctx->outputs[output]->data;
}

static rn_status plan_step(planning *job, const rn_fixed_step *fixed, rn_step *step)
{
    const rn_node *node = fixed->node;
    int count = node->input_count + node->output_count;
    const rn_tensor **tensors = RN_ARENA_NEW(job->arena, const rn_tensor *, (size_t)count);
    if (tensors == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (int i = 0; i < count; i++) {
        if (fixed->operands[i] != RN_NO_VALUE) {
            tensors[i] = rn_fixed_tensor(job->program, job->instance, fixed->operands[i]);
        }
    }

    rn_infer infer;
    rn_tensor *const *outputs = (rn_tensor *const *)tensors + node->input_count;
    rn_planner_begin(&job->planner, node, tensors, job->arena, &infer);
    for (int i = 0; i < node->output_count; i++) {
        rn_fact_from_tensor(&infer.outputs[i], outputs[i] != NULL ? outputs[i] : &(rn_tensor){0});
    }

    rn_step_operands operands = {tensors, outputs, &job->instance->services};
    return rn_step_plan_described(step, &infer, &operands);
}

rn_status rn_fixed_plan(rn_fixed_instance *instance, const rn_fixed_program *program,
                        rn_arena *arena, rn_arena *work)
{
    instance->machine =
        (rn_machine){.kernels = program->kernels, .draws = &instance->draws, .is_compiled = true};
    instance->services = (rn_services){.allocate = allocate_output};
    instance->variables = RN_ARENA_NEW(arena, rn_tensor, (size_t)program->variable_count);
    instance->steps = RN_ARENA_NEW(arena, rn_step, (size_t)program->step_count);
    if (instance->variables == NULL || instance->steps == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (int i = 0; i < program->variable_count; i++) {
        instance->variables[i] = program->values[i].tensor;
    }

    size_t room = 0;
    for (int i = 0; i < program->step_count; i++) {
        room = RN_MAX(room, rn_planner_room(program->steps[i].node));
    }

    planning job = {instance, program, .arena = arena};
    rn_status status = rn_planner_init_with_room(&job.planner, room, &instance->machine, work);
    for (int i = 0; i < program->step_count && status == RN_OK; i++) {
        status = plan_step(&job, &program->steps[i], &instance->steps[i]);
    }
    rn_arena_release(&job.planner.dims.arena);
    return status;
}
