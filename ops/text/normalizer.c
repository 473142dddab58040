/* StringNormalizer: drops stop words and changes case, by Unicode's rules for single characters. */
#include "ops/shared/operators.h"
#include "ops/text/letter_case.h"
#include "ops/text/lookup.h"
#include "runtime/graph/frozen.h"

static const char *const case_changes[] = {"NONE", "LOWER", "UPPER", NULL};

typedef struct {
    rn_case_change case_change_action;
    bool is_case_sensitive;
    const rn_attr *locale;
    const rn_attr *stopwords;
} string_normalizer_params;

static const rn_attr_spec normalizer_attrs[] = {
    RN_ATTR_CHOICE(string_normalizer_params, case_change_action, case_changes),
    RN_ATTR_BOOL(string_normalizer_params, is_case_sensitive, false),
    RN_ATTR_RAW(string_normalizer_params, locale, RN_ATTR_KIND_STRINGS),
    RN_ATTR_RAW(string_normalizer_params, stopwords, RN_ATTR_KIND_STRINGS),
    {0},
};

static bool has_stopwords(const string_normalizer_params *params)
{
    return params->stopwords != NULL && params->stopwords->count > 0;
}

static rn_case_change case_for_matching(const string_normalizer_params *params)
{
    return params->is_case_sensitive || !has_stopwords(params) ? RN_KEEP_CASE : RN_LOWER_CASE;
}

/* Turkish and Azerbaijani pair the dotted and dotless i otherwise than all other languages. */
static bool has_own_cases(const rn_attr *locale)
{
    const char *name = locale != NULL && locale->count > 0 ? locale->strings[0].bytes : "";
    return strncmp(name, "tr", 2) == 0 || strncmp(name, "az", 2) == 0;
}

static rn_status normalizer_infer(rn_infer *ctx)
{
    const string_normalizer_params *params = ctx->params;
    rn_fact output = *ctx->inputs[0];
    RN_REQUIRE(ctx,
               output.rank == 1 ||
                   (output.rank == 2 && rn_infer_may_equal(ctx, output.shape[0], rn_dim_int(1))),
               "the input must have the shape [C] or [1, C]");
    if (has_own_cases(params->locale)) {
        return RN_FAIL(RN_UNSUPPORTED, "the locale \"%s\" is not supported",
                       params->locale->strings[0].bytes);
    }

    if (params->case_change_action != RN_KEEP_CASE || case_for_matching(params) != RN_KEEP_CASE) {
        RN_TRY(rn_case_require());
    }

    /* When nothing is left, the result is one empty string. */
    rn_dim *count = &output.shape[output.rank - 1];
    *count = has_stopwords(params) ? rn_dim_opaque_size(ctx->dims)
                                   : rn_dim_max(ctx->dims, *count, rn_dim_int(1));
    return rn_infer_output_like(ctx, 0, &output);
}

static rn_status normalizer_prepare(rn_prepare *ctx)
{
    const string_normalizer_params *params = ctx->params;
    rn_lookup *stopwords = RN_ARENA_NEW(ctx->arena, rn_lookup, 1);
    if (stopwords == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; has_stopwords(params) && i < params->stopwords->count; i++) {
        rn_string word = params->stopwords->strings[i];
        RN_TRY(rn_case_apply(&word, case_for_matching(params), ctx->arena));
        RN_TRY(rn_lookup_set(stopwords, ctx->arena, word, 0));
    }
    ctx->prepared = stopwords;
    return RN_OK;
}

static void normalizer_list(rn_members *members, const rn_node *node)
{
    RN_LIST_POINTER(members, node, prepared, &rn_lookup_type, 1);
}

static rn_status normalizer_run(const rn_run *ctx)
{
    const string_normalizer_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[0];
    const void *stopwords = NULL;
    RN_TRY(rn_run_prepared(ctx, &stopwords));

    rn_string *kept = RN_ARENA_NEW(ctx->services->work, rn_string, rn_tensor_count(input) + 1);
    if (kept == NULL) {
        return RN_FAIL_MEMORY();
    }

    int64_t count = 0;
    for (size_t i = 0; i < rn_tensor_count(input); i++) {
        rn_string word = ((const rn_string *)input->data)[i];
        rn_string key = word;
        RN_TRY(rn_case_apply(&key, case_for_matching(params), ctx->services->work));

        if (rn_lookup_get(stopwords, key) == RN_NOT_FOUND) {
            RN_TRY(rn_case_apply(&word, params->case_change_action, ctx->services->store));
            kept[count++] = word;
        }
    }

    if (has_stopwords(params)) {
        const int64_t shape[] = {1, RN_MAX(count, 1)};
        RN_TRY(rn_run_allocate_output(ctx, 0, RN_STRING, shape + 2 - input->rank, input->rank));
    }
    memcpy(ctx->outputs[0]->data, kept, rn_tensor_bytes(ctx->outputs[0]));
    return RN_OK;
}

const rn_op rn_op_string_normalizer = {
    .id = RN_ID(string_normalizer),
    .name = "StringNormalizer",
    .first_opset = 10,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_SET(RN_STRING), 0}),
    RN_OP_RAW_PARAMS(string_normalizer_params, normalizer_attrs),
    .infer = normalizer_infer,
    .prepare = normalizer_prepare,
    .list = RN_IF_FREEZING(normalizer_list),
    .run = normalizer_run,
};
