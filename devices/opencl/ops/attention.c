/* The fused attention that the optimizer makes. Its strides are those of the engine's own plan. */
#include "devices/opencl/ops/operator.h"
#include "ops/attention/fused.h"

static ocl_heads heads_of(const rn_attention *attention, int operand)
{
    const rn_head_layout *layout = &attention->layouts[operand];
    return (ocl_heads){(int)layout->offset, (int)layout->batch_stride, (int)layout->head_stride,
                       (int)layout->row_stride, (int)layout->group};
}

static ocl_attention describe(const rn_attention *attention)
{
    const rn_scoring *scoring = &attention->scoring;
    return (ocl_attention){
        .query = heads_of(attention, RN_ATTENTION_QUERY),
        .key = heads_of(attention, RN_ATTENTION_KEY),
        .value = heads_of(attention, RN_ATTENTION_VALUE),
        .mask = heads_of(attention, RN_ATTENTION_MASK),
        .output = heads_of(attention, RN_ATTENTION_OUTPUT),
        .heads = (int)attention->heads,
        .queries = (int)attention->queries,
        .keys = (int)attention->keys,
        .key_size = (int)attention->key_size,
        .value_size = (int)attention->value_size,
        .mask_key_stride = (int)attention->mask_key_stride,

        .scale = scoring->scale,
        .softcap = scoring->softcap,
        .mask_fill = scoring->mask_fill,
        .is_causal = scoring->is_causal,
        .band = (int)RN_MIN(scoring->band, INT32_MAX),
        .soft_fill = scoring->soft.fill,
        .soft_fill_is_added = scoring->soft.is_added,
        .soft_only_by_age = scoring->soft.hides_only_by_age,
        .zeroes_blind = scoring->zeroes_blind,
        .zeroes_nan = scoring->zeroes_nan,
    };
}

static void plan_attention(ocl_plan *plan)
{
    rn_plan engine = ocl_engine_plan(plan);
    if (plan->status != RN_OK || !ocl_plan_check(plan, engine.op->plan(&engine))) {
        return;
    }

    const rn_attention *attention = engine.plan;
    ocl_value *const *inputs = plan->inputs;
    ocl_value *terms = attention->mask_is_bool ? NULL : inputs[RN_ATTENTION_MASK];
    ocl_value *truths = attention->mask_is_bool ? inputs[RN_ATTENTION_MASK] : NULL;

    ocl_attention job = describe(attention);
    job.mask_kind = terms != NULL ? OCL_ADDED_MASK : truths != NULL ? OCL_BOOL_MASK : OCL_NO_MASK;
    job.has_sinks = inputs[RN_ATTENTION_SINKS] != NULL;

    size_t side = (size_t)plan->device->side;
    size_t tiles = rn_size_pieces(attention->queries, side * OCL_ATTENTION_QUERIES) *
                   rn_size_pieces(attention->value_size, side * OCL_ATTENTION_COLUMNS);
    plan->flops = engine.flops;
    ocl_add_launch(plan,
                   &(ocl_launch_spec){
                       {"attend", .files = {"attention.cl"}},
                       OCL_OPERANDS(inputs[RN_ATTENTION_QUERY], inputs[RN_ATTENTION_KEY],
                                    inputs[RN_ATTENTION_VALUE], terms, truths,
                                    inputs[RN_ATTENTION_SINKS], plan->outputs[RN_ATTENTION_RESULT]),
                       OCL_ARGUMENTS(job),
                       .groups = attention->batch * attention->heads * tiles});
}

static const char *refuse_attention(const rn_node *node)
{
    for (int i = RN_ATTENTION_RESULT + 1; i < node->output_count; i++) {
        if (node->outputs[i] != NULL) {
            return "the device gives no statistics of its scores";
        }
    }
    return node->inputs[RN_ATTENTION_LAST_KEYS] != NULL ? "the number of its keys depends on data"
                                                        : NULL;
}

const ocl_operator ocl_attention_operators[] = {
    {RN_ID(fused_attention), RN_SET(RN_F32) | RN_SET(RN_BOOL) | RN_SET(RN_I32), .is_heavy = true,
     .refuse = refuse_attention, .plan = plan_attention},
    {0},
};
