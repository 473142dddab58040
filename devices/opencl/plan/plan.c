/* Adding values and launches to a plan. */
#include "devices/opencl/plan/plan.h"

#include <string.h>

rn_status ocl_check_count(size_t count)
{
    if (count > OCL_MOST_ELEMENTS) {
        return RN_FAIL(RN_LIMIT, "a tensor has %zu elements, but the limit on a device is %d",
                       count, OCL_MOST_ELEMENTS);
    }
    return RN_OK;
}

bool ocl_plan_check(ocl_plan *plan, rn_status status)
{
    plan->status = plan->status == RN_OK ? status : plan->status;
    return plan->status == RN_OK;
}

void *ocl_plan_allocate(ocl_plan *plan, size_t count, size_t element_size)
{
    if (plan->status != RN_OK) {
        return NULL;
    }

    void *memory = rn_arena_allocate(plan->arena, count, element_size);
    ocl_plan_check(plan, memory != NULL ? RN_OK : RN_FAIL_MEMORY());
    return memory;
}

void ocl_place(ocl_plan *plan, ocl_value *value)
{
    ocl_plan_check(plan, ocl_check_count(rn_tensor_count(&value->tensor)));

    ocl_storage *storage =
        value->storage == NULL ? ocl_plan_allocate(plan, 1, sizeof *storage) : NULL;
    if (storage != NULL) {
        *storage = (ocl_storage){
            .is_in_block = value->tensor.data == NULL,
            .allotment.wanted = {.size = rn_tensor_bytes(&value->tensor),
                                 .first = plan->time,
                                 .last = RN_MAX(value->last_use, plan->time)},
            .contents = value->tensor.data,
            .next = plan->storages,
        };
        plan->storages = storage;
        value->storage = storage;
    }
}

ocl_value *ocl_table(ocl_plan *plan, rn_dtype dtype, const void *contents, size_t count)
{
    ocl_value *value = ocl_plan_allocate(plan, 1, sizeof *value);
    if (value != NULL) {
        value->tensor = (rn_tensor){dtype, 1, (void *)contents, {(int64_t)count}};
    }
    return value;
}

ocl_value *ocl_scratch(ocl_plan *plan, rn_dtype dtype, size_t count)
{
    return ocl_table(plan, dtype, NULL, count);
}

void ocl_view(ocl_plan *plan, ocl_value *view, ocl_value *source, size_t start)
{
    ocl_place(plan, source);
    if (plan->status == RN_OK) {
        rn_extent *extent = &source->storage->allotment.wanted;
        extent->last = RN_MAX(extent->last, view->last_use);
        view->storage = source->storage;
        view->start = source->start + start;
    }
}

static const ocl_value **list_operands(ocl_plan *plan, const ocl_launch_spec *spec)
{
    const ocl_value **operands =
        ocl_plan_allocate(plan, (size_t)spec->operand_count, sizeof(ocl_value *));

    for (int i = 0; i < spec->operand_count && plan->status == RN_OK; i++) {
        ocl_value *value = spec->operands[i];
        if (value != NULL && rn_tensor_count(&value->tensor) > 0) {
            ocl_place(plan, value);
            operands[i] = value;
        }
        if (operands[i] != NULL && operands[i]->storage != NULL) {
            operands[i]->storage->is_used = true;
        }
    }
    return operands;
}

void ocl_add_launch(ocl_plan *plan, const ocl_launch_spec *spec)
{
    if (spec->groups == 0) {
        return;
    }

    ocl_launch *launch = ocl_plan_allocate(plan, 1, sizeof *launch);
    void *arguments = ocl_plan_allocate(plan, 1, spec->arguments_size);
    const ocl_value **operands = list_operands(plan, spec);
    if (plan->status != RN_OK) {
        return;
    }

    *launch = (ocl_launch){
        .node = plan->node,
        .flops = plan->flops,
        .groups = spec->groups,
        .operands = operands,
        .operand_count = spec->operand_count,
        .arguments = memcpy(arguments, spec->arguments, spec->arguments_size),
        .arguments_size = spec->arguments_size,
    };
    plan->flops = 0;
    ocl_plan_check(plan, ocl_get_kernel(plan->device, &spec->recipe, &launch->kernel));

    *plan->launches_end = launch;
    plan->launches_end = &launch->next;
    plan->launch_count++;
}

int ocl_add_index_check(ocl_plan *plan, int axis, int64_t size)
{
    ocl_index_check *check = ocl_plan_allocate(plan, 1, sizeof *check);
    if (check == NULL) {
        return 0;
    }

    int number = plan->checks != NULL ? plan->checks->number + 1 : 1;
    *check = (ocl_index_check){number, plan->node, axis, size, plan->checks};
    plan->checks = check;
    return number;
}
