/* Elementwise operators and their chains, each of which is one launch of a generated kernel. */
#include "devices/opencl/ops/formula.h"
#include "devices/opencl/ops/operator.h"

#include <string.h>

/* rn_walk takes fewer operands than a chain may have. */
typedef struct {
    int rank;
    int64_t shape[RN_MAX_RANK];
    int64_t strides[OCL_MOST_FORMULA_INPUTS][RN_MAX_RANK];
} broadcast;

/* Clip's bounds may have any rank. */
static void find_strides(const ocl_value *input, const rn_tensor *output, int64_t *strides)
{
    rn_walk walk;
    bool is_single = input == NULL || rn_tensor_count(&input->tensor) == 1;
    rn_walk_init(&walk, output->shape, output->rank);
    rn_walk_add_broadcast(&walk, is_single ? NULL : input->tensor.shape,
                          is_single ? 0 : input->tensor.rank);
    memcpy(strides, walk.strides[0], (size_t)output->rank * sizeof *strides);
}

/* Joins the axes that every input goes through as one, so that a work item seldom divides. */
static void describe_broadcast(const ocl_plan *plan, broadcast *walk)
{
    const rn_tensor *output = &plan->outputs[0]->tensor;
    int count = plan->node->input_count;
    for (int i = 0; i < count; i++) {
        find_strides(plan->inputs[i], output, walk->strides[i]);
    }

    walk->rank = 0;
    for (int axis = 0; axis < output->rank; axis++) {
        int64_t size = output->shape[axis];
        bool continues = walk->rank > 0;
        for (int i = 0; continues && i < count; i++) {
            continues = walk->strides[i][walk->rank - 1] == walk->strides[i][axis] * size;
        }
        if (size == 1) {
            continue;
        }

        walk->rank += !continues;
        walk->shape[walk->rank - 1] = continues ? walk->shape[walk->rank - 1] * size : size;
        for (int i = 0; i < count; i++) {
            walk->strides[i][walk->rank - 1] = walk->strides[i][axis];
        }
    }
}

static ocl_value *make_table(ocl_plan *plan, const ocl_formula *formula, const broadcast *walk)
{
    size_t count = (size_t)formula->link_count * OCL_MOST_ATTRIBUTES +
                   (size_t)walk->rank * (size_t)(1 + formula->input_count);
    int *table = ocl_plan_allocate(plan, count, sizeof *table);
    if (table == NULL) {
        return NULL;
    }

    int *entry = table;
    for (int i = 0; i < formula->link_count; i++, entry += OCL_MOST_ATTRIBUTES) {
        memcpy(entry, formula->links[i].attributes, sizeof formula->links[i].attributes);
    }
    for (int axis = 0; axis < walk->rank; axis++) {
        *entry++ = (int)walk->shape[axis];
        for (int i = 0; i < formula->input_count; i++) {
            *entry++ = (int)walk->strides[i][axis];
        }
    }
    return ocl_table(plan, RN_I32, table, count);
}

static const char *write_kernel(ocl_plan *plan, const ocl_formula *formula)
{
    rn_text text = rn_text_over(NULL, 0);
    ocl_append_formula(&text, formula);

    char *source = ocl_plan_allocate(plan, text.length + 1, 1);
    if (source != NULL) {
        text = rn_text_over(source, text.length + 1);
        ocl_append_formula(&text, formula);
    }
    return source;
}

static void plan_elementwise(ocl_plan *plan)
{
    ocl_formula formula;
    broadcast walk = {0};
    ocl_formula_of(plan->node, &formula);
    describe_broadcast(plan, &walk);

    ocl_value *operands[OCL_MOST_OPERANDS];
    memcpy(operands, plan->inputs, (size_t)formula.input_count * sizeof(ocl_value *));
    operands[formula.input_count] = make_table(plan, &formula, &walk);
    operands[formula.input_count + 1] = plan->outputs[0];

    ocl_walk job = {(int)rn_tensor_count(&plan->outputs[0]->tensor), walk.rank};
    ocl_recipe recipe = {"elementwise", .files = {"activations.cl", "elementwise.cl"},
                         .after = write_kernel(plan, &formula)};
    ocl_add_launch(plan,
                   &(ocl_launch_spec){recipe, operands, formula.input_count + 2, OCL_ARGUMENTS(job),
                                      .groups = ocl_groups_for(plan, (size_t)job.count)});
}

static const char *refuse_elementwise(const rn_node *node)
{
    ocl_formula formula;
    return ocl_formula_of(node, &formula);
}

const ocl_operator ocl_elementwise_operator = {
    .dtypes = OCL_ANY_NUMBER,
    .refuse = refuse_elementwise,
    .plan = plan_elementwise,
};
