/* TfIdfVectorizer: counts the n-grams of a pool in each row, by walking a trie of that pool.
 */
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "ops/text/lookup.h"
#include "runtime/graph/frozen.h"

typedef enum {
    FREQUENCY,
    WEIGHT,
    WEIGHTED_FREQUENCY,
} weighting;

static const char *const weightings[] = {"TF", "IDF", "TFIDF", NULL};

typedef struct {
    int64_t min_gram_length;
    int64_t max_gram_length;
    int64_t max_skip_count;
    weighting mode;
    const rn_attr *ngram_counts; /* where the 1-grams start in the pool, the 2-grams, and so on */
    const rn_attr *ngram_indexes;
    const rn_attr *pool_int64s;
    const rn_attr *pool_strings;
    const rn_attr *weights;
} tfidf_params;

static const rn_attr_spec tfidf_attrs[] = {
    RN_ATTR_REQUIRED_INT(tfidf_params, min_gram_length),
    RN_ATTR_REQUIRED_INT(tfidf_params, max_gram_length),
    RN_ATTR_REQUIRED_INT(tfidf_params, max_skip_count),
    RN_ATTR_CHOICE(tfidf_params, mode, weightings),
    RN_ATTR_REQUIRED_RAW(tfidf_params, ngram_counts, RN_ATTR_KIND_INTS),
    RN_ATTR_REQUIRED_RAW(tfidf_params, ngram_indexes, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(tfidf_params, pool_int64s, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(tfidf_params, pool_strings, RN_ATTR_KIND_STRINGS),
    RN_ATTR_RAW(tfidf_params, weights, RN_ATTR_KIND_FLOATS),
    {0},
};

enum {
    ROOT = 0,
    MOST_COLUMNS = 1 << 24, /* each has a weight, however few of them the n-grams name */
};

/* A token is known by a position at which it stands in the pool. */
typedef struct {
    rn_lookup tokens;
    rn_lookup edges; /* from a node and a token to a node */
    int64_t node_count;
    int64_t *columns; /* for each node, if an n-gram ends there */
    float *weights;   /* for each column */
} ngram_trie;

static const rn_attr *pool_of(const tfidf_params *params)
{
    return rn_attr_either(params->pool_strings, params->pool_int64s);
}

static rn_status count_columns(const tfidf_params *params, int64_t *width)
{
    for (size_t i = 0; i < params->ngram_indexes->count; i++) {
        int64_t column = params->ngram_indexes->ints[i];
        if (column < 0) {
            return RN_FAIL(RN_INVALID_MODEL, "an n-gram has the index %" PRId64, column);
        }
        if (column >= MOST_COLUMNS) {
            return RN_FAIL(RN_LIMIT,
                           "an n-gram has the index %" PRId64 ", but the limit is %d columns",
                           column, MOST_COLUMNS);
        }
        *width = RN_MAX(*width, column + 1);
    }
    return RN_OK;
}

static rn_status tfidf_infer(rn_infer *ctx)
{
    const tfidf_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];
    RN_REQUIRE(ctx, input->rank <= 2, "the input must have the shape [C] or [N, C]");
    RN_REQUIRE(ctx,
               params->min_gram_length >= 1 && params->max_gram_length >= params->min_gram_length &&
                   params->max_skip_count >= 0,
               "its lengths or its skip count are out of range");

    const rn_attr *pool = pool_of(params);
    RN_REQUIRE(ctx,
               pool != NULL && (pool->kind == RN_ATTR_KIND_STRINGS) == (input->dtype == RN_STRING),
               "it has no pool for an input of this type");

    size_t count = params->ngram_indexes->count;
    RN_REQUIRE(ctx, rn_attr_count(params->weights) == 0 || params->weights->count == count,
               "it needs %zu weights", count);

    int64_t width = 0;
    RN_TRY(count_columns(params, &width));

    rn_dim shape[] = {input->rank == 2 ? input->shape[0] : rn_dim_int(1), rn_dim_int(width)};
    int rank = RN_MAX(input->rank, 1);
    return rn_infer_output(ctx, 0, RN_F32, shape + 2 - rank, rank);
}

static rn_string edge_key(const int64_t edge[2])
{
    return (rn_string){(const char *)edge, 2 * sizeof *edge};
}

static rn_status add_ngram(ngram_trie *grams, rn_arena *arena, const rn_tensor *pool, int64_t start,
                           int64_t length, int64_t column)
{
    int64_t node = ROOT;

    for (int64_t i = start; i < start + length; i++) {
        const int64_t edge[] = {node, rn_lookup_get_element(&grams->tokens, pool, (size_t)i)};
        node = rn_lookup_get(&grams->edges, edge_key(edge));
        if (node == RN_NOT_FOUND) {
            node = grams->node_count++;
            grams->columns[node] = RN_NOT_FOUND;
            RN_TRY(rn_lookup_set(&grams->edges, arena, edge_key(edge), node));
        }
    }

    grams->columns[node] = column;
    return RN_OK;
}

static rn_status place_weights(const tfidf_params *params, ngram_trie *grams, rn_arena *arena)
{
    int64_t width = 0;
    RN_TRY(count_columns(params, &width));
    grams->weights = RN_ARENA_NEW(arena, float, (size_t)width);
    if (grams->weights == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < params->ngram_indexes->count; i++) {
        float weight = rn_attr_count(params->weights) > 0 ? params->weights->floats[i] : 1;
        grams->weights[params->ngram_indexes->ints[i]] = weight;
    }
    return RN_OK;
}

static rn_status tfidf_prepare(rn_prepare *ctx)
{
    const tfidf_params *params = ctx->params;
    const rn_attr *starts = params->ngram_counts;
    rn_tensor pool = rn_attr_as_tensor(pool_of(params), false);

    ngram_trie *grams = RN_ARENA_NEW(ctx->arena, ngram_trie, 1);
    int64_t *columns = RN_ARENA_NEW(ctx->arena, int64_t, rn_tensor_count(&pool) + 1);
    if (grams == NULL || columns == NULL) {
        return RN_FAIL_MEMORY();
    }
    *grams = (ngram_trie){.node_count = ROOT + 1, .columns = columns};
    RN_TRY(rn_lookup_set_elements(&grams->tokens, ctx->arena, &pool));

    size_t listed = 0;
    for (int64_t length = 1; length <= (int64_t)starts->count; length++) {
        int64_t start = starts->ints[length - 1];
        int64_t end = length < (int64_t)starts->count ? starts->ints[length] : pool.shape[0];
        if (start < 0 || start > end || end > pool.shape[0] || (end - start) % length != 0 ||
            listed + (size_t)((end - start) / length) > params->ngram_indexes->count) {
            return RN_FAIL(RN_INVALID_MODEL,
                           "its %" PRId64 "-grams do not fit its pool and indexes", length);
        }

        for (; start < end; start += length) {
            int64_t column = params->ngram_indexes->ints[listed++];
            RN_TRY(add_ngram(grams, ctx->arena, &pool, start, length, column));
        }
    }

    ctx->prepared = grams;
    return place_weights(params, grams, ctx->arena);
}

static void list_trie(rn_members *members, const void *object)
{
    const ngram_trie *grams = object;
    RN_LIST_MEMBER(members, grams, tokens, &rn_lookup_type);
    RN_LIST_MEMBER(members, grams, edges, &rn_lookup_type);
    RN_LIST_NUMBER(members, grams, node_count);
    RN_LIST_PACKED(members, grams, columns);
    RN_LIST_PACKED(members, grams, weights);
}

static const rn_type trie_type = RN_STRUCT_TYPE(ngram_trie, list_trie);

static void tfidf_list(rn_members *members, const rn_node *node)
{
    RN_LIST_POINTER(members, node, prepared, &trie_type, 1);
}

static size_t row_length(const rn_tensor *input)
{
    return input->rank > 0 ? (size_t)input->shape[input->rank - 1] : 1;
}

static rn_status tfidf_plan(rn_plan *ctx)
{
    rn_plan_scratch(ctx, row_length(ctx->inputs[0]) * sizeof(int64_t));
    return RN_OK;
}

/* Counts the n-grams that start at the first token and take every `step`-th. */
static void count_from(const tfidf_params *params, const ngram_trie *grams, const int64_t *tokens,
                       size_t token_count, size_t step, float *counts)
{
    /* A single token is the same n-gram under every step, and counts once. */
    int64_t shortest = RN_MAX(params->min_gram_length, step > 1 ? 2 : 1);
    int64_t node = ROOT;

    int64_t length = 1;
    for (size_t i = 0; i < token_count && length <= params->max_gram_length; i += step, length++) {
        if (tokens[i] == RN_NOT_FOUND) {
            return;
        }
        node = rn_lookup_get(&grams->edges, edge_key((const int64_t[]){node, tokens[i]}));
        if (node == RN_NOT_FOUND) {
            return;
        }
        if (length >= shortest && grams->columns[node] != RN_NOT_FOUND) {
            counts[grams->columns[node]]++;
        }
    }
}

static void weigh(const tfidf_params *params, const float *weights, float *counts, size_t width)
{
    for (size_t i = 0; i < width && params->mode != FREQUENCY; i++) {
        if (counts[i] > 0) {
            counts[i] = params->mode == WEIGHT ? weights[i] : counts[i] * weights[i];
        }
    }
}

static rn_status tfidf_run(const rn_run *ctx)
{
    const tfidf_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[0];
    const rn_tensor *output = ctx->outputs[0];
    const void *prepared = NULL;
    RN_TRY(rn_run_prepared(ctx, &prepared));

    const ngram_trie *grams = prepared;
    int64_t *tokens = (int64_t *)ctx->scratch;
    size_t length = row_length(input);
    size_t width = row_length(output);
    size_t longest_step = RN_MIN(rn_size_add(rn_size_of(params->max_skip_count), 1), length);
    memset(output->data, 0, rn_tensor_bytes(output));

    for (size_t row = 0; row < rn_tensor_count(output) / width; row++) {
        float *counts = (float *)output->data + row * width;
        for (size_t i = 0; i < length; i++) {
            tokens[i] = rn_lookup_get_element(&grams->tokens, input, row * length + i);
        }

        for (size_t step = 1; step <= longest_step && rn_run_goes_on(ctx); step++) {
            for (size_t i = 0; i < length && rn_run_goes_on(ctx); i++) {
                count_from(params, grams, tokens + i, length - i, step, counts);
            }
        }
        weigh(params, grams->weights, counts, width);
    }
    return RN_OK;
}

const rn_op rn_op_tfidf_vectorizer = {
    .id = RN_ID(tfidf_vectorizer),
    .name = "TfIdfVectorizer",
    .first_opset = 9,
    .flags = RN_OP_PURE | RN_OP_UNMEASURED,
    RN_OP_INPUTS({RN_INDICES | RN_SET(RN_STRING), 0}),
    RN_OP_RAW_PARAMS(tfidf_params, tfidf_attrs),
    .infer = tfidf_infer,
    .prepare = tfidf_prepare,
    .list = RN_IF_FREEZING(tfidf_list),
    .plan = tfidf_plan,
    .run = tfidf_run,
};
