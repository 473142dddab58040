/* Turning the names in a Gradient node's attributes into inputs of the node. */
#include "compiler/import/gradient_inputs.h"

#include "ops/shared/operators.h"
#include "ops/training/gradient.h"

#include <string.h>

static rn_status find_values(rn_namespace *scope, const rn_attr *names, rn_value **values)
{
    for (size_t i = 0; i < rn_attr_count(names); i++) {
        RN_TRY(rn_namespace_find(scope, names->strings[i].bytes, &values[i]));
    }
    return RN_OK;
}

rn_status rn_link_gradient(rn_namespace *scope, rn_draft *draft)
{
    /* A subgraph cannot see how the values that it captures were computed. */
    if (scope->graph->is_body) {
        return RN_FAIL(RN_UNSUPPORTED, "Gradient is not supported inside a subgraph");
    }

    rn_gradient_params params = {0};
    RN_TRY(rn_attrs_parse(rn_op_gradient.attrs, draft->attrs, draft->attr_count, &params));

    int count = rn_gradient_variable_count(&params);
    if (params.y->count != 1 || rn_attr_count(params.seed) > 1 || draft->input_count != count) {
        return RN_FAIL(RN_INVALID_MODEL, "it needs one y, and an input for each of xs and zs");
    }

    int input_count = RN_GRADIENT_VARIABLES + 2 * count;
    rn_value **inputs = RN_ARENA_NEW(scope->work, rn_value *, (size_t)input_count);
    if (inputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_value **variables = inputs + RN_GRADIENT_VARIABLES;
    RN_TRY(find_values(scope, params.y, inputs + RN_GRADIENT_Y));
    RN_TRY(find_values(scope, params.seed, inputs + RN_GRADIENT_SEED));
    RN_TRY(find_values(scope, params.xs, variables));
    RN_TRY(find_values(scope, params.zs, variables + params.xs->count));
    memcpy(variables + count, draft->inputs, (size_t)count * sizeof *inputs);

    draft->inputs = inputs;
    draft->input_count = input_count;
    return RN_OK;
}
