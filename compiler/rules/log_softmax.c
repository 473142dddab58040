/* Recognizes a LogSoftmax that is written out, whose sum would lose a confident row's digits. */
#include "compiler/rules/rules.h"
#include "ops/norm/params.h"
#include "ops/shared/operators.h"

#include <string.h>

enum {
    X,
    LARGEST,
    SHIFTED,
    SUM,
};

/* The axis of a reduction that has just one, and keeps it. */
static int only_axis_of(const rn_value *reduced)
{
    const rn_node *node = reduced->producer;
    const rn_value *axes = node->inputs[1];
    int rank = node->inputs[0]->fact.rank;

    bool has_one = axes != NULL && axes->fact.data != NULL && rn_fact_count(&axes->fact) == 1;
    return has_one && reduced->fact.rank == rank ? rn_axis(rn_fact_int(&axes->fact, 0), rank)
                                                 : RN_NO_AXIS;
}

static bool reduces_one_axis(const rn_match *match)
{
    int axis = only_axis_of(match->values[SUM]);
    return axis != RN_NO_AXIS && axis == only_axis_of(match->values[LARGEST]);
}

static rn_value *make_log_softmax(rn_rewrite *rewrite)
{
    rn_softmax_params params;
    memset(&params, 0, sizeof params);
    params.axis = only_axis_of(rewrite->values[SUM]);
    return RN_EMIT(rewrite, log_softmax, &params, rewrite->values[X]);
}

#define SHIFTED_X \
    RN_OP_AS(SHIFTED, sub, RN_VAR(X), RN_OP_AS(LARGEST, reduce_max, RN_VAR(X), RN_REST))

const rn_rule rn_log_softmax_rules[] = {
    {
        .name = "log-softmax",
        .pattern =
            RN_OP(sub, SHIFTED_X,
                  RN_OP(log, RN_OP_AS(SUM, reduce_sum, RN_OP(exp, RN_VAR(SHIFTED)), RN_REST))),
        .where = reduces_one_axis,
        .build = make_log_softmax,
        .changes_rounding = true,
    },
    {0},
};
