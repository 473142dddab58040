/* Softmax, and the operators that normalize. */
#include "devices/opencl/ops/operator.h"
#include "devices/opencl/plan/shapes.h"
#include "ops/norm/params.h"

enum {
    DATA,
    SCALE,
    BIAS,
};

static void plan_softmax(ocl_plan *plan)
{
    const rn_softmax_params *params = plan->node->params;
    const rn_tensor *input = &plan->inputs[0]->tensor;
    int axis = rn_axis(params->axis, input->rank);

    ocl_softmax job = {
        ocl_sequences_of(plan, input, axis, params->flatten ? input->rank : axis + 1),
        plan->node->op->id == RN_ID(log_softmax)};
    ocl_add_launch(plan, &(ocl_launch_spec){{"softmax", .files = {"teams.cl", "softmax.cl"}},
                                            OCL_OPERANDS(plan->inputs[0], plan->outputs[0]),
                                            OCL_ARGUMENTS(job),
                                            .groups = ocl_groups_for_teams(plan, job.sequences)});
}

/* `walk` goes through the scale and the bias. */
static void launch_norm(ocl_plan *plan, ocl_norm job, rn_walk *walk)
{
    ocl_value *bias = ocl_input(plan, BIAS);
    ocl_value *means = ocl_output(plan, RN_NORM_MEAN);
    ocl_value *factors = ocl_output(plan, RN_NORM_INVERSE_DEVIATION);
    ocl_value *table = ocl_walk_table(plan, walk, &job.walk);
    job.has_bias = bias != NULL;
    job.gives_mean = means != NULL;
    job.gives_factor = factors != NULL;

    ocl_add_launch(plan,
                   &(ocl_launch_spec){{"normalize_rows", .files = {"teams.cl", "normalize.cl"}},
                                      OCL_OPERANDS(plan->inputs[DATA], plan->inputs[SCALE], bias,
                                                   table, plan->outputs[0], means, factors),
                                      OCL_ARGUMENTS(job),
                                      .groups = ocl_groups_for_teams(plan, job.sequences)});
}

static void plan_layer_norm(ocl_plan *plan)
{
    const rn_layer_norm_params *params = plan->node->params;
    const rn_tensor *data = &plan->inputs[DATA]->tensor;
    const rn_tensor *scale = &plan->inputs[SCALE]->tensor;
    const rn_tensor *bias = ocl_input(plan, BIAS) != NULL ? &plan->inputs[BIAS]->tensor : scale;

    rn_walk walk;
    rn_walk_init(&walk, data->shape, data->rank);
    rn_walk_add_broadcast(&walk, scale->shape, scale->rank);
    rn_walk_add_broadcast(&walk, bias->shape, bias->rank);

    ocl_norm job = {
        .sequences = ocl_sequences_of(plan, data, rn_axis(params->axis, data->rank), data->rank),
        .epsilon = params->epsilon,
        .centres = plan->node->op->id == RN_ID(layer_normalization),
    };
    launch_norm(plan, job, &walk);
}

static void plan_group_norm(ocl_plan *plan)
{
    const rn_group_norm_params *params = plan->node->params;
    const rn_tensor *data = &plan->inputs[DATA]->tensor;
    int64_t groups =
        plan->node->op->id == RN_ID(group_normalization) ? params->num_groups : data->shape[1];
    int64_t channels = data->shape[1] / groups;
    int64_t area = (int64_t)rn_tensor_extent(data, 2, data->rank);

    /* Until opset 21, the scale and the bias had an element for each group. */
    rn_walk walk;
    rn_walk_init(&walk, (int64_t[]){data->shape[0], groups, channels, area}, 4);
    for (int i = SCALE; i <= BIAS; i++) {
        rn_walk_add_broadcast(&walk,
                              (int64_t[]){groups, plan->inputs[i]->tensor.shape[0] / groups, 1}, 3);
    }

    ocl_norm job = {
        .sequences =
            ocl_sequences_in(plan, (size_t)(data->shape[0] * groups), (size_t)(channels * area), 1),
        .epsilon = params->epsilon,
        .centres = true,
    };
    launch_norm(plan, job, &walk);
}

static void plan_batch_norm(ocl_plan *plan)
{
    ocl_value *const *inputs = plan->inputs;
    const rn_tensor *data = &inputs[RN_BATCH_NORM_DATA]->tensor;
    size_t count = rn_tensor_count(data);
    size_t channels = rn_tensor_count(&inputs[RN_BATCH_NORM_SCALE]->tensor);

    ocl_batch_norm job = {(int)count, (int)channels,
                          (int)(rn_tensor_extent(data, 1, data->rank) / channels),
                          ((const rn_batch_norm_params *)plan->node->params)->epsilon};
    ocl_add_launch(plan, &(ocl_launch_spec){
                             {"batch_norm", .files = {"batch_norm.cl"}},
                             OCL_OPERANDS(inputs[RN_BATCH_NORM_DATA], inputs[RN_BATCH_NORM_SCALE],
                                          inputs[RN_BATCH_NORM_BIAS], inputs[RN_BATCH_NORM_MEAN],
                                          inputs[RN_BATCH_NORM_VARIANCE], plan->outputs[0]),
                             OCL_ARGUMENTS(job),
                             .groups = ocl_groups_for(plan, count)});
}

static const char *refuse_training(const rn_node *node)
{
    return ((const rn_batch_norm_params *)node->params)->training_mode
               ? "the device has no training mode"
               : NULL;
}

const ocl_operator ocl_norm_operators[] = {
    {RN_ID(softmax), RN_SET(RN_F32), .plan = plan_softmax},
    {RN_ID(log_softmax), RN_SET(RN_F32), .plan = plan_softmax},
    {RN_ID(layer_normalization), RN_SET(RN_F32), .plan = plan_layer_norm},
    {RN_ID(rms_normalization), RN_SET(RN_F32), .plan = plan_layer_norm},
    {RN_ID(group_normalization), RN_SET(RN_F32), .plan = plan_group_norm},
    {RN_ID(instance_normalization), RN_SET(RN_F32), .plan = plan_group_norm},
    {RN_ID(batch_normalization), RN_SET(RN_F32), .refuse = refuse_training,
     .plan = plan_batch_norm},
    {0},
};
