/* Gather and GatherElements, whose indices are checked on the device. */
#include "devices/opencl/ops/operator.h"
#include "devices/opencl/plan/copy.h"
#include "devices/opencl/plan/shapes.h"
#include "ops/shared/params.h"

#include <stdio.h>

static int axis_of(const ocl_plan *plan)
{
    return rn_axis(((const rn_gather_params *)plan->node->params)->axis,
                   plan->inputs[0]->tensor.rank);
}

static void launch_gather(ocl_plan *plan, rn_walk *walk)
{
    ocl_value *data = plan->inputs[0];
    ocl_value *indices = plan->inputs[1];
    int axis = axis_of(plan);

    ocl_gather job = {
        .axis_size = (int)data->tensor.shape[axis],
        .axis_stride = (int)rn_tensor_extent(&data->tensor, axis + 1, data->tensor.rank),
        .check = ocl_add_index_check(plan, axis, data->tensor.shape[axis]),
    };
    ocl_value *table = ocl_walk_table(plan, walk, &job.walk);

    char types[OCL_TEXT_CAPACITY];
    snprintf(types, sizeof types, "%s\n#define INDEX %s", ocl_define_element(data->tensor.dtype),
             indices->tensor.dtype == RN_I32 ? "int" : "long");
    ocl_add_launch(
        plan, &(ocl_launch_spec){{"gather", types, .files = {"gather.cl"}},
                                 OCL_OPERANDS(data, indices, table, &plan->fault, plan->outputs[0]),
                                 OCL_ARGUMENTS(job),
                                 .groups = ocl_groups_for(plan, (size_t)job.walk.count)});
}

static void plan_gather(ocl_plan *plan)
{
    const rn_tensor *data = &plan->inputs[0]->tensor;
    int axis = axis_of(plan);
    int64_t inner = (int64_t)rn_tensor_extent(data, axis + 1, data->rank);
    int64_t shape[] = {(int64_t)rn_tensor_extent(data, 0, axis),
                       (int64_t)rn_tensor_count(&plan->inputs[1]->tensor), inner};

    rn_walk walk;
    rn_walk_init(&walk, shape, RN_COUNT_OF(shape));
    rn_walk_add(&walk, (int64_t[]){data->shape[axis] * inner, 0, 1});
    rn_walk_add(&walk, (int64_t[]){0, 1, 0});
    launch_gather(plan, &walk);
}

static void plan_gather_elements(ocl_plan *plan)
{
    const rn_tensor *indices = &plan->inputs[1]->tensor;
    rn_layout data = rn_layout_of(&plan->inputs[0]->tensor);
    data.strides[axis_of(plan)] = 0;

    rn_walk walk;
    rn_walk_init(&walk, indices->shape, indices->rank);
    rn_walk_add(&walk, data.strides);
    rn_walk_add_broadcast(&walk, indices->shape, indices->rank);
    launch_gather(plan, &walk);
}

const ocl_operator ocl_gather_operators[] = {
    {RN_ID(gather), OCL_ANY_NUMBER, .plan = plan_gather},
    {RN_ID(gather_elements), OCL_ANY_NUMBER, .plan = plan_gather_elements},
    {0},
};
