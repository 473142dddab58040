/* RegexFullMatch, whose syntax the standard takes from RE2. */
#include "ops/shared/operators.h"
#include "ops/text/regex/automaton.h"
#include "runtime/graph/frozen.h"

typedef struct {
    const rn_attr *pattern;
} regex_params;

static const rn_attr_spec regex_attrs[] = {
    RN_ATTR_REQUIRED_RAW(regex_params, pattern, RN_ATTR_KIND_STRINGS),
    {0},
};

static rn_status regex_infer(rn_infer *ctx)
{
    const regex_params *params = ctx->params;
    RN_REQUIRE(ctx, params->pattern->count == 1, "the pattern must be one string");
    return rn_infer_output(ctx, 0, RN_BOOL, ctx->inputs[0]->shape, ctx->inputs[0]->rank);
}

static rn_status regex_prepare(rn_prepare *ctx)
{
    rn_regex *regex = RN_ARENA_NEW(ctx->arena, rn_regex, 1);
    if (regex == NULL) {
        return RN_FAIL_MEMORY();
    }

    const regex_params *params = ctx->params;
    ctx->prepared = regex;
    return rn_regex_compile(ctx->arena, params->pattern->strings[0], regex);
}

static void regex_list(rn_members *members, const rn_node *node)
{
    RN_LIST_POINTER(members, node, prepared, &rn_regex_type, 1);
}

static rn_status regex_run(const rn_run *ctx)
{
    const void *regex = NULL;
    RN_TRY(rn_run_prepared(ctx, &regex));

    rn_regex_matcher *matcher = rn_regex_matcher_new(ctx, ((const rn_regex *)regex)->count);
    if (matcher == NULL) {
        return RN_FAIL_MEMORY();
    }

    const rn_string *texts = ctx->inputs[0]->data;
    for (size_t i = 0; i < rn_tensor_count(ctx->inputs[0]); i++) {
        ((bool *)ctx->outputs[0]->data)[i] = rn_regex_matches_whole(matcher, regex, texts[i]);
    }
    return RN_OK;
}

const rn_op rn_op_regex_full_match = {
    .id = RN_ID(regex_full_match),
    .name = "RegexFullMatch",
    .first_opset = 20,
    .flags = RN_OP_PURE | RN_OP_UNMEASURED,
    RN_OP_INPUTS({RN_SET(RN_STRING), 0}),
    RN_OP_RAW_PARAMS(regex_params, regex_attrs),
    .infer = regex_infer,
    .prepare = regex_prepare,
    .list = RN_IF_FREEZING(regex_list),
    .run = regex_run,
};
