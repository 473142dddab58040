/* Conv and ConvTranspose. */
#include "ops/conv/conv.h"

#include "ops/conv/unfolded.h"
#include "ops/kernels/frozen.h"
#include "ops/kernels/planes.h"
#include "ops/shared/operators.h"
#include "runtime/base/part.h"
#include "runtime/graph/frozen.h"

#include <string.h>

enum {
    /* Each combination of remainders by the strides is a product of its own. */
    MAX_PHASES = 1 << 16,

    /* The scratch that each stream keeps for the sake of groups, whose rows share its products. */
    GROUP_SCRATCH_BYTES = 32 * 1024,
};

static const rn_attr_spec conv_attrs[] = {
    RN_WINDOW_ATTRS,
    RN_ATTR_INT(rn_conv_params, group, 1),
    {0},
};

static const rn_attr_spec conv_transpose_attrs[] = {
    RN_WINDOW_ATTRS,
    RN_ATTR_INT(rn_conv_params, group, 1),
    RN_ATTR_INT_LIST(rn_window, output_padding),
    RN_ATTR_INT_LIST(rn_window, output_shape),
    {0},
};

/* Axis 0 of the weights spans all the groups, and axis 1 just one. */
static rn_status check_weights(const rn_conv_params *params, const rn_fact *weights)
{
    if (weights->rank < 3) {
        return RN_FAIL(RN_INVALID_MODEL, "the weights need two channel axes and a spatial axis");
    }

    int64_t channels = rn_dim_is_int(weights->shape[0]) ? weights->shape[0].constant : 0;
    if (params->group < 1 || params->group > INT32_MAX || channels % params->group != 0) {
        return RN_FAIL(RN_INVALID_MODEL,
                       "axis 0 of the weights cannot be split into %" PRId64 " groups",
                       params->group);
    }

    for (int axis = 2; axis < weights->rank; axis++) {
        if (rn_dim_is(weights->shape[axis], 0)) {
            return RN_FAIL(RN_INVALID_MODEL, "the kernel is empty");
        }
    }
    return RN_OK;
}

rn_status rn_conv_describe(const rn_op *op, const rn_conv_params *params, const rn_fact *weights,
                           rn_conv_shape *shape)
{
    RN_TRY(check_weights(params, weights));
    RN_TRY(rn_window_taps(&params->window, weights->rank - 2, weights->shape + 2, &shape->taps));

    size_t outer = (size_t)weights->shape[0].constant;
    size_t inner = rn_size_mul((size_t)weights->shape[1].constant, (size_t)params->group);
    shape->groups = (size_t)params->group;
    shape->transposed = rn_window_kind_of(op) == RN_WINDOW_TRANSPOSED;
    shape->in_channels = shape->transposed ? outer : inner;
    shape->out_channels = shape->transposed ? inner : outer;

    /* Without input channels the taps add nothing, and no weights pay for their number. */
    for (int axis = 0; shape->in_channels == 0 && axis < shape->taps.rank; axis++) {
        shape->taps.kernel[axis] = 1;
    }

    if (shape->transposed && rn_box_volume(shape->taps.strides, shape->taps.rank) > MAX_PHASES) {
        return RN_FAIL(RN_LIMIT, "the product of the strides may be at most %d", MAX_PHASES);
    }
    return RN_OK;
}

static rn_status conv_infer(rn_infer *ctx)
{
    const rn_conv_params *params = ctx->params;
    const rn_fact *weights = ctx->inputs[RN_PRODUCT_WEIGHTS];
    const rn_fact *bias = ctx->inputs[RN_PRODUCT_BIAS];

    rn_geometry geometry;
    RN_TRY(check_weights(params, weights));
    RN_TRY(rn_window_resolve(ctx, &geometry));

    bool transposed = rn_window_kind_of(ctx->op) == RN_WINDOW_TRANSPOSED;
    rn_dim inner = rn_dim_affine(ctx->dims, weights->shape[1], params->group, 0);
    rn_dim in_channels = transposed ? weights->shape[0] : inner;
    rn_dim out_channels = transposed ? inner : weights->shape[0];

    RN_REQUIRE(ctx, rn_infer_may_equal(ctx, geometry.channels, in_channels),
               "the input does not have the number of channels that the weights take with group = "
               "%" PRId64,
               params->group);
    RN_REQUIRE(ctx,
               bias == NULL ||
                   (bias->rank == 1 && rn_infer_may_equal(ctx, bias->shape[0], out_channels)),
               "the bias must have one element for each output channel");

    RN_TRY(rn_window_infer_output(ctx, 0, ctx->inputs[0]->dtype, &geometry, out_channels));
    return rn_infer_check_residual(ctx);
}

