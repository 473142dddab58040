/*
 * ONNX Runtime's Tokenizer. Each text is one token at first, and each pattern in turn cuts the
 * tokens into smaller ones, which point into the text.
 */
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "ops/text/regex/automaton.h"
#include "runtime/graph/frozen.h"
#include "runtime/tensor/indirect.h"

#include <string.h>

typedef struct {
    bool mark;
    int64_t mincharnum;
    const rn_attr *pad_value;
    const rn_attr *separators; /* patterns for what lies between tokens */
    const rn_attr *tokenexp;   /* or else one for the tokens */
} tokenizer_params;

static const rn_attr_spec tokenizer_attrs[] = {
    RN_ATTR_BOOL(tokenizer_params, mark, false),
    RN_ATTR_REQUIRED_INT(tokenizer_params, mincharnum),
    RN_ATTR_REQUIRED_RAW(tokenizer_params, pad_value, RN_ATTR_KIND_STRINGS),
    RN_ATTR_RAW(tokenizer_params, separators, RN_ATTR_KIND_STRINGS),
    RN_ATTR_RAW(tokenizer_params, tokenexp, RN_ATTR_KIND_STRINGS),
    {0},
};

static const rn_attr *patterns_of(const tokenizer_params *params)
{
    return params->separators != NULL ? params->separators : params->tokenexp;
}

/* One empty separator, or the token ".", asks for every character, a line's end included. */
static bool takes_characters(const tokenizer_params *params)
{
    const rn_attr *patterns = patterns_of(params);
    rn_string special = rn_string_of(params->separators != NULL ? "" : ".");
    return patterns->count == 1 && rn_string_equal(patterns->strings[0], special);
}

static rn_status tokenizer_infer(rn_infer *ctx)
{
    const tokenizer_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];
    RN_REQUIRE(ctx,
               params->separators != NULL ? params->separators->count > 0
                                          : rn_attr_count(params->tokenexp) == 1,
               "it needs separators, or one tokenexp");
    RN_REQUIRE(ctx, params->pad_value->count == 1, "pad_value must be one string");
    RN_REQUIRE(ctx, params->mincharnum >= 1, "mincharnum must be at least 1");
    RN_REQUIRE(ctx, params->mincharnum == 1 || !takes_characters(params),
               "mincharnum must be 1 where each character is a token");

    rn_dim shape[RN_MAX_RANK + 1];
    memcpy(shape, input->shape, sizeof input->shape);
    shape[input->rank] = rn_dim_opaque_size(ctx->dims);
    return rn_infer_output(ctx, 0, RN_STRING, shape, input->rank + 1);
}

/* It prepares an automaton for each pattern. */
static rn_status tokenizer_prepare(rn_prepare *ctx)
{
    const rn_attr *patterns = patterns_of(ctx->params);
    rn_regex *regexes = RN_ARENA_NEW(ctx->arena, rn_regex, rn_attr_count(patterns));
    if (regexes == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < rn_attr_count(patterns); i++) {
        bool is_special = takes_characters(ctx->params);
        rn_string pattern = is_special ? rn_string_of("(?s).") : patterns->strings[i];
        RN_TRY(rn_regex_compile(ctx->arena, pattern, &regexes[i]));
    }
    ctx->prepared = regexes;
    return RN_OK;
}

static void tokenizer_list(rn_members *members, const rn_node *node)
{
    RN_LIST_POINTER(members, node, prepared, &rn_regex_type,
                    rn_attr_count(patterns_of(node->params)));
}

typedef struct {
    rn_string text;
    size_t row; /* which of the input's texts it is from */
} token;

typedef struct {
    token *items;
    size_t count;
    size_t capacity;
} token_list;

typedef struct {
    rn_arena *work;
    rn_regex_matcher *matcher;
    const rn_regex *regex;
    uint64_t fewest_chars;
    token_list *cut; /* where the pieces go */
} cutter;

static rn_status append(rn_arena *work, token_list *list, token added)
{
    if (list->count == list->capacity) {
        size_t capacity = RN_MAX(2 * list->capacity, 1);
        token *items = RN_ARENA_NEW(work, token, capacity);
        if (items == NULL) {
            return RN_FAIL_MEMORY();
        }
        list->items =
            list->count > 0 ? memcpy(items, list->items, list->count * sizeof *items) : items;
        list->capacity = capacity;
    }

    list->items[list->count++] = added;
    return RN_OK;
}

/* At least 1, so that a search always moves on. */
static size_t char_length_at(rn_string text, size_t position)
{
    uint32_t character = 0;
    size_t left = text.length - position;
    size_t length = left > 0 ? rn_char_decode(text.bytes + position, left, &character) : 0;
    return RN_MAX(length, 1);
}

static bool is_long_enough(const cutter *cut, rn_string text)
{
    uint64_t count = 0;
    for (size_t at = 0; at < text.length && count < cut->fewest_chars; count++) {
        at += char_length_at(text, at);
    }
    return count == cut->fewest_chars;
}

/* After a match that is too short, the search goes on from its second character. */
static rn_status keep_matches(const cutter *cut, token whole)
{
    rn_string found;
    for (size_t from = 0; rn_regex_search(cut->matcher, cut->regex, whole.text, from, &found);) {
        from = (size_t)(found.bytes - whole.text.bytes);
        if (is_long_enough(cut, found)) {
            RN_TRY(append(cut->work, cut->cut, (token){found, whole.row}));
            from += found.length;
        } else {
            from += char_length_at(whole.text, from);
        }
    }
    return RN_OK;
}

