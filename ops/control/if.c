/* If: runs one of two bodies. */
#include "ops/control/body.h"
#include "ops/control/widen.h"
#include "ops/shared/operators.h"

enum {
    THEN_BODY,
    ELSE_BODY
};

static const rn_attr_spec if_attrs[] = {
    RN_ATTR_BODY("then_branch"),
    RN_ATTR_BODY("else_branch"),
    {0},
};

/* Sets an output to what holds whichever branch is taken. */
static rn_status infer_either(rn_infer *ctx, int index, const rn_fact *one, const rn_fact *other)
{
    bool is_typed = one->dtype != RN_DTYPE_UNKNOWN;
    rn_fact *output = &ctx->outputs[index];
    *output = rn_fact_loosen(ctx, is_typed ? one : other);

    bool has_changed = false;
    rn_status status = rn_fact_widen(ctx, output, is_typed ? other : one, &has_changed);
    return status == RN_OK ? RN_OK : RN_FAIL_WITHIN(status, "output %d", index);
}

static rn_status if_infer(rn_infer *ctx)
{
    const rn_fact *condition = ctx->inputs[0];
    int64_t count = rn_fact_count(condition);
    RN_REQUIRE(ctx, count < 0 || count == 1, "the condition must be one element");

    rn_fact *results[2];
    for (int body = THEN_BODY; body <= ELSE_BODY; body++) {
        RN_REQUIRE(ctx,
                   rn_infer_body_input_count(ctx, body) == 0 &&
                       rn_infer_body_output_count(ctx, body) == ctx->output_count,
                   "each branch must have no inputs and %d outputs", ctx->output_count);

        results[body] = RN_ARENA_NEW(ctx->arena, rn_fact, (size_t)ctx->output_count);
        if (results[body] == NULL) {
            return RN_FAIL_MEMORY();
        }
        RN_TRY(rn_infer_body(ctx, body, NULL, results[body]));
    }

    if (condition->data != NULL) {
        int taken = rn_fact_int(condition, 0) != 0 ? THEN_BODY : ELSE_BODY;
        RN_TRY(rn_infer_chosen_body(ctx, taken, results[taken]));
        results[THEN_BODY] = results[taken];
        results[ELSE_BODY] = results[taken];
    }

    for (int i = 0; i < ctx->output_count; i++) {
        RN_TRY(infer_either(ctx, i, &results[THEN_BODY][i], &results[ELSE_BODY][i]));
    }
    return RN_OK;
}

static rn_status if_run(const rn_run *ctx)
{
    int taken = rn_tensor_int(ctx->inputs[0], 0) != 0 ? THEN_BODY : ELSE_BODY;

    const rn_tensor *const *results = NULL;
    RN_TRY(rn_run_body_lending(ctx, taken, NULL, (rn_loans){.lends_captures = true}, &results));

    for (int i = 0; i < ctx->output_count; i++) {
        RN_TRY(rn_run_deliver_output(ctx, i, results[i]));
    }
    return RN_OK;
}

const rn_op rn_op_if = {
    .id = RN_ID(if),
    .name = "If",
    .flags = RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_SET(RN_BOOL), 0}),
    .max_outputs = RN_ANY_COUNT,
    .attrs = if_attrs,
    .infer = if_infer,
    .run = if_run,
};