bool rn_conv_filters_planes(const rn_conv_shape *shape)
{
    return !shape->transposed && shape->groups == shape->in_channels &&
           shape->groups == shape->out_channels && rn_planes_take(&shape->taps);
}

/*
 * With one channel, the two layouts are the same. A build of chosen operators may lack the kernels,
 * and then gets the same bits by transposing.
 */
static bool goes_by_planes(const rn_machine *machine, const rn_conv_params *params,
                           const rn_conv_shape *shape)
{
    return (!params->window.channels_last || shape->in_channels == 1) &&
           machine->kernels->planes != NULL && !machine->is_batch_invariant &&
           rn_conv_filters_planes(shape);
}

static const void *pack_constant(const rn_prepare *ctx, const void *shape, const void *weights,
                                 void *memory)
{
    return rn_conv_pack(ctx->machine->kernels, ctx->machine->workers, shape, weights, memory);
}

/* The weights stay at hand for the direct method, which takes over when a sum is not finite. */
static rn_status prepare_winograd(rn_prepare *ctx, const rn_conv_shape *shape,
                                  rn_winograd_form form)
{
    void *memory = rn_arena_allocate_bulk(ctx->arena, rn_winograd_packed_size(shape, form));
    if (memory == NULL) {
        return RN_FAIL_MEMORY();
    }

    ctx->prepared = rn_winograd_pack(ctx->machine->kernels, ctx->machine->workers, shape, form,
                                     ctx->inputs[RN_PRODUCT_WEIGHTS]->data, memory);
    ctx->spare_inputs = 1U << RN_PRODUCT_WEIGHTS;
    return RN_OK;
}

static rn_status conv_prepare(rn_prepare *ctx)
{
    if (!rn_prepare_can_pack(ctx)) {
        return RN_OK;
    }

    rn_conv_shape shape;
    RN_TRY(rn_conv_describe(ctx->op, ctx->params, ctx->inputs[RN_PRODUCT_WEIGHTS], &shape));

    const rn_conv_params *params = ctx->params;
    if (rn_winograd_is_chosen(&params->winograd)) {
        return prepare_winograd(ctx, &shape, params->winograd);
    }
    if (goes_by_planes(ctx->machine, params, &shape)) {
        return RN_OK;
    }
    return rn_prepare_packed(ctx, rn_conv_packed_size(ctx->machine->kernels, &shape), pack_constant,
                             &shape);
}

static void conv_list(rn_members *members, const rn_node *node)
{
    const rn_conv_params *params = node->params;
    bool is_winograd = rn_winograd_is_chosen(&params->winograd);
    RN_LIST_POINTER(members, node, prepared, is_winograd ? &rn_winograd_type : &rn_packed_conv_type,
                    1);
}

static void unpack_constant(const rn_prepare *ctx, int input, void *target)
{
    (void)input;
    rn_conv_unpack(ctx->prepared, ctx->machine->workers, target);
}

static rn_status conv_unpack(const rn_prepare *ctx, int input, void *target)
{
    return rn_unpack_floats(ctx, input, unpack_constant, target);
}

void rn_conv_clear_unread(void *params)
{
    rn_conv_params *conv = params;
    conv->window.auto_pad = RN_AUTO_PAD_NOTSET;
    memset(&conv->window.pads, 0, sizeof conv->window.pads);
    memset(&conv->fused, 0, sizeof conv->fused);
}

static const rn_packer conv_packer = {1U << RN_PRODUCT_WEIGHTS, rn_conv_clear_unread, conv_unpack};

typedef struct {
    rn_conv_shape shape;
    rn_window_problem problem;
    bool is_unfolded;
    bool is_winograd;
    bool is_by_planes;
    size_t positions; /* of the output */
    size_t room;      /* for so many positions in the scratch */

    rn_relayout input;
    rn_relayout residual;
    rn_relayout output;

    /* Offsets in the scratch. */
    size_t packed;
    size_t workspace;
} conv_plan;

