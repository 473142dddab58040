/* Turning an executor's plan into a fixed program. */
#include "codegen/drivers/fixed.h"
#include "codegen/needs.h"
#include "codegen/whole.h"
#include "runtime/graph/frozen.h"

#include <string.h>

static void list_value(rn_members *members, const void *object)
{
    const rn_fixed_value *value = object;
    RN_LIST_MEMBER(members, value, tensor,
                   value->is_unread ? &rn_unread_tensor_type : &rn_tensor_type);
    RN_LIST_NOT(value, is_unread);
    RN_LIST_NUMBER(members, value, area);
    RN_LIST_NUMBER(members, value, offset);
}

static const rn_type value_type = RN_STRUCT_TYPE(rn_fixed_value, list_value);

static void list_step(rn_members *members, const void *object)
{
    const rn_fixed_step *step = object;
    RN_LIST_POINTER(members, step, node, &rn_lone_node_type, 1);
    RN_LIST_PLAIN(members, step, operands,
                  (size_t)step->node->input_count + (size_t)step->node->output_count);
}

static const rn_type step_type = RN_STRUCT_TYPE(rn_fixed_step, list_step);

static void list_program(rn_members *members, const void *object)
{
    const rn_fixed_program *program = object;
    RN_LIST_POINTER(members, program, kernels, &rn_kernels_type, 1);
    RN_LIST_POINTER(members, program, values, &value_type, program->value_count);
    RN_LIST_NUMBER(members, program, value_count);
    RN_LIST_NUMBER(members, program, variable_count);
    RN_LIST_POINTER(members, program, steps, &step_type, program->step_count);
    RN_LIST_NUMBER(members, program, step_count);
    RN_LIST_PLAIN(members, program, outputs, (size_t)program->output_count);
    RN_LIST_NUMBER(members, program, input_count);
    RN_LIST_NUMBER(members, program, output_count);
    RN_LIST_NUMBER(members, program, block_size);
    RN_LIST_NUMBER(members, program, operator_scratch_size);
}

static const rn_type program_type = RN_STRUCT_TYPE(rn_fixed_program, list_program);

typedef struct {
    rn_executor *executor;
    rn_arena *arena;
    rn_fixed_program *fixed;
    rn_fixed_value *values;
    int *indices; /* of each slot among the values, counting from 1 */
} translation;

/* A root that is just one output lies in the caller's memory. Any other that holds one is moved. */
static void place_output_roots(const translation *job)
{
    rn_executor *executor = job->executor;

    for (int i = 0; i < job->fixed->output_count; i++) {
        rn_slot *output = rn_executor_output_slot(executor, (size_t)i);
        size_t offset = 0;
        rn_slot *root = rn_slot_root(output, &offset);

        if (root->output_blocks == &executor->output_blocks[i] &&
            root->region.wanted.size != rn_tensor_bytes(&output->tensor)) {
            root->output_blocks = NULL;
            root->region.wanted.offset = job->fixed->block_size;
            job->fixed->block_size += rn_size_round_up(root->region.wanted.size, RN_ALIGNMENT);
        }
    }
}

static void locate(const translation *job, rn_slot *slot, rn_fixed_value *value)
{
    const rn_executor *executor = job->executor;
    const rn_slot *root = rn_slot_root(slot, &value->offset);

    if (root->kind == RN_SLOT_BORROWED) {
        value->area = 1 + (int)(root - executor->slots);
    } else if (root->output_blocks != NULL) {
        value->area =
            1 + job->fixed->input_count + (int)(root->output_blocks - executor->output_blocks);
    } else {
        value->offset += root->region.wanted.offset;
    }
}

