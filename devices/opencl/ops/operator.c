/* What the operators borrow from the engine's. */
#include "devices/opencl/ops/operator.h"

#include <string.h>

double ocl_attribute(const rn_op *op, const void *params, const char *name)
{
    const rn_attr_spec *spec = op->attrs;
    while (strcmp(spec->name, name) != 0) {
        spec++;
    }

    const void *field = (const char *)params + spec->offset;
    switch (spec->type) {
    case RN_FIELD_FLOAT:
        return *(const float *)field;
    case RN_FIELD_BOOL:
        return *(const bool *)field;
    case RN_FIELD_CHOICE:
        return *(const int *)field;
    default:
        return (double)*(const int64_t *)field;
    }
}

static rn_tensor **tensors_of(ocl_plan *plan, ocl_value *const *values, int count)
{
    rn_tensor **tensors = ocl_plan_allocate(plan, (size_t)count, sizeof(rn_tensor *));
    for (int i = 0; tensors != NULL && i < count; i++) {
        tensors[i] = values[i] != NULL ? &values[i]->tensor : NULL;
    }
    return tensors;
}

rn_plan ocl_engine_plan(ocl_plan *plan)
{
    const rn_node *node = plan->node;
    return (rn_plan){
        .op = node->op,
        .params = node->params,
        .machine = plan->machine,
        .inputs = (const rn_tensor **)tensors_of(plan, plan->inputs, node->input_count),
        .outputs = tensors_of(plan, plan->outputs, node->output_count),
        .input_count = node->input_count,
        .output_count = node->output_count,
        .infer = plan->infer,
    };
}