/* The most positions that a stream's scratch has room for, if it has fewer itself. */
static size_t group_room(const rn_conv_shape *shape)
{
    size_t block_size = rn_conv_scratch_size(shape, RN_GEMM_BLOCK_ROWS, 1);
    return block_size <= GROUP_SCRATCH_BYTES
               ? SIZE_MAX
               : (size_t)RN_GEMM_BLOCK_ROWS * GROUP_SCRATCH_BYTES / block_size;
}

static rn_status plan_workspace(rn_plan *ctx, conv_plan *plan)
{
    const rn_machine *machine = ctx->machine;
    rn_dtype dtype = ctx->outputs[0]->dtype;
    size_t size = 0;

    plan->is_winograd = ctx->prepared != NULL &&
                        rn_winograd_is_chosen(&((const rn_conv_params *)ctx->params)->winograd);
    plan->is_unfolded =
        ctx->prepared == NULL && (dtype == RN_F64 || rn_machine_wants_blas(machine));
    if (plan->is_unfolded) {
        size = rn_unfolded_scratch_size(&plan->shape, dtype);
    } else {
        plan->positions =
            plan->problem.batch * rn_box_volume(plan->problem.output_size, plan->shape.taps.rank);
        bool may_join_group = ctx->infer->segment != NULL && !machine->is_compiled;
        plan->room = RN_MAX(plan->positions, may_join_group ? group_room(&plan->shape) : 0);
        size = rn_conv_scratch_size(&plan->shape, plan->room, rn_workers_count(machine->workers));

        if (plan->is_winograd) {
            size = RN_MAX(
                size, rn_winograd_scratch_size(ctx->prepared, rn_workers_count(machine->workers)));
        }
        if (ctx->prepared == NULL || plan->is_winograd) {
            plan->packed =
                rn_plan_scratch(ctx, rn_conv_packed_size(machine->kernels, &plan->shape));
        }
    }

    plan->workspace = rn_plan_scratch(ctx, size);
    return RN_OK;
}

