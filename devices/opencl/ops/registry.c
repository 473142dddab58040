/* The lists of operators, and the checks that all of them share. */
#include "devices/opencl/ops/registry.h"

static const ocl_operator *const lists[] = {
    ocl_matmul_operators,   ocl_conv_operators,  ocl_pool_operators,
    ocl_movement_operators, ocl_norm_operators,  ocl_attention_operators,
    ocl_fold_operators,     ocl_remap_operators, ocl_gather_operators,
};

const ocl_operator *ocl_find_operator(const rn_op *op)
{
    if (op->id == RN_NO_ID) {
        return NULL;
    }
    if ((op->flags & (RN_OP_VIEW | RN_OP_ELEMENTWISE)) != 0) {
        return (op->flags & RN_OP_VIEW) != 0 ? &ocl_view_operator : &ocl_elementwise_operator;
    }

    for (size_t i = 0; i < RN_COUNT_OF(lists); i++) {
        for (const ocl_operator *own = lists[i]; own->id != RN_NO_ID; own++) {
            if (own->id == op->id) {
                return own;
            }
        }
    }
    return NULL;
}

bool ocl_widens_input(const rn_node *node, int index)
{
    const rn_fact *fact = &node->inputs[index]->fact;
    return (rn_op_input(node->op, index)->flags & RN_WEIGHTS) != 0 && fact->data != NULL &&
           (fact->dtype == RN_F16 || fact->dtype == RN_BF16);
}

static void check_dtype(const ocl_operator *own, rn_dtype dtype, rn_text *refusal)
{
    if (refusal->length == 0 && (own->dtypes & RN_SET(dtype)) == 0) {
        rn_text_append(refusal, "the device has no kernel for it on %s", rn_dtype_name(dtype));
    }
}

static void check_operands(const ocl_operator *own, const rn_node *node, rn_text *refusal)
{
    bool is_known = true;
    for (int i = 0; i < node->input_count; i++) {
        is_known &= node->inputs[i] == NULL || node->inputs[i]->fact.rank != RN_RANK_UNKNOWN;
    }
    for (int i = 0; i < node->output_count; i++) {
        const rn_value *output = node->outputs[i];
        is_known &=
            output == NULL || (output->fact.dtype != RN_DTYPE_UNKNOWN && output->fact.data == NULL);
    }
    if (!is_known) {
        rn_text_append(refusal, "the ranks of its operands are not known before a run");
    }

    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i] != NULL && !ocl_is_host_input(own, i) && !ocl_widens_input(node, i)) {
            check_dtype(own, node->inputs[i]->fact.dtype, refusal);
        }
    }
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL) {
            check_dtype(own, node->outputs[i]->fact.dtype, refusal);
        }
    }
}

void ocl_judge(const rn_node *node, rn_verdict *verdict)
{
    rn_text refusal = rn_text_over(verdict->refusal, sizeof verdict->refusal);
    const ocl_operator *own = ocl_find_operator(node->op);
    if (own == NULL) {
        rn_text_append(&refusal, "the device has no kernel for it");
        return;
    }

    check_operands(own, node, &refusal);
    const char *reason = refusal.length == 0 && own->refuse != NULL ? own->refuse(node) : NULL;
    if (reason != NULL) {
        rn_text_append(&refusal, "%s", reason);
    }

    verdict->host_inputs = own->host_inputs;
    verdict->is_heavy = own->is_heavy;
}