/* What inference worked out lies in the executor, which does not last. */
static rn_status keep_contents(const translation *job, const rn_slot *slot, rn_tensor *tensor)
{
    const rn_value *value = job->executor->graph->values[slot - job->executor->slots];
    if (value->fact.data == NULL) {
        tensor->data = rn_arena_copy(job->arena, tensor->data, rn_tensor_bytes(tensor), 1);
    }
    return tensor->data != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static rn_status add_value(const translation *job, const rn_tensor *tensor, bool wants_constants)
{
    rn_slot *slot = (rn_slot *)tensor;
    if (slot == NULL || (slot->kind == RN_SLOT_KNOWN) != wants_constants ||
        job->indices[slot - job->executor->slots] > 0) {
        return RN_OK;
    }

    rn_fixed_value *value = &job->values[job->fixed->value_count++];
    job->indices[slot - job->executor->slots] = job->fixed->value_count;
    *value = (rn_fixed_value){*tensor, .is_unread = true};
    if (wants_constants) {
        return keep_contents(job, slot, &value->tensor);
    }

    value->tensor.data = NULL;
    locate(job, slot, value);
    return RN_OK;
}

static const rn_tensor *operand_of(const rn_task *task, int index)
{
    int input_count = task->node->input_count;
    return index < input_count ? task->inputs[index] : task->outputs[index - input_count];
}

static rn_status add_values(const translation *job, bool wants_constants)
{
    const rn_executor *executor = job->executor;

    for (size_t i = 0; i < executor->schedule_length; i++) {
        const rn_task *task = executor->schedule[i];
        for (int j = 0; j < task->node->input_count + task->node->output_count; j++) {
            RN_TRY(add_value(job, operand_of(task, j), wants_constants));
        }
    }
    for (int i = 0; i < job->fixed->output_count; i++) {
        RN_TRY(add_value(job, executor->outputs[i], wants_constants));
    }
    return RN_OK;
}

static int use_value(const translation *job, const rn_tensor *tensor, bool is_read)
{
    if (tensor == NULL) {
        return RN_NO_VALUE;
    }

    int index = job->indices[(const rn_slot *)tensor - job->executor->slots] - 1;
    job->values[index].is_unread &= !is_read;
    return index;
}

static rn_status add_step(const translation *job, const rn_task *task, rn_fixed_step *step)
{
    const rn_node *node = task->node;
    int count = node->input_count + node->output_count;
    int *operands = RN_ARENA_NEW(job->arena, int, (size_t)count);
    if (operands == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < count; i++) {
        operands[i] = use_value(job, operand_of(task, i), rn_node_reads_input(node, i));
    }
    *step = (rn_fixed_step){node, operands};
    job->fixed->operator_scratch_size =
        RN_MAX(job->fixed->operator_scratch_size, task->step.scratch_size);
    return RN_OK;
}

static rn_status translate(translation *job)
{
    const rn_executor *executor = job->executor;
    rn_fixed_program *fixed = job->fixed;
    size_t slot_count = (size_t)executor->graph->value_count;

    rn_fixed_step *steps = RN_ARENA_NEW(job->arena, rn_fixed_step, executor->schedule_length);
    int *outputs = RN_ARENA_NEW(job->arena, int, (size_t)fixed->output_count);
    job->values = RN_ARENA_NEW(job->arena, rn_fixed_value, slot_count);
    job->indices = RN_ARENA_NEW(job->arena, int, slot_count);
    if (steps == NULL || outputs == NULL || job->values == NULL || job->indices == NULL) {
        return RN_FAIL_MEMORY();
    }

    place_output_roots(job);
    RN_TRY(add_values(job, false));
    fixed->variable_count = fixed->value_count;
    RN_TRY(add_values(job, true));

    for (; (size_t)fixed->step_count < executor->schedule_length; fixed->step_count++) {
        RN_TRY(add_step(job, executor->schedule[fixed->step_count], &steps[fixed->step_count]));
    }
    for (int i = 0; i < fixed->output_count; i++) {
        outputs[i] = use_value(job, executor->outputs[i], true);
    }

    fixed->values = job->values;
    fixed->steps = steps;
    fixed->outputs = outputs;
    return RN_OK;
}

/* The scratch is idle while the steps are planned, and then holds what that takes. */
static rn_status measure(const rn_fixed_program *fixed, const rn_allocator *allocator,
                         rn_memory_needs *memory)
{
    rn_fixed_instance instance = {0};
    rn_arena arena = {.allocator = *allocator};
    rn_arena work = {.allocator = *allocator};
    rn_status status = rn_fixed_plan(&instance, fixed, &arena, &work);

    rn_count_block(&memory->state, sizeof instance);
    rn_measure_plans(&(rn_measuring){.memory = memory}, &arena);
    rn_count_block(&memory->scratch,
                   RN_MAX(work.most, fixed->block_size + fixed->operator_scratch_size));

    rn_arena_release(&work);
    rn_arena_release(&arena);
    return status;
}

/* Plans again, with the outputs left out of the block. */
static rn_status plan_with_outputs_apart(rn_executor *executor, rn_arena *arena)
{
    size_t count = (size_t)executor->graph->sink->input_count;
    executor->output_blocks = RN_ARENA_NEW(arena, rn_output_blocks, count);
    executor->is_planned = false;
    executor->has_layout = false;
    rn_buffer_release(&executor->block, &executor->environment->allocator);
    return executor->output_blocks != NULL ? rn_executor_plan(executor) : RN_FAIL_MEMORY();
}

rn_status rn_program_make_fixed(rn_executor *executor, rn_arena *arena, rn_program *program)
{
    rn_fixed_program *fixed = RN_ARENA_NEW(arena, rn_fixed_program, 1);
    RN_TRY(fixed != NULL ? plan_with_outputs_apart(executor, arena) : RN_FAIL_MEMORY());

    *fixed = (rn_fixed_program){
        .kernels = executor->environment->machine.kernels,
        .input_count = (int)program->input_count,
        .output_count = (int)program->output_count,
        .block_size = executor->block.capacity,
    };
    RN_TRY(translate(&(translation){executor, arena, .fixed = fixed}));

    for (size_t i = 0; i < program->output_count; i++) {
        program->outputs[i].tensor = *executor->outputs[i];
        program->outputs[i].tensor.data = NULL;
    }
    program->kind = RN_PROGRAM_FIXED;
    program->root = fixed;
    program->root_type = &program_type;
    return measure(fixed, &executor->environment->allocator, &program->memory);
}
