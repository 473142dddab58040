/* What an operator may ask for while it runs. Most of it is passed on to its caller's services. */
#include "runtime/graph/run.h"

#include "runtime/graph/graph.h"
#include "runtime/tensor/cache.h"

#include <string.h>

rn_status rn_run_prepared(const rn_run *ctx, const void **prepared)
{
    rn_prepare call = {.op = ctx->op, .params = ctx->params, .prepared = ctx->prepared};
    if (call.prepared == NULL) {
        call.machine = ctx->machine;
        call.arena = ctx->services->work;
        RN_TRY(ctx->op->prepare(&call));
    }

    *prepared = call.prepared;
    return RN_OK;
}

rn_status rn_run_allocate_output(const rn_run *ctx, int index, rn_dtype dtype, const int64_t *shape,
                                 int rank)
{
    rn_tensor *output = ctx->outputs[index];
    void *planned = output->data;
    RN_TRY(rn_tensor_describe(output, dtype, shape, rank));

    /* The executor may have foreseen the shape, and then hands back the place that it gave it. */
    output->data = planned;
    output->data = ctx->services->allocate(ctx, index, rn_tensor_bytes(output));
    return output->data != NULL ? RN_OK : RN_FAIL_MEMORY();
}

rn_status rn_run_expected_output(const rn_run *ctx, int index, rn_tensor *expected)
{
    const rn_fact *fact = &ctx->node->outputs[index]->fact;
    if (fact->dtype == RN_DTYPE_UNKNOWN) {
        return RN_FAIL(RN_UNSUPPORTED, "the body never ran, and only that gives output %d a type",
                       index);
    }

    int64_t shape[RN_MAX_RANK] = {0};
    for (int axis = 0; axis < fact->rank; axis++) {
        rn_dim size = fact->shape[axis];
        if (!rn_dim_get_int(size, &shape[axis]) && !rn_dim_is_opaque(size) &&
            ctx->services->measure != NULL) {
            RN_TRY(ctx->services->measure(ctx, size, &shape[axis]));
        }
    }
    return rn_tensor_describe(expected, fact->dtype, shape, fact->rank < 0 ? 1 : fact->rank);
}

size_t rn_run_claim_input(const rn_run *ctx, int index)
{
    return ctx->services->claim_input != NULL ? ctx->services->claim_input(ctx, index) : 0;
}

rn_status rn_run_deliver_output(const rn_run *ctx, int index, const rn_tensor *source)
{
    if (ctx->services->share_output != NULL && ctx->services->share_output(ctx, index, source)) {
        return RN_OK;
    }

    /* A stream may have put the output where the source is. */
    RN_TRY(rn_run_allocate_output(ctx, index, source->dtype, source->shape, source->rank));
    memmove(ctx->outputs[index]->data, source->data, rn_tensor_bytes(source));
    return RN_OK;
}

rn_status rn_run_extend_cache(const rn_run *ctx, int input, int64_t first_changed)
{
    const rn_services *services = ctx->services;
    return services->extend_cache != NULL ? services->extend_cache(ctx, input, first_changed)
                                          : RN_OK;
}

int64_t rn_run_room(const rn_run *ctx, const rn_tensor *operand)
{
    return ctx->services->room != NULL ? ctx->services->room(operand)
                                       : operand->shape[RN_TOKEN_AXIS];
}

rn_status rn_run_body(const rn_run *ctx, int body, const rn_tensor *const *inputs,
                      const rn_tensor *const **outputs)
{
    return ctx->services->run_body(ctx, body, inputs, outputs);
}

rn_status rn_run_body_lending(const rn_run *ctx, int body, const rn_tensor *const *inputs,
                              rn_loans loans, const rn_tensor *const **outputs)
{
    rn_run call = *ctx;
    call.loans = loans;
    return rn_run_body(&call, body, inputs, outputs);
}