static rn_status conv_make_plan(rn_plan *ctx)
{
    conv_plan *plan = RN_PLAN_NEW(ctx, conv_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    const rn_fact *weights = ctx->infer->inputs[RN_PRODUCT_WEIGHTS];
    rn_geometry geometry;
    RN_TRY(rn_window_resolve(ctx->infer, &geometry));
    RN_TRY(rn_conv_describe(ctx->op, ctx->params, weights, &plan->shape));

    plan->problem = rn_geometry_problem(&geometry);
    ctx->plan = plan;

    const int64_t *sizes =
        plan->shape.transposed ? plan->problem.input_size : plan->problem.output_size;
    size_t positions = plan->problem.batch * rn_box_volume(sizes, geometry.taps.rank);
    ctx->flops = 2.0 * (double)positions * (double)rn_fact_count(weights);

    plan->is_by_planes = ctx->prepared == NULL && ctx->outputs[0]->dtype == RN_F32 &&
                         ctx->inputs[RN_PRODUCT_RESIDUAL] == NULL &&
                         goes_by_planes(ctx->machine, ctx->params, &plan->shape);
    if (plan->is_by_planes) {
        plan->workspace =
            rn_plan_scratch(ctx, rn_planes_scratch_size(rn_workers_count(ctx->machine->workers)));
        return RN_OK;
    }

    RN_TRY(rn_window_plan_relayout(ctx, ctx->inputs[RN_PRODUCT_INPUT], false, &plan->input));
    RN_TRY(rn_window_plan_relayout(ctx, ctx->inputs[RN_PRODUCT_RESIDUAL], false, &plan->residual));
    RN_TRY(rn_window_plan_relayout(ctx, ctx->outputs[0], true, &plan->output));
    return plan_workspace(ctx, plan);
}

static void locate_operands(const rn_run *ctx, rn_window_problem *problem)
{
    const conv_plan *plan = ctx->plan;

    *problem = plan->problem;
    problem->input = rn_relayout_input(ctx, plan->input, ctx->inputs[RN_PRODUCT_INPUT]);
    problem->residual = rn_relayout_input(ctx, plan->residual, ctx->inputs[RN_PRODUCT_RESIDUAL]);
    problem->output = rn_relayout_output(ctx, plan->output, ctx->outputs[0]);
}

static const conv_plan *plan_of(const rn_run *call)
{
    return call->plan;
}

/* How many of the calls, from the first on, the first one's scratch has room for. */
static size_t count_fitting(const rn_run *const *calls, size_t count)
{
    size_t fitting = 0;
    for (size_t room = plan_of(calls[0])->room;
         fitting < count && plan_of(calls[fitting])->positions <= room; fitting++) {
        room -= plan_of(calls[fitting])->positions;
    }
    return fitting;
}

static rn_status conv_run_group(const rn_run *const *calls, size_t count)
{
    rn_epilogue epilogue =
        rn_fused_epilogue(calls[0], &((const rn_conv_params *)calls[0]->params)->fused);

    rn_window_problem problems[RN_MAX_GROUP];
    for (size_t i = 0; i < count; i++) {
        locate_operands(calls[i], &problems[i]);
    }

    for (size_t done = 0; done < count;) {
        const rn_run *first = calls[done];
        size_t fitting = count_fitting(calls + done, count - done);
        rn_conv_run(first->prepared, first->machine->workers, &epilogue, problems + done, fitting,
                    first->scratch + plan_of(first)->workspace);
        done += fitting;
    }

    for (size_t i = 0; i < count; i++) {
        rn_relayout_finish(calls[i], plan_of(calls[i])->output, calls[i]->outputs[0]);
    }
    return RN_OK;
}

static rn_status conv_run(const rn_run *ctx)
{
    const rn_conv_params *params = ctx->params;
    const conv_plan *plan = ctx->plan;
    const rn_machine *machine = ctx->machine;
    rn_epilogue epilogue = rn_fused_epilogue(ctx, &params->fused);

    rn_window_problem problem;
    locate_operands(ctx, &problem);

    const rn_tensor *weights = ctx->inputs[RN_PRODUCT_WEIGHTS];
    rn_workers_accept_part(machine->workers, ctx->prepared != NULL);

    if (plan->is_by_planes) {
        rn_plane_filter filter = {plan->shape.taps, plan->shape.groups, weights->data,
                                  .epilogue = epilogue};
        rn_planes_run(machine->kernels, machine->workers, &filter, &problem,
                      ctx->scratch + plan->workspace);
    } else if (plan->is_unfolded) {
        rn_unfolded_run(machine, &plan->shape, weights, &epilogue, &problem,
                        ctx->scratch + plan->workspace);
    } else if (!plan->is_winograd || !rn_winograd_run(ctx->prepared, machine->workers, &epilogue,
                                                      &problem, ctx->scratch + plan->workspace)) {
        const rn_packed_conv *conv = plan->is_winograd ? NULL : ctx->prepared;
        if (conv == NULL) {
            /* The direct method also replaces what Winograd's has made of earlier parts. */
            rn_workers_accept_part(machine->workers, false);
            conv = rn_conv_pack(machine->kernels, machine->workers, &plan->shape, weights->data,
                                ctx->scratch + plan->packed);
        }
        rn_conv_run(conv, machine->workers, &epilogue, &problem, 1, ctx->scratch + plan->workspace);
    }

    rn_relayout_finish(ctx, plan->output, ctx->outputs[0]);
    return RN_OK;
}

#define CONVOLUTION(kind, specs)                                                                   \
    .flags = RN_OP_PURE, .compute = RN_COMPUTE_WIDE,                                               \
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE | RN_WEIGHTS},              \
                 {RN_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}, {RN_FLOATS, RN_SAME_DTYPE | RN_FUSED}), \
    RN_OP_PARAMS(rn_conv_params, specs), .data = &(const rn_window_kind){kind},                    \
    .infer = conv_infer, .prepare = conv_prepare, .list = RN_IF_FREEZING(conv_list),               \
    .plan = conv_make_plan, .run = conv_run, .packer = &conv_packer, .stream = rn_window_stream,   \
    .run_group = conv_run_group

const rn_op rn_op_conv = {
    .id = RN_ID(conv),
    .name = "Conv",
    CONVOLUTION(RN_WINDOW_CONV, conv_attrs),
};

const rn_op rn_op_conv_transpose = {
    .id = RN_ID(conv_transpose),
    .name = "ConvTranspose",
    CONVOLUTION(RN_WINDOW_TRANSPOSED, conv_transpose_attrs),
};
