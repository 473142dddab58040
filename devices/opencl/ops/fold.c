/* The Reduce operators, ArgMax and ArgMin. */
#include "devices/opencl/ops/fold.h"

#include "devices/opencl/plan/copy.h"
#include "devices/opencl/plan/shapes.h"
#include "ops/reduce/reduce.h"

#define FOLDED_DTYPES (RN_SET(RN_F32) | RN_SIGNED | RN_SET(RN_U8) | RN_SET(RN_U16) | RN_SET(RN_U32))

enum {
    /* No work item folds more elements, which bounds the error of a sum and fills the device. */
    LONGEST_SHARE = 128
};

#define INTEGER(type, lowest, highest) \
    "#define ELEMENT " type "\n#define LOWEST " lowest "\n#define HIGHEST " highest

static const char *const integer_types[] = {
    [RN_I8] = INTEGER("char", "CHAR_MIN", "CHAR_MAX"),
    [RN_I16] = INTEGER("short", "SHRT_MIN", "SHRT_MAX"),
    [RN_I32] = INTEGER("int", "INT_MIN", "INT_MAX"),
    [RN_I64] = INTEGER("long", "LONG_MIN", "LONG_MAX"),
    [RN_U8] = INTEGER("uchar", "0", "UCHAR_MAX"),
    [RN_U16] = INTEGER("ushort", "0", "USHRT_MAX"),
    [RN_U32] = INTEGER("uint", "0", "UINT_MAX"),
};

static ocl_recipe recipe_for(rn_dtype dtype)
{
    const char *arithmetic = dtype == RN_F32 ? "fold_floats.cl" : "fold_integers.cl";
    return (ocl_recipe){"fold", integer_types[dtype], .files = {"teams.cl", arithmetic, "fold.cl"}};
}

/* Each launch leaves a state for each part, until a sequence is short enough for one team. */
void ocl_plan_fold(ocl_plan *plan, ocl_value *input, ocl_fold job)
{
    ocl_value *output = plan->outputs[0];
    ocl_value *earlier = NULL;
    bool gives_places = job.finish == OCL_FINISH_PLACE;
    job.whole_length = job.sequences.length;
    plan->flops = (double)rn_tensor_count(&input->tensor);

    for (bool is_last = false; !is_last && plan->status == RN_OK;) {
        ocl_sequences *sequences = &job.sequences;
        sequences->part_length = RN_MIN(sequences->length, sequences->team_size * LONGEST_SHARE);
        is_last = sequences->part_length == sequences->length;
        sequences->parts =
            is_last ? 1 : (int)rn_ceil_div(sequences->length, sequences->part_length);

        size_t bytes = (size_t)sequences->count * (size_t)sequences->parts * OCL_FOLD_STATE_BYTES;
        ocl_value *states = is_last ? NULL : ocl_scratch(plan, RN_I64, bytes / sizeof(int64_t));
        ocl_add_launch(plan,
                       &(ocl_launch_spec){recipe_for(input->tensor.dtype),
                                          OCL_OPERANDS(input, earlier, gives_places ? NULL : output,
                                                       is_last && gives_places ? output : states),
                                          OCL_ARGUMENTS(job),
                                          .groups = ocl_groups_for_teams(plan, *sequences)});

        earlier = states;
        job.joins_parts = true;
        *sequences = ocl_sequences_in(plan, (size_t)sequences->count, (size_t)sequences->parts, 1);
    }
}

/* A copy of the input with the reduced axes last. */
static ocl_value *regroup(ocl_plan *plan, unsigned mask)
{
    const rn_tensor *input = &plan->inputs[0]->tensor;
    rn_layout dense = rn_layout_of(input);

    rn_region region = {0};
    for (unsigned is_reduced = 0; is_reduced <= 1; is_reduced++) {
        for (int axis = 0; axis < input->rank; axis++) {
            if ((mask >> axis & 1) == is_reduced) {
                region.shape[region.rank] = input->shape[axis];
                region.source.strides[region.rank++] = dense.strides[axis];
            }
        }
    }

    ocl_value *copy = ocl_scratch(plan, input->dtype, rn_tensor_count(input));
    ocl_plan_rearrangement(plan, copy, plan->inputs[0], region);
    return copy;
}

