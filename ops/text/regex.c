/*
 * RegexFullMatch, on PCRE2, which is loaded on first use. Its DFA matcher follows all paths through
 * a pattern at once, so that no pattern takes exponential time.
 */
#include "ops/operators.h"
#include "ops/running.h"
#include "runtime/base/dynamic.h"
#include "runtime/base/lock.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define LIBRARY_NAME "libpcre2-8.so.0"

enum {
    REASON_CAPACITY = 256,
    FIRST_WORKSPACE = 1024,

    /* The matcher recurses on the stack for lookarounds and recursive groups. RE2 has neither. */
    DEEPEST_RECURSION = 32,
    MOST_RECURSIONS = 1 << 20,
};

static struct {
    rn_lock lock;
    bool is_loaded;

    __typeof__(pcre2_general_context_create_8) *general_context_create;
    __typeof__(pcre2_compile_context_create_8) *compile_context_create;
    __typeof__(pcre2_match_context_create_8) *match_context_create;
    __typeof__(pcre2_match_data_create_8) *match_data_create;
    __typeof__(pcre2_set_depth_limit_8) *set_depth_limit;
    __typeof__(pcre2_set_match_limit_8) *set_match_limit;
    __typeof__(pcre2_compile_8) *compile;
    __typeof__(pcre2_dfa_match_8) *dfa_match;
    __typeof__(pcre2_get_ovector_pointer_8) *get_ovector_pointer;
    __typeof__(pcre2_get_error_message_8) *get_error_message;
} pcre;

#define FIND(library, name) rn_find_function(library, "pcre2_" #name "_8", &pcre.name)

static rn_status load(void)
{
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL);

    pcre.is_loaded = library != NULL && FIND(library, general_context_create) &&
                     FIND(library, compile_context_create) && FIND(library, match_context_create) &&
                     FIND(library, match_data_create) && FIND(library, set_depth_limit) &&
                     FIND(library, set_match_limit) && FIND(library, compile) &&
                     FIND(library, dfa_match) && FIND(library, get_ovector_pointer) &&
                     FIND(library, get_error_message);
    return pcre.is_loaded ? RN_OK
                          : RN_FAIL(RN_UNSUPPORTED, "it needs the PCRE2 library: %s", dlerror());
}

/* A failure is not remembered, since its cause may be a passing shortage. */
static rn_status require_library(void)
{
    rn_lock_take(&pcre.lock);
    rn_status status = pcre.is_loaded ? RN_OK : load();
    rn_lock_give_back(&pcre.lock);
    return status;
}

static void *allocate_in_arena(size_t size, void *arena)
{
    return rn_arena_allocate(arena, size, 1);
}

static void leave_in_arena(void *memory, void *arena)
{
    (void)memory;
    (void)arena;
}

static pcre2_general_context *memory_in(rn_arena *arena)
{
    return pcre.general_context_create(allocate_in_arena, leave_in_arena, arena);
}

static rn_status refuse(rn_status status, const char *what, int error)
{
    unsigned char reason[REASON_CAPACITY] = "";
    pcre.get_error_message(error, reason, sizeof reason);
    return RN_FAIL(status, "%s: %s", what, (const char *)reason);
}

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
    RN_TRY(require_library());

    pcre2_general_context *memory = memory_in(ctx->arena);
    pcre2_compile_context *context = memory != NULL ? pcre.compile_context_create(memory) : NULL;
    if (context == NULL) {
        return RN_FAIL_MEMORY();
    }

    /* These give the pattern the meaning that it has in RE2, whose syntax the standard names. */
    const uint32_t options =
        PCRE2_ANCHORED | PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_NO_AUTO_POSSESS;
    rn_string pattern = ((const regex_params *)ctx->params)->pattern->strings[0];
    int error = 0;
    size_t offset = 0;

    ctx->prepared =
        pcre.compile((PCRE2_SPTR)pattern.bytes, pattern.length, options, &error, &offset, context);
    if (error == PCRE2_ERROR_HEAP_FAILED) {
        return RN_FAIL_MEMORY();
    }
    return ctx->prepared != NULL ? RN_OK : refuse(RN_INVALID_MODEL, "the pattern is bad", error);
}

typedef struct {
    const void *code;
    rn_arena *work;
    pcre2_match_context *context;
    pcre2_match_data *data;
    int *workspace;
    size_t workspace_count;
} matcher;

static rn_status match(matcher *state, rn_string text, bool *matches)
{
    PCRE2_SPTR subject = (PCRE2_SPTR)(text.length > 0 ? text.bytes : "");
    int result = PCRE2_ERROR_DFA_WSSIZE;

    while (state->workspace != NULL) {
        result = pcre.dfa_match(state->code, subject, text.length, 0, 0, state->data,
                                state->context, state->workspace, state->workspace_count);
        if (result != PCRE2_ERROR_DFA_WSSIZE) {
            break;
        }
        state->workspace_count *= 2;
        state->workspace = RN_ARENA_NEW(state->work, int, state->workspace_count);
    }
    if (state->workspace == NULL || result == PCRE2_ERROR_NOMEMORY) {
        return RN_FAIL_MEMORY();
    }

    bool is_not_utf8 = result <= PCRE2_ERROR_UTF8_ERR1 && result >= PCRE2_ERROR_UTF8_ERR21;
    if (result < 0 && result != PCRE2_ERROR_NOMATCH && !is_not_utf8) {
        return refuse(RN_UNSUPPORTED, "the pattern cannot be matched", result);
    }

    /* The longest match comes first. */
    *matches = result >= 0 && pcre.get_ovector_pointer(state->data)[1] == text.length;
    return RN_OK;
}

static rn_status regex_run(const rn_run *ctx)
{
    matcher state = {.work = ctx->host->work, .workspace_count = FIRST_WORKSPACE};
    RN_TRY(rn_run_prepared(ctx, &state.code));

    pcre2_general_context *memory = memory_in(state.work);
    if (memory != NULL) {
        state.context = pcre.match_context_create(memory);
        state.data = pcre.match_data_create(1, memory);
        state.workspace = RN_ARENA_NEW(state.work, int, state.workspace_count);
    }
    if (state.context == NULL || state.data == NULL) {
        return RN_FAIL_MEMORY();
    }

    pcre.set_depth_limit(state.context, DEEPEST_RECURSION);
    pcre.set_match_limit(state.context, MOST_RECURSIONS);

    const rn_string *texts = ctx->inputs[0]->data;
    bool *matches = ctx->outputs[0]->data;
    for (size_t i = 0; i < rn_tensor_count(ctx->inputs[0]) && rn_run_goes_on(ctx); i++) {
        RN_TRY(match(&state, texts[i], &matches[i]));
    }
    return RN_OK;
}

const rn_op rn_op_regex_full_match = {
    .name = "RegexFullMatch",
    .first_opset = 20,
    .flags = RN_OP_PURE | RN_OP_UNMEASURED,
    RN_OP_INPUTS({RN_SET(RN_STRING), 0}),
    RN_OP_PARAMS(regex_params, regex_attrs),
    .infer = regex_infer,
    .prepare = regex_prepare,
    .run = regex_run,
};
