/* MatMul. Its operands are read as they lie, either way round. */
#include "ops/linalg/matmul.h"
#include "devices/opencl/ops/product.h"
#include "devices/opencl/plan/shapes.h"

enum {
    /* Up to here, reading the right operand again for each row costs less than a tile's idle rows.
     */
    MOST_DOTTED_ROWS = 4
};

static int batch_rank_of(const rn_tensor *operand)
{
    return RN_MAX(operand->rank - 2, 0);
}

/* Adds an operand to the walk through the batch, in steps of whole matrices. */
static void add_matrices(rn_walk *walk, const rn_tensor *operand)
{
    int rank = batch_rank_of(operand);
    rn_walk_add_broadcast(walk, operand->shape, rank);
    for (int axis = 0; axis < walk->rank; axis++) {
        walk->strides[walk->operand_count - 1][axis] *=
            (int64_t)rn_tensor_extent(operand, rank, operand->rank);
    }
}

/* A vector is a row on the left, and a column on the right. */
static void describe_matrices(const rn_matmul_params *params, const rn_tensor *left,
                              const rn_tensor *right, ocl_matmul *job)
{
    int left_width = (int)left->shape[left->rank - 1];
    int left_height = left->rank > 1 ? (int)left->shape[left->rank - 2] : 1;
    int right_width = right->rank > 1 ? (int)right->shape[right->rank - 1] : 1;
    int right_height = (int)right->shape[batch_rank_of(right)];

    job->product.rows = params->transpose_left ? left_width : left_height;
    job->product.depth = params->transpose_left ? left_height : left_width;
    job->product.columns = params->transpose_right ? right_height : right_width;
    job->left_row_stride = params->transpose_left ? 1 : left_width;
    job->left_depth_stride = params->transpose_left ? left_width : 1;
    job->right_depth_stride = params->transpose_right ? 1 : right_width;
    job->right_column_stride = params->transpose_right ? right_width : 1;
}

static ocl_value *describe_batch(ocl_plan *plan, const ocl_product_operands *operands,
                                 ocl_matmul *job)
{
    const rn_tensor *left = &operands->left->tensor;
    const rn_tensor *right = &operands->right->tensor;

    rn_walk walk;
    rn_walk_init(&walk, operands->output->tensor.shape,
                 RN_MAX(batch_rank_of(left), batch_rank_of(right)));

    /* Left matrices that share one right matrix are as good as one tall one. */
    bool is_shared = rn_tensor_extent(right, 0, batch_rank_of(right)) == 1;
    if (is_shared && !((const rn_matmul_params *)plan->node->params)->transpose_left) {
        job->product.rows *= (int)rn_walk_count(&walk);
        for (int axis = 0; axis < walk.rank; axis++) {
            walk.shape[axis] = 1;
        }
    }

    add_matrices(&walk, left);
    add_matrices(&walk, right);
    ocl_value *table = ocl_walk_table(plan, &walk, &job->batch);
    job->product.matrices = job->batch.count;
    return table;
}

static void plan_matmul(ocl_plan *plan)
{
    const rn_matmul_params *params = plan->node->params;
    ocl_matmul job = {0};
    ocl_problem problem = {
        ocl_operands_of_product(plan), {"matmul.cl"}, &job.product, .job_size = sizeof job};
    const rn_tensor *output = &problem.operands.output->tensor;

    describe_matrices(params, &problem.operands.left->tensor, &problem.operands.right->tensor,
                      &job);
    problem.operands.table = describe_batch(plan, &problem.operands, &job);
    job.channels = output->rank > 0 ? (int)output->shape[output->rank - 1] : 1;
    job.product.epilogue = ocl_epilogue_of(&problem.operands, &params->fused);
    job.product.epilogue.scale = params->has_scale ? params->scale : 1;

    size_t count = rn_tensor_count(output);
    plan->flops = 2.0 * (double)count * job.product.depth;
    if (job.product.rows > MOST_DOTTED_ROWS && job.product.columns > 1) {
        ocl_plan_tiles(plan, &problem);
        return;
    }

    /* The teams lie so that neighbours read neighbours of the right operand. */
    size_t inner = job.right_column_stride == 1 ? (size_t)job.product.columns : 1;
    job.dots = ocl_sequences_in(plan, count / inner, (size_t)job.product.depth, inner);
    ocl_launch_product(plan, &problem, "multiply_by_dots", (const char *[]){"teams.cl", "dots.cl"},
                       ocl_groups_for_teams(plan, job.dots));
}

const ocl_operator ocl_matmul_operators[] = {
    {RN_ID(matmul), RN_SET(RN_F32), .is_heavy = true, .plan = plan_matmul},
    {0},
};
