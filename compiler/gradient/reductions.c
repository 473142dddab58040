/* The gradients of the Reduce operators, of the global pools and of CumSum. */
#include "compiler/gradient/rule.h"
#include "compiler/rules/emit.h"
#include "ops/reduce/cumulative.h"
#include "ops/reduce/reduce.h"

/* The output and its gradient have the reduced axes, with size 1, so that they broadcast to x. */
typedef struct {
    unsigned axes;
    rn_value *y;
    rn_value *gradient;
} reduction;

static rn_status find_axes(const rn_backward *back, unsigned *axes)
{
    rn_infer ctx;
    bool is_known = false;
    RN_TRY(rn_back_call(back, &ctx));
    RN_TRY(rn_reduce_axes(&ctx, axes, &is_known));
    return is_known ? RN_OK : RN_FAIL(RN_UNSUPPORTED, "its gradient needs axes that are constant");
}

static reduction describe(rn_backward *back)
{
    reduction call = {.y = back->y, .gradient = back->gradient};
    back->rewrite->status = find_axes(back, &call.axes);

    if (call.axes != 0 && !((const rn_reduce_params *)back->node->params)->keepdims) {
        rn_value *axes = rn_back_axis_list(back->rewrite, call.axes);
        call.y = APPLY(unsqueeze, call.y, axes);
        call.gradient = APPLY(unsqueeze, call.gradient, axes);
    }
    return call;
}

static rn_value *sum_share(rn_backward *back)
{
    return rn_back_expand_like(back->rewrite, describe(back).gradient, back->x);
}

/* The count is divided by in float32 at least, since float16 ends at 65,504. */
static rn_value *spread_evenly(rn_backward *back, rn_value *gradient, unsigned axes)
{
    rn_rewrite *rewrite = back->rewrite;
    rn_dtype dtype = back->y->fact.dtype;
    rn_dtype wide = rn_dtype_wide(dtype);

    rn_value *sizes = APPLY(gather, APPLY(shape, back->x), rn_back_axis_list(rewrite, axes));
    rn_value *count = RN_EMIT(rewrite, reduce_prod, &(rn_reduce_params){.keepdims = false}, sizes);
    rn_value *each = DIV(rn_emit_rounding_cast(rewrite, gradient, wide),
                         rn_emit_rounding_cast(rewrite, count, wide));
    return rn_back_expand_like(rewrite, rn_emit_cast(rewrite, each, dtype), back->x);
}

static rn_value *mean_share(rn_backward *back)
{
    reduction call = describe(back);
    return spread_evenly(back, call.gradient, call.axes);
}

static rn_value *global_average_share(rn_backward *back)
{
    return spread_evenly(back, back->gradient, rn_axes_between(2, back->x->fact.rank));
}

/* Elements that tie have equal shares. */
static rn_value *extreme_share(rn_backward *back)
{
    reduction call = describe(back);
    rn_value *is_chosen =
        rn_emit_rounding_cast(back->rewrite, APPLY(equal, back->x, call.y), back->y->fact.dtype);
    return MUL(is_chosen, DIV(call.gradient, REDUCE(sum, is_chosen, call.axes)));
}

/* As in any other pool, the first of equal elements has it all. */
static rn_value *global_max_share(rn_backward *back)
{
    rn_rewrite *rewrite = back->rewrite;
    rn_value *planes = rn_back_sizes(rewrite, back->x, 0, 2);
    rn_value *rows =
        RESHAPE(back->x, planes, rn_back_extent(rewrite, back->x, 2, back->x->fact.rank));

    rn_value *one = RN_EMIT_INTS(rewrite, 1);
    rn_node_spec spec = {RN_NEED(rewrite, top_k), NULL, (rn_value *[]){rows, one}, 2,
                         .output_count = 2};
    const rn_node *best = rn_rewrite_emit_node(rewrite, &spec);
    return rn_back_scatter(rewrite, rows, -1, best != NULL ? best->outputs[1] : NULL,
                           RESHAPE(back->gradient, planes, one));
}

