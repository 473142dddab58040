/* The pools. A global one is a fold. */
#include "ops/conv/pool.h"
#include "devices/opencl/ops/fold.h"
#include "devices/opencl/ops/window.h"
#include "devices/opencl/plan/shapes.h"

static rn_pooling_kind kind_of(const rn_node *node)
{
    rn_pooling_kind kind = RN_POOLING_MAX;
    rn_pool_kind(node->op, node->params, &kind);
    return kind;
}

static void plan_pool(ocl_plan *plan)
{
    static const int kinds[] = {
        [RN_POOLING_MAX] = OCL_POOL_MAX,
        [RN_POOLING_AVERAGE] = OCL_POOL_AVERAGE,
        [RN_POOLING_PADDED_AVERAGE] = OCL_POOL_PADDED_AVERAGE,
        [RN_POOLING_L1] = OCL_POOL_L1,
        [RN_POOLING_L2] = OCL_POOL_L2,
    };

    rn_geometry geometry;
    if (!ocl_plan_check(plan, rn_window_resolve(plan->infer, &geometry))) {
        return;
    }

    ocl_value *input = plan->inputs[0];
    ocl_value *output = plan->outputs[0];
    size_t count = rn_tensor_count(&output->tensor);
    ocl_pool job = {
        .window =
            ocl_window_of(plan, plan->node->params, &geometry, &input->tensor, &output->tensor),
        .channels = (int)geometry.channels.constant,
        .count = (int)count,
        .kind = kinds[kind_of(plan->node)],
    };

    plan->flops = (double)count * (double)rn_box_volume(geometry.taps.kernel, geometry.taps.rank);
    ocl_add_launch(plan, &(ocl_launch_spec){{"pool", .files = {"window.cl", "pool.cl"}},
                                            OCL_OPERANDS(input, output),
                                            OCL_ARGUMENTS(job),
                                            .groups = ocl_groups_for(plan, count)});
}

static void plan_global_pool(ocl_plan *plan)
{
    static const ocl_fold folds[] = {
        [RN_POOLING_MAX] = {.kind = OCL_FOLD_LARGEST_NUMBER},
        [RN_POOLING_AVERAGE] = {.kind = OCL_FOLD_SUM, .finish = OCL_FINISH_MEAN},
        [RN_POOLING_L1] = {.kind = OCL_FOLD_SUM_ABS},
        [RN_POOLING_L2] = {.kind = OCL_FOLD_SUM_SQUARES, .finish = OCL_FINISH_SQRT},
    };

    /* A pool of nothing has values of its own. */
    const rn_tensor *input = &plan->inputs[0]->tensor;
    if (rn_tensor_count(input) == 0) {
        plan_pool(plan);
        return;
    }

    int first = rn_window_first_spatial_axis(plan->node->params);
    ocl_fold job = folds[kind_of(plan->node)];
    job.sequences = ocl_sequences_of(plan, input, first, first + input->rank - 2);
    ocl_plan_fold(plan, plan->inputs[0], job);
}

static const char *refuse_pool(const rn_node *node)
{
    rn_pooling_kind kind = RN_POOLING_MAX;
    if (!rn_pool_kind(node->op, node->params, &kind)) {
        return "the device has only the norms 1 and 2";
    }
    return ocl_refuse_window(node->params, &node->inputs[0]->fact);
}

#define POOL(id, planner)                                                   \
    {                                                                       \
        RN_ID(id), RN_SET(RN_F32), .refuse = refuse_pool, .plan = (planner) \
    }

const ocl_operator ocl_pool_operators[] = {
    POOL(max_pool, plan_pool),
    POOL(average_pool, plan_pool),
    POOL(lp_pool, plan_pool),
    POOL(global_max_pool, plan_global_pool),
    POOL(global_average_pool, plan_global_pool),
    POOL(global_lp_pool, plan_global_pool),
    {0},
};
