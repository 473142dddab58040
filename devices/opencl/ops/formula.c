/* Reading an elementwise node, or a chain of them, as a formula. */
#include "devices/opencl/ops/formula.h"

#include "devices/opencl/ops/operator.h"

#define COMPUTED_DTYPES (RN_SET(RN_F32) | RN_SET(RN_F16) | RN_INTEGERS | RN_SET(RN_BOOL))

static const char *const lacks_kernel = "the device has no kernel for it on these dtypes";

static bool add_link(ocl_formula *formula, const rn_chain_link *given)
{
    const rn_op *op = given->op;
    const ocl_expression *expression = ocl_find_expression(op->id);
    if (expression == NULL) {
        return false;
    }

    ocl_link *link = &formula->links[formula->link_count++];
    *link = (ocl_link){ocl_expression_for(expression, formula->wide),
                       .operand_count = given->operand_count};
    for (int i = 0; i < given->operand_count; i++) {
        int operand = given->operands[i];
        bool is_absent = operand >= 0 && operand < formula->input_count &&
                         formula->inputs[operand] == RN_DTYPE_UNKNOWN;
        link->operands[i] = is_absent ? RN_NO_OPERAND : operand;
    }

    for (int i = 0; i < OCL_MOST_ATTRIBUTES && expression->attributes[i] != NULL; i++) {
        link->attributes[link->attribute_count++] =
            (float)ocl_attribute(op, given->params, expression->attributes[i]);
    }
    return link->expression != NULL;
}

/* The latest link's result, or else input 0. */
static int latest_value(const ocl_formula *formula)
{
    return formula->link_count > 0 ? formula->input_count + formula->link_count - 1 : 0;
}

static bool add_variadic_links(ocl_formula *formula, const rn_node *node)
{
    bool is_fine = true;
    for (int i = 1; is_fine && i < node->input_count; i++) {
        is_fine =
            add_link(formula, &(rn_chain_link){node->op, .operands = {latest_value(formula), i},
                                               .operand_count = 2});
    }

    if (node->op->id == RN_ID(mean)) {
        ocl_link division = {
            "x / alpha", {latest_value(formula)}, 1, {(float)node->input_count}, 1};
        formula->links[formula->link_count++] = division;
    }
    return is_fine;
}

static bool add_links(ocl_formula *formula, const rn_node *node)
{
    if (node->op->id == RN_ID(cast)) {
        return true;
    }
    if (node->op->id != RN_ID(chain) && ((const rn_elementwise *)node->op->data)->is_variadic) {
        return add_variadic_links(formula, node);
    }

    rn_chain_link only;
    rn_chain_params chain = rn_chain_of(node, &only);
    bool is_fine = true;
    for (int i = 0; is_fine && i < chain.link_count; i++) {
        is_fine = add_link(formula, &chain.links[i]);
    }
    return is_fine;
}

static rn_dtype bits_of(rn_dtype dtype)
{
    static const rn_dtype by_size[] = {[1] = RN_U8, [2] = RN_U16, [4] = RN_U32, [8] = RN_U64};
    return by_size[rn_dtype_size(dtype)];
}

static void describe_operands(const rn_node *node, ocl_formula *formula)
{
    formula->output = node->outputs[0]->fact.dtype;
    formula->input_count = node->input_count;
    for (int i = 0; i < node->input_count; i++) {
        formula->inputs[i] =
            node->inputs[i] != NULL ? node->inputs[i]->fact.dtype : RN_DTYPE_UNKNOWN;
    }
    formula->wide = node->op->id == RN_ID(chain) ? RN_F32 : rn_dtype_wide(formula->inputs[0]);

    /* Where only moves its elements, whatever they are. */
    if (node->op->id == RN_ID(where)) {
        formula->output = bits_of(formula->output);
        formula->inputs[1] = formula->output;
        formula->inputs[2] = formula->output;
        formula->wide = RN_U64;
    }
}

const char *ocl_formula_of(const rn_node *node, ocl_formula *formula)
{
    if (node->input_count > OCL_MOST_FORMULA_INPUTS) {
        return "it has more inputs than a kernel can take";
    }
    if (node->op->id != RN_ID(cast) && node->op->id != RN_ID(chain) &&
        ocl_find_expression(node->op->id) == NULL) {
        return "the device has no kernel for it";
    }

    formula->link_count = 0;
    describe_operands(node, formula);

    bool fits = (COMPUTED_DTYPES & RN_SET(formula->output)) != 0;
    for (int i = 0; i < formula->input_count; i++) {
        rn_dtype dtype = formula->inputs[i];
        fits &= dtype == RN_DTYPE_UNKNOWN || dtype == RN_BOOL ||
                ((COMPUTED_DTYPES & RN_SET(dtype)) != 0 && rn_dtype_wide(dtype) == formula->wide);
    }
    return fits && add_links(formula, node) ? NULL : lacks_kernel;
}