/* A separator that matches no text takes the character after it. */
static rn_status keep_gaps(const cutter *cut, token whole)
{
    for (size_t from = 0; from < whole.text.length;) {
        rn_string found;
        bool is_found = rn_regex_search(cut->matcher, cut->regex, whole.text, from, &found);
        size_t end = is_found ? (size_t)(found.bytes - whole.text.bytes) : whole.text.length;

        rn_string gap = {whole.text.bytes + from, end - from};
        if (is_long_enough(cut, gap)) {
            RN_TRY(append(cut->work, cut->cut, (token){gap, whole.row}));
        }
        from =
            end + (is_found && found.length > 0 ? found.length : char_length_at(whole.text, end));
    }
    return RN_OK;
}

static rn_status list_texts(const rn_run *ctx, token_list *tokens)
{
    const rn_string *texts = ctx->inputs[0]->data;
    for (size_t row = 0; row < rn_tensor_count(ctx->inputs[0]); row++) {
        for (size_t at = 0, length = 0; at < texts[row].length; at += length) {
            uint32_t character = 0;
            length = rn_char_decode(texts[row].bytes + at, texts[row].length - at, &character);
            if (length == 0 || character == RN_MALFORMED_CHAR) {
                return RN_FAIL(RN_BAD_INPUT, "text %zu is not UTF-8, at byte %zu", row, at);
            }
        }
        if (texts[row].length > 0) {
            RN_TRY(append(ctx->services->work, tokens, (token){texts[row], row}));
        }
    }
    return RN_OK;
}

static rn_status cut_tokens(const rn_run *ctx, const rn_regex *regexes, token_list *tokens)
{
    const tokenizer_params *params = ctx->params;
    size_t pattern_count = patterns_of(params)->count;
    bool finds_gaps = params->separators != NULL && !takes_characters(params);

    size_t most_states = 0;
    for (size_t i = 0; i < pattern_count; i++) {
        most_states = RN_MAX(most_states, regexes[i].count);
    }

    token_list earlier = {0};
    cutter cut = {ctx->services->work, rn_regex_matcher_new(ctx, most_states), regexes,
                  (uint64_t)params->mincharnum, tokens};
    if (cut.matcher == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (; cut.regex < regexes + pattern_count && rn_run_goes_on(ctx); cut.regex++) {
        token_list spare = {earlier.items, .capacity = earlier.capacity};
        earlier = *tokens;
        *tokens = spare;
        for (size_t i = 0; i < earlier.count; i++) {
            RN_TRY(finds_gaps ? keep_gaps(&cut, earlier.items[i])
                              : keep_matches(&cut, earlier.items[i]));
        }
    }
    return RN_OK;
}

static size_t longest_row(const token_list *tokens)
{
    size_t longest = 0;
    for (size_t i = 0, first = 0; i < tokens->count; i++) {
        first = tokens->items[i].row == tokens->items[first].row ? first : i;
        longest = RN_MAX(longest, i + 1 - first);
    }
    return longest;
}

/* The marks are ASCII's start and end of text. Where no text has a token, there are none either. */
static rn_status write_rows(const rn_run *ctx, const token_list *tokens)
{
    const tokenizer_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[0];
    size_t width = longest_row(tokens) + (params->mark && tokens->count > 0 ? 2 : 0);

    int64_t shape[RN_MAX_RANK + 1];
    memcpy(shape, input->shape, sizeof input->shape);
    shape[input->rank] = (int64_t)width;
    RN_TRY(rn_run_allocate_output(ctx, 0, RN_STRING, shape, input->rank + 1));

    rn_string *cell = ctx->outputs[0]->data;
    for (size_t row = 0, next = 0; width > 0 && row < rn_tensor_count(input); row++) {
        const rn_string *end = cell + width;
        if (params->mark) {
            *cell++ = rn_string_of("\x02");
        }
        while (next < tokens->count && tokens->items[next].row == row) {
            *cell++ = tokens->items[next++].text;
        }
        if (params->mark) {
            *cell++ = rn_string_of("\x03");
        }
        while (cell < end) {
            *cell++ = params->pad_value->strings[0];
        }
    }
    return RN_OK;
}

static rn_status tokenizer_run(const rn_run *ctx)
{
    const void *regexes = NULL;
    token_list tokens = {0};
    RN_TRY(rn_run_prepared(ctx, &regexes));
    RN_TRY(list_texts(ctx, &tokens));
    RN_TRY(cut_tokens(ctx, regexes, &tokens));
    return write_rows(ctx, &tokens);
}

const rn_op rn_op_tokenizer = {
    .id = RN_ID(tokenizer),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "Tokenizer",
    .flags = RN_OP_PURE | RN_OP_UNMEASURED,
    RN_OP_INPUTS({RN_SET(RN_STRING), 0}),
    RN_OP_RAW_PARAMS(tokenizer_params, tokenizer_attrs),
    .infer = tokenizer_infer,
    .prepare = tokenizer_prepare,
    .list = RN_IF_FREEZING(tokenizer_list),
    .run = tokenizer_run,
};
