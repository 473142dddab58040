/* Inferring the dtypes and shapes of one call, and naming that call when it fails. */
#include "runtime/graph/propagate.h"

void rn_infer_forget_outputs(rn_infer *ctx)
{
    for (int i = 0; i < ctx->output_count; i++) {
        rn_fact *output = &ctx->outputs[i];
        output->dtype = RN_DTYPE_UNKNOWN;
        output->rank = RN_RANK_UNKNOWN;
        output->data = NULL;
        output->values = NULL;
        output->items = NULL;
    }
}

static bool has_unranked_input(const rn_infer *ctx)
{
    for (int i = 0; i < ctx->input_count; i++) {
        if (ctx->inputs[i] != NULL && ctx->inputs[i]->rank == RN_RANK_UNKNOWN) {
            return true;
        }
    }
    return false;
}

rn_status rn_infer_shapes(rn_infer *ctx)
{
    rn_infer_forget_outputs(ctx);
    RN_TRY(rn_op_check_dtypes(ctx));
    if ((ctx->op->flags & RN_OP_ANY_RANK) == 0 && has_unranked_input(ctx)) {
        return RN_OK;
    }

    if (ctx->op->expand != NULL) {
        return ctx->is_loading ? RN_OK
                               : RN_FAIL(RN_UNSUPPORTED, "this operator needs inputs whose shapes "
                                                         "are known to fit it as the model loads");
    }

    /* After an overflow `infer` went on with stand-ins, so the overflow is the fault to report. */
    rn_status status = ctx->op->infer(ctx);
    RN_TRY(rn_dims_status(ctx->dims));
    RN_TRY(status);

    /* A shape without a dtype would have the next operator inferred on one that it cannot take. */
    for (int i = 0; i < ctx->output_count; i++) {
        if (ctx->outputs[i].dtype == RN_DTYPE_UNKNOWN) {
            ctx->outputs[i].rank = RN_RANK_UNKNOWN;
        }
        if (ctx->is_loading) {
            RN_TRY(rn_fact_check_size(&ctx->outputs[i]));
        }
    }

    /* What a stream's subgraphs compute is not always known before they run. */
    for (int i = 0; ctx->machine->holds_only_numbers && i < ctx->output_count; i++) {
        RN_TRY(rn_timing_check_dtype(ctx->outputs[i].dtype));
    }
    return RN_OK;
}

rn_status rn_infer_explain(const rn_infer *ctx, rn_status status)
{
    char place[RN_MESSAGE_CAPACITY / 4];
    rn_text text = rn_text_over(place, sizeof place);
    rn_text_append_node(&text, ctx->node);

    int shown = 0;
    for (int i = 0; i < ctx->input_count && shown < RN_INPUTS_SHOWN; i++) {
        if (ctx->inputs[i] != NULL) {
            rn_text_append(&text, "%s", shown++ == 0 ? " on " : ", ");
            rn_text_append_fact(&text, ctx->inputs[i]);
        }
    }
    return RN_FAIL_WITHIN(status, "%s", place);
}

rn_status rn_node_explain(const rn_node *node, rn_status status)
{
    return node != NULL ? rn_infer_explain(&(rn_infer){.node = node}, status) : status;
}