/* The sequences of a reduction, in what it returns. */
static ocl_value *line_up(ocl_plan *plan, unsigned mask, ocl_sequences *sequences)
{
    const rn_tensor *input = &plan->inputs[0]->tensor;
    size_t results = rn_tensor_count(&plan->outputs[0]->tensor);

    /* Axes of size 1 belong to whichever side suits. */
    int first = 0;
    int end = 0;
    for (int axis = 0; axis < input->rank; axis++) {
        if ((mask >> axis & 1) != 0 && input->shape[axis] > 1) {
            first = end == 0 ? axis : first;
            end = axis + 1;
        }
    }

    size_t length = rn_tensor_count(input) / results;
    if (length > 0 && rn_tensor_extent(input, first, end) == length) {
        *sequences = ocl_sequences_of(plan, input, first, end);
        return plan->inputs[0];
    }

    *sequences = ocl_sequences_in(plan, results, length, 1);
    return length > 0 ? regroup(plan, mask) : plan->inputs[0];
}

static void plan_reduce(ocl_plan *plan)
{
    static const int kinds[] = {
        [RN_FOLD_SUM] = OCL_FOLD_SUM,
        [RN_FOLD_SUM_ABS] = OCL_FOLD_SUM_ABS,
        [RN_FOLD_SUM_SQUARES] = OCL_FOLD_SUM_SQUARES,
        [RN_FOLD_LOG_SUM_EXP] = OCL_FOLD_LOG_SUM_EXP,
        [RN_FOLD_MIN] = OCL_FOLD_MIN,
        [RN_FOLD_MAX] = OCL_FOLD_MAX,
    };
    static const int finishes[] = {
        [RN_FINISH_NONE] = OCL_FINISH_NONE,
        [RN_FINISH_MEAN] = OCL_FINISH_MEAN,
        [RN_FINISH_SQRT] = OCL_FINISH_SQRT,
        [RN_FINISH_LOG] = OCL_FINISH_LOG,
    };

    const rn_reduction *reduction = plan->node->op->data;
    ocl_fold job = {.kind = reduction->is_product ? OCL_FOLD_PRODUCT : kinds[reduction->fold],
                    .finish = finishes[reduction->finish]};

    unsigned mask = 0;
    bool is_known = false;
    ocl_plan_check(plan, rn_reduce_axes(plan->infer, &mask, &is_known));
    ocl_value *input = line_up(plan, mask, &job.sequences);
    if (plan->status == RN_OK) {
        ocl_plan_fold(plan, input, job);
    }
}

static void plan_arg_extreme(ocl_plan *plan)
{
    const rn_node *node = plan->node;
    const rn_tensor *input = &plan->inputs[0]->tensor;
    int axis = rn_axis((int64_t)ocl_attribute(node->op, node->params, "axis"), input->rank);

    ocl_fold job = {
        .sequences = ocl_sequences_of(plan, input, axis, axis + 1),
        .kind = node->op->id == RN_ID(arg_max) ? OCL_FOLD_MAX : OCL_FOLD_MIN,
        .finish = OCL_FINISH_PLACE,
        .wants_last = (int)ocl_attribute(node->op, node->params, "select_last_index"),
    };
    ocl_plan_fold(plan, plan->inputs[0], job);
}

#define REDUCE(id, dtypes)                                   \
    {                                                        \
        RN_ID(id), (dtypes), OCL_BIT(1), .plan = plan_reduce \
    }

const ocl_operator ocl_fold_operators[] = {
    REDUCE(reduce_sum, FOLDED_DTYPES),
    REDUCE(reduce_mean, FOLDED_DTYPES),
    REDUCE(reduce_prod, FOLDED_DTYPES),
    REDUCE(reduce_min, FOLDED_DTYPES),
    REDUCE(reduce_max, FOLDED_DTYPES),
    REDUCE(reduce_sum_square, FOLDED_DTYPES),
    REDUCE(reduce_l1, FOLDED_DTYPES),
    REDUCE(reduce_l2, RN_SET(RN_F32)),
    REDUCE(reduce_log_sum, RN_SET(RN_F32)),
    REDUCE(reduce_log_sum_exp, RN_SET(RN_F32)),
    {RN_ID(arg_max), FOLDED_DTYPES, .plan = plan_arg_extreme},
    {RN_ID(arg_min), FOLDED_DTYPES, .plan = plan_arg_extreme},
    {0},
};
