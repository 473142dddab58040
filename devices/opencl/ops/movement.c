/* The operators that are views, or strided copies. */
#include "devices/opencl/ops/operator.h"
#include "devices/opencl/plan/copy.h"
#include "ops/movement/concat.h"
#include "ops/movement/constant_of_shape.h"
#include "ops/movement/depth_to_space.h"
#include "ops/movement/slice.h"
#include "ops/movement/split.h"
#include "ops/shared/params.h"

#define ALL_BUT_THE_FIRST (~OCL_BIT(0))

static void plan_view(ocl_plan *plan)
{
    ocl_view(plan, plan->outputs[0], plan->inputs[0], 0);
}

const ocl_operator ocl_view_operator = {
    .dtypes = OCL_ANY_NUMBER,
    .host_inputs = ALL_BUT_THE_FIRST,
    .plan = plan_view,
};

static void rearrange(ocl_plan *plan, rn_region region)
{
    ocl_plan_rearrangement(plan, plan->outputs[0], plan->inputs[0], region);
}

static void plan_transpose(ocl_plan *plan)
{
    rn_layout input = rn_layout_of(&plan->inputs[0]->tensor);
    rn_region region = rn_region_of(&plan->outputs[0]->tensor);

    for (int axis = 0; axis < region.rank; axis++) {
        region.source.strides[axis] =
            input.strides[rn_transpose_source_axis(plan->node->params, region.rank, axis)];
    }
    rearrange(plan, region);
}

static void plan_slice(ocl_plan *plan)
{
    rn_slice_axis axes[RN_MAX_RANK] = {0};
    if (!ocl_plan_check(plan, rn_slice_resolve(plan->infer, axes))) {
        return;
    }

    rn_region region = rn_region_of(&plan->outputs[0]->tensor);
    region.source = rn_layout_of(&plan->inputs[0]->tensor);
    for (int axis = 0; axis < region.rank; axis++) {
        region.source.offset += axes[axis].start.constant * region.source.strides[axis];

        /* A step that is never taken may be large enough to overflow. */
        region.source.strides[axis] *= region.shape[axis] > 1 ? axes[axis].step : 1;
    }
    rearrange(plan, region);
}

static void plan_expand(ocl_plan *plan)
{
    const rn_tensor *input = &plan->inputs[0]->tensor;
    rn_layout dense = rn_layout_of(input);
    rn_region region = rn_region_of(&plan->outputs[0]->tensor);

    int64_t *strides = region.source.strides + (region.rank - input->rank);
    for (int axis = 0; axis < input->rank; axis++) {
        strides[axis] = input->shape[axis] == 1 ? 0 : dense.strides[axis];
    }
    rearrange(plan, region);
}

static void plan_tile(ocl_plan *plan)
{
    const rn_tensor *input = &plan->inputs[0]->tensor;
    rn_layout dense = rn_layout_of(input);

    rn_region region = {0};
    for (int axis = 0; axis < input->rank; axis++) {
        region.shape[region.rank++] = plan->outputs[0]->tensor.shape[axis] / input->shape[axis];
        region.source.strides[region.rank] = dense.strides[axis];
        region.shape[region.rank++] = input->shape[axis];
    }
    rearrange(plan, region);
}

static void plan_depth_to_space(ocl_plan *plan)
{
    rearrange(plan, rn_depth_to_space_region(plan->node->params, &plan->inputs[0]->tensor));
}

static void plan_space_to_depth(ocl_plan *plan)
{
    rearrange(plan, rn_space_to_depth_region(plan->node->params, &plan->inputs[0]->tensor));
}

static void plan_split(ocl_plan *plan)
{
    const rn_tensor *input = &plan->inputs[0]->tensor;
    int axis = rn_axis(((const rn_split_params *)plan->node->params)->axis, input->rank);
    rn_layout source = rn_layout_of(input);

    for (int i = 0; i < plan->node->output_count; i++) {
        ocl_value *piece = plan->outputs[i];
        if (piece != NULL && rn_tensor_count(&piece->tensor) > 0) {
            rn_region region = rn_region_of(&piece->tensor);
            region.source = source;
            ocl_plan_rearrangement(plan, piece, plan->inputs[0], region);
        }
        source.offset += plan->infer->outputs[i].shape[axis].constant * source.strides[axis];
    }
}

static void plan_concat(ocl_plan *plan)
{
    const rn_tensor *output = &plan->outputs[0]->tensor;
    int axis = rn_axis(((const rn_concat_params *)plan->node->params)->axis, output->rank);
    rn_layout target = rn_layout_of(output);

    /* An empty piece need not even have the others' rank. */
    for (int i = 0; i < plan->node->input_count; i++) {
        const rn_tensor *piece = &plan->inputs[i]->tensor;
        if (rn_tensor_count(piece) > 0) {
            rn_region region = rn_region_of(piece);
            region.source = rn_layout_of(piece);
            region.target = target;
            ocl_plan_copy(plan, plan->outputs[0], plan->inputs[i], &region);
            target.offset += piece->shape[axis] * target.strides[axis];
        }
    }
}

static void plan_constant_of_shape(ocl_plan *plan)
{
    static const float zero = 0;

    const rn_attr *value = ((const rn_constant_of_shape_params *)plan->node->params)->value;
    ocl_value *output = plan->outputs[0];
    ocl_value *element =
        ocl_table(plan, output->tensor.dtype, value != NULL ? value->tensor->data : &zero, 1);

    rn_region region = rn_region_of(&output->tensor);
    ocl_plan_copy(plan, output, element, &region);
}

const ocl_operator ocl_movement_operators[] = {
    {RN_ID(transpose), OCL_ANY_NUMBER, .plan = plan_transpose},
    {RN_ID(slice), OCL_ANY_NUMBER, ALL_BUT_THE_FIRST, .plan = plan_slice},
    {RN_ID(expand), OCL_ANY_NUMBER, ALL_BUT_THE_FIRST, .plan = plan_expand},
    {RN_ID(tile), OCL_ANY_NUMBER, ALL_BUT_THE_FIRST, .plan = plan_tile},
    {RN_ID(depth_to_space), OCL_ANY_NUMBER, .plan = plan_depth_to_space},
    {RN_ID(space_to_depth), OCL_ANY_NUMBER, .plan = plan_space_to_depth},
    {RN_ID(split), OCL_ANY_NUMBER, ALL_BUT_THE_FIRST, .plan = plan_split},
    {RN_ID(concat), OCL_ANY_NUMBER, .plan = plan_concat},
    {RN_ID(constant_of_shape), OCL_ANY_NUMBER, OCL_BIT(0), .plan = plan_constant_of_shape},
    {0},
};