/* Each slope is the product of the other elements, which y / x does not give when x is 0. */
static rn_value *prod_share(rn_backward *back)
{
    reduction call = describe(back);
    rn_value *is_zero = APPLY(equal, back->x, NUMBER(0));
    rn_value *factors = APPLY(where, is_zero, NUMBER(1), back->x);
    rn_value *others = DIV(REDUCE(prod, factors, call.axes), factors);

    rn_value *zeros = rn_emit_rounding_cast(back->rewrite, is_zero, RN_I64);
    rn_value *no_other_is_zero = APPLY(equal, REDUCE(sum, zeros, call.axes), zeros);
    return ONLY_WHERE(no_other_is_zero, MUL(call.gradient, others));
}

static rn_value *sum_square_share(rn_backward *back)
{
    return MUL(back->x, MUL(describe(back).gradient, NUMBER(2)));
}

static rn_value *l1_share(rn_backward *back)
{
    return MUL(APPLY(sign, back->x), describe(back).gradient);
}

static rn_value *l2_share(rn_backward *back)
{
    reduction call = describe(back);
    return MUL(back->x, EXCEPT_WHERE(APPLY(equal, call.y, NUMBER(0)), DIV(call.gradient, call.y)));
}

static rn_value *log_sum_share(rn_backward *back)
{
    reduction call = describe(back);
    rn_value *each = DIV(call.gradient, REDUCE(sum, back->x, call.axes));
    return rn_back_expand_like(back->rewrite, each, back->x);
}

static rn_value *log_sum_exp_share(rn_backward *back)
{
    reduction call = describe(back);
    return MUL(APPLY(exp, SUB(back->x, call.y)), call.gradient);
}

static rn_value *cum_sum_share(rn_backward *back)
{
    rn_cumulative_params params = *(const rn_cumulative_params *)back->node->params;
    params.reverse = !params.reverse;
    return RN_EMIT(back->rewrite, cum_sum, &params, back->gradient, back->node->inputs[1]);
}

/* For each x, the sum of weight exp(x - y) over the y that it is in. No weight is negative. */
static rn_value *weigh_prefixes(rn_backward *back, rn_value *weights)
{
    rn_log_cumulative_params params = *(const rn_log_cumulative_params *)back->node->params;
    params.reverse = !params.reverse;
    rn_value *terms = SUB(APPLY(log, weights), back->y);
    return APPLY(exp, ADD(back->x, RN_EMIT(back->rewrite, log_cum_sum_exp, &params, terms)));
}

/* The sums are taken on logarithms, where they cannot overflow, so each sign needs its own. */
static rn_value *log_cum_sum_exp_share(rn_backward *back)
{
    rn_value *gains = weigh_prefixes(back, APPLY(relu, back->gradient));
    return SUB(gains, weigh_prefixes(back, APPLY(relu, APPLY(neg, back->gradient))));
}

const rn_gradient_rule rn_reduction_gradients[] = {
    RN_GRADIENT(cum_sum, cum_sum_share),
    RN_GRADIENT(global_average_pool, global_average_share),
    RN_GRADIENT(global_max_pool, global_max_share),
    RN_GRADIENT(log_cum_sum_exp, log_cum_sum_exp_share),
    RN_GRADIENT(reduce_l1, l1_share),
    RN_GRADIENT(reduce_l2, l2_share),
    RN_GRADIENT(reduce_log_sum, log_sum_share),
    RN_GRADIENT(reduce_log_sum_exp, log_sum_exp_share),
    RN_GRADIENT(reduce_max, extreme_share),
    RN_GRADIENT(reduce_mean, mean_share),
    RN_GRADIENT(reduce_min, extreme_share),
    RN_GRADIENT(reduce_prod, prod_share),
    RN_GRADIENT(reduce_sum, sum_share),
    RN_GRADIENT(reduce_sum_square, sum_square_share),
    {0},
};
