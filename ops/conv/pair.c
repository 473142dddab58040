/* ConvPair, whose halves are inferred as the Convs that they were. */
#include "ops/conv/pair.h"

#include "ops/kernels/conv_pair.h"
#include "ops/kernels/frozen.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/graph/frozen.h"

enum {
    HALVES = 2,
    INPUTS_PER_HALF = 2,
};

static int weights_of(int half)
{
    return RN_PRODUCT_WEIGHTS + half * INPUTS_PER_HALF;
}

static int bias_of(int half)
{
    return RN_PRODUCT_BIAS + half * INPUTS_PER_HALF;
}

/* Also gives each half's geometry, unless `geometries` is NULL. */
static rn_status infer_halves(rn_infer *ctx, rn_fact *output, rn_geometry *geometries)
{
    const rn_conv_pair_params *params = ctx->params;
    *output = *ctx->inputs[RN_PRODUCT_INPUT];

    for (int half = 0; half < HALVES; half++) {
        rn_fact input = *output;
        rn_infer conv = *ctx;
        conv.op = &rn_op_conv;
        conv.params = &params->convs[half];
        conv.inputs = (const rn_fact *[]){&input, ctx->inputs[weights_of(half)],
                                          ctx->inputs[bias_of(half)], NULL};
        conv.input_count = RN_PRODUCT_INPUT_COUNT;
        conv.outputs = output;

        *output = (rn_fact){0};
        RN_TRY(rn_op_conv.infer(&conv));
        if (geometries != NULL) {
            RN_TRY(rn_window_resolve(&conv, &geometries[half]));
        }
    }
    return RN_OK;
}

static rn_status pair_infer(rn_infer *ctx)
{
    return infer_halves(ctx, &ctx->outputs[0], NULL);
}

static rn_status pair_prepare(rn_prepare *ctx)
{
    const rn_conv_pair_params *params = ctx->params;

    /* The second is depthwise, so is packed whenever the first is. */
    if (!rn_prepare_can_pack(ctx)) {
        return RN_OK;
    }

    const rn_packed_conv **packed = RN_ARENA_NEW(ctx->arena, const rn_packed_conv *, HALVES);
    if (packed == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int half = 0; half < HALVES; half++) {
        rn_prepare conv = *ctx;
        conv.op = &rn_op_conv;
        conv.params = &params->convs[half];
        conv.inputs = ctx->inputs + half * INPUTS_PER_HALF;
        RN_TRY(rn_op_conv.prepare(&conv));

        packed[half] = conv.prepared;
        ctx->packed_inputs |= 1U << weights_of(half);
    }

    ctx->prepared = packed;
    ctx->unpackable_inputs = ctx->packed_inputs;
    return RN_OK;
}

static const rn_type half_type = RN_POINTER_TYPE(const rn_packed_conv *, &rn_packed_conv_type);

static void pair_list(rn_members *members, const rn_node *node)
{
    RN_LIST_POINTER(members, node, prepared, &half_type, HALVES);
}

static rn_status pair_unpack(const rn_prepare *ctx, int input, void *target)
{
    const rn_packed_conv *const *packed = ctx->prepared;
    rn_conv_unpack(packed[input == weights_of(0) ? 0 : 1], ctx->machine->workers, target);
    return RN_OK;
}

static void pair_clear_unread(void *params)
{
    for (int half = 0; half < HALVES; half++) {
        rn_conv_clear_unread(&((rn_conv_pair_params *)params)->convs[half]);
    }
}

static const rn_packer pair_packer = {
    .inputs = 1U << RN_PRODUCT_WEIGHTS | 1U << (RN_PRODUCT_WEIGHTS + INPUTS_PER_HALF),
    .clear_unread = pair_clear_unread,
    .unpack = pair_unpack,
};

typedef struct {
    rn_conv_pair pair;
    size_t packed[HALVES]; /* offsets in the scratch, for weights that were not prepared */
} pair_plan;

static rn_status pair_make_plan(rn_plan *ctx)
{
    const rn_conv_pair_params *params = ctx->params;
    pair_plan *plan = RN_PLAN_NEW(ctx, pair_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_fact output;
    rn_geometry geometries[HALVES];
    RN_TRY(infer_halves(ctx->infer, &output, geometries));

    for (int half = 0; half < HALVES; half++) {
        const rn_fact *weights = ctx->infer->inputs[weights_of(half)];
        RN_TRY(
            rn_conv_describe(&rn_op_conv, &params->convs[half], weights, &plan->pair.shapes[half]));

        rn_window_problem problem = rn_geometry_problem(&geometries[half]);
        size_t positions = rn_size_mul(
            problem.batch, rn_box_volume(problem.output_size, geometries[half].taps.rank));
        ctx->flops += 2.0 * (double)positions * (double)rn_fact_count(weights);
        plan->pair.problems[half] = problem;
    }

    rn_plan_scratch(
        ctx, rn_conv_pair_scratch_size(&plan->pair, rn_workers_count(ctx->machine->workers)));
    for (int half = 0; ctx->prepared == NULL && half < HALVES; half++) {
        plan->packed[half] = rn_plan_scratch(
            ctx, rn_conv_packed_size(ctx->machine->kernels, &plan->pair.shapes[half]));
    }

    ctx->plan = plan;
    return RN_OK;
}

static rn_status pair_run(const rn_run *ctx)
{
    const rn_conv_pair_params *params = ctx->params;
    const rn_packed_conv *const *prepared = ctx->prepared;
    const pair_plan *plan = ctx->plan;
    const rn_machine *machine = ctx->machine;

    rn_conv_pair pair = plan->pair;
    pair.problems[0].input = ctx->inputs[RN_PRODUCT_INPUT]->data;
    pair.problems[1].output = ctx->outputs[0]->data;

    for (int half = 0; half < HALVES; half++) {
        pair.epilogues[half] = (rn_epilogue){rn_optional_data(ctx, bias_of(half)),
                                             params->convs[half].fused.activation, false};
        pair.convs[half] =
            prepared != NULL ? prepared[half]
                             : rn_conv_pack(machine->kernels, machine->workers, &pair.shapes[half],
                                            ctx->inputs[weights_of(half)]->data,
                                            ctx->scratch + plan->packed[half]);
    }

    rn_conv_pair_run(&pair, machine->workers, ctx->scratch);
    return RN_OK;
}

const rn_op rn_op_conv_pair = {
    .id = RN_ID(conv_pair),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "ConvPair",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_SET(RN_F32), 0}, {RN_SET(RN_F32), 0}, {RN_SET(RN_F32), RN_OPTIONAL},
                 {RN_SET(RN_F32), 0}, {RN_SET(RN_F32), RN_OPTIONAL}),
    RN_OP_PARAMS(rn_conv_pair_params, NULL),
    .infer = pair_infer,
    .prepare = pair_prepare,
    .list = RN_IF_FREEZING(pair_list),
    .packer = &pair_packer,
    .plan = pair_make_plan,
    .run = pair_run,
};
