/* Between maps and tensors: ZipMap, DictVectorizer and CastMap. */
#include "ops/ml/scoring.h"
#include "ops/sequence/items.h"
#include "ops/shared/number_text.h"
#include "ops/text/lookup.h"
#include "runtime/graph/frozen.h"

#include <stdlib.h>

#define MAPS RN_SET(RN_DTYPE_MAP)

typedef struct {
    const rn_attr *classlabels_int64s;
    const rn_attr *classlabels_strings;
} zip_params;

static const rn_attr_spec zip_attrs[] = {
    RN_ATTR_RAW(zip_params, classlabels_int64s, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(zip_params, classlabels_strings, RN_ATTR_KIND_STRINGS),
    {0},
};

static rn_status read_keys(const zip_params *params, rn_tensor *keys)
{
    const rn_attr *labels = NULL;
    RN_TRY(rn_choose_labels(params->classlabels_int64s, params->classlabels_strings, &labels));
    *keys = rn_attr_as_tensor(labels, false);
    return RN_OK;
}

static rn_status zip_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];
    rn_tensor keys;
    RN_TRY(read_keys(ctx->params, &keys));

    rn_dim width = rn_dim_int(keys.shape[0]);
    rn_dim rows = rn_dim_opaque_size(ctx->dims);
    if (input->rank != RN_RANK_UNKNOWN) {
        RN_REQUIRE(ctx,
                   (input->rank == 1 || input->rank == 2) &&
                       rn_infer_may_equal(ctx, input->shape[input->rank - 1], width),
                   "the input must be rows of %" PRId64 " scores", width.constant);
        rows = input->rank == 2 ? input->shape[0] : rn_dim_int(1);
    }

    const rn_fact lists[] = {
        [RN_MAP_KEYS] = {.dtype = keys.dtype, .rank = 1, .shape = {width}},
        [RN_MAP_VALUES] = {.dtype = RN_F32, .rank = 1, .shape = {width}},
    };
    rn_fact map = {.dtype = RN_DTYPE_MAP, .rank = 1, .shape = {rn_dim_int(2)}};
    map.items = rn_arena_copy(ctx->arena, lists, 1, sizeof lists);
    return map.items != NULL ? rn_infer_container(ctx, 0, RN_DTYPE_SEQUENCE, rows, &map)
                             : RN_FAIL_MEMORY();
}

typedef struct {
    rn_tensor map;
    const rn_tensor *lists[2];
    rn_tensor values;
} zipped_row;

/* All rows share their keys, which stay in the order of the labels. */
static rn_status zip_run(const rn_run *ctx)
{
    rn_arena *store = ctx->services->store;
    size_t count = rn_tensor_count(ctx->outputs[0]);

    rn_tensor *keys = RN_ARENA_NEW(store, rn_tensor, 1);
    zipped_row *rows = rn_arena_allocate_bulk(store, rn_size_mul(count, sizeof *rows));
    float *scores = rn_arena_copy(store, ctx->inputs[0]->data, rn_tensor_bytes(ctx->inputs[0]), 1);
    if (keys == NULL || rows == NULL || scores == NULL) {
        return RN_FAIL_MEMORY();
    }
    RN_TRY(read_keys(ctx->params, keys));

    const rn_tensor **items = ctx->outputs[0]->data;
    for (size_t i = 0; i < count; i++, scores += keys->shape[0]) {
        rows[i] = (zipped_row){
            .map = {RN_DTYPE_MAP, 1, rows[i].lists, {2}},
            .lists = {[RN_MAP_KEYS] = keys, [RN_MAP_VALUES] = &rows[i].values},
            .values = {RN_F32, 1, scores, {keys->shape[0]}},
        };
        items[i] = &rows[i].map;
    }
    return RN_OK;
}

const rn_op rn_op_zip_map = {
    .id = RN_ID(zip_map),
    .domain = RN_ML_DOMAIN,
    .name = "ZipMap",
    .flags = RN_OP_PURE | RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_SET(RN_F32), 0}),
    RN_OP_RAW_PARAMS(zip_params, zip_attrs),
    .infer = zip_infer,
    .run = zip_run,
};

/* The dtype of the keys or the values of input 0, as far as it is known. */
static rn_dtype infer_list_dtype(rn_infer *ctx, int list)
{
    const rn_fact *map = ctx->inputs[0];
    if (map->items != NULL) {
        return map->items[list].dtype;
    }
    return rn_infer_has_data(ctx, 0) ? ((const rn_tensor *const *)map->data)[list]->dtype
                                     : RN_DTYPE_UNKNOWN;
}

typedef struct {
    const rn_attr *int64_vocabulary;
    const rn_attr *string_vocabulary;
} vectorizer_params;

static const rn_attr_spec vectorizer_attrs[] = {
    RN_ATTR_RAW(vectorizer_params, int64_vocabulary, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(vectorizer_params, string_vocabulary, RN_ATTR_KIND_STRINGS),
    {0},
};

static const rn_attr *vocabulary_of(const vectorizer_params *params)
{
    return rn_attr_either(params->string_vocabulary, params->int64_vocabulary);
}

static rn_status vectorizer_infer(rn_infer *ctx)
{
    const rn_attr *vocabulary = vocabulary_of(ctx->params);
    RN_REQUIRE(ctx, vocabulary != NULL, "it has no vocabulary");

    rn_dtype keys = infer_list_dtype(ctx, RN_MAP_KEYS);
    rn_dtype values = infer_list_dtype(ctx, RN_MAP_VALUES);
    if (keys == RN_DTYPE_UNKNOWN || values == RN_DTYPE_UNKNOWN) {
        return rn_infer_output_unranked(ctx, 0, values);
    }
    RN_REQUIRE(ctx,
               keys == rn_attr_as_tensor(vocabulary, false).dtype && !rn_dtype_is_container(values),
               "it cannot take a map from %s to %s", rn_dtype_name(keys), rn_dtype_name(values));

    rn_dim shape[] = {rn_dim_int(1), rn_dim_int((int64_t)vocabulary->count)};
    return rn_infer_output(ctx, 0, values, shape, 2);
}

static rn_status vectorizer_prepare(rn_prepare *ctx)
{
    rn_lookup *lookup = RN_ARENA_NEW(ctx->arena, rn_lookup, 1);
    rn_tensor words = rn_attr_as_tensor(vocabulary_of(ctx->params), false);
    ctx->prepared = lookup;
    return lookup != NULL ? rn_lookup_set_elements(lookup, ctx->arena, &words) : RN_FAIL_MEMORY();
}

static void vectorizer_list(rn_members *members, const rn_node *node)
{
    RN_LIST_POINTER(members, node, prepared, &rn_lookup_type, 1);
}

static rn_status vectorizer_run(const rn_run *ctx)
{
    const rn_tensor *keys = rn_tensor_item(ctx->inputs[0], RN_MAP_KEYS);
    const rn_tensor *values = rn_tensor_item(ctx->inputs[0], RN_MAP_VALUES);
    const void *lookup = NULL;
    RN_TRY(rn_run_prepared(ctx, &lookup));

    size_t size = rn_dtype_size(values->dtype);
    char *row = memset(ctx->outputs[0]->data, 0, rn_tensor_bytes(ctx->outputs[0]));
    for (size_t i = 0; i < rn_tensor_count(keys); i++) {
        int64_t column = rn_lookup_get_element(lookup, keys, i);
        if (column != RN_NOT_FOUND) {
            memcpy(row + (size_t)column * size, (const char *)values->data + i * size, size);
        }
    }
    return RN_OK;
}

const rn_op rn_op_dict_vectorizer = {
    .id = RN_ID(dict_vectorizer),
    .domain = RN_ML_DOMAIN,
    .name = "DictVectorizer",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({MAPS, 0}),
    RN_OP_RAW_PARAMS(vectorizer_params, vectorizer_attrs),
    .infer = vectorizer_infer,
    .prepare = vectorizer_prepare,
    .list = RN_IF_FREEZING(vectorizer_list),
    .run = vectorizer_run,
};

static const char *const target_names[] = {"TO_FLOAT", "TO_STRING", "TO_INT64", NULL};
static const rn_dtype targets[] = {RN_F32, RN_STRING, RN_I64};

/* The values go side by side in the order of their keys, or each to the column of its key. */
typedef enum {
    DENSE,
    SPARSE,
} map_form;

static const char *const form_names[] = {"DENSE", "SPARSE", NULL};

typedef struct {
    int cast_to;
    map_form map_form;
    int64_t max_map;
} cast_params;

static const rn_attr_spec cast_attrs[] = {
    RN_ATTR_CHOICE(cast_params, cast_to, target_names),
    RN_ATTR_CHOICE(cast_params, map_form, form_names),
    RN_ATTR_INT(cast_params, max_map, 1),
    {0},
};

static rn_status cast_infer(rn_infer *ctx)
{
    const cast_params *params = ctx->params;
    RN_REQUIRE(ctx,
               infer_list_dtype(ctx, RN_MAP_KEYS) != RN_STRING &&
                   !rn_dtype_is_container(infer_list_dtype(ctx, RN_MAP_VALUES)),
               "the map must be from int64 to numbers or strings");

    rn_dim shape[] = {rn_dim_int(1), rn_dim_int(params->max_map)};
    if (params->map_form == DENSE) {
        const rn_tensor *const *lists = rn_infer_has_data(ctx, 0) ? ctx->inputs[0]->data : NULL;
        shape[1] = lists != NULL ? rn_dim_int(lists[RN_MAP_KEYS]->shape[0])
                                 : rn_dim_opaque_size(ctx->dims);
    }
    return rn_infer_output(ctx, 0, targets[params->cast_to], shape, 2);
}

static int by_key(const void *left, const void *right)
{
    int64_t one = **(const int64_t *const *)left;
    int64_t other = **(const int64_t *const *)right;
    return (one > other) - (one < other);
}

static void pad(const rn_tensor *output)
{
    memset(output->data, 0, rn_tensor_bytes(output));
    for (size_t i = 0; output->dtype == RN_STRING && i < rn_tensor_count(output); i++) {
        ((rn_string *)output->data)[i] = rn_string_of("0");
    }
}

static rn_status cast_run(const rn_run *ctx)
{
    const cast_params *params = ctx->params;
    const int64_t *keys = rn_tensor_item(ctx->inputs[0], RN_MAP_KEYS)->data;
    const rn_tensor *values = rn_tensor_item(ctx->inputs[0], RN_MAP_VALUES);
    const rn_tensor *output = ctx->outputs[0];
    size_t count = rn_tensor_count(values);

    const int64_t **order = RN_ARENA_NEW(ctx->services->work, const int64_t *, count);
    if (order == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (size_t i = 0; i < count; i++) {
        order[i] = &keys[i];
    }
    qsort(order, count, sizeof *order, by_key);

    pad(output);
    for (size_t i = 0; i < count; i++) {
        int64_t column = params->map_form == DENSE ? (int64_t)i : *order[i];
        if (column < 0) {
            return RN_FAIL(RN_BAD_INPUT, "the key %" PRId64 " is negative", column);
        }
        if (column < output->shape[1]) {
            size_t from = (size_t)(order[i] - keys) * rn_dtype_size(values->dtype);
            size_t to = (size_t)column * rn_dtype_size(output->dtype);
            RN_TRY(rn_run_convert(ctx, (char *)output->data + to, output->dtype,
                                  (const char *)values->data + from, values->dtype, 1));
        }
    }
    return RN_OK;
}

const rn_op rn_op_cast_map = {
    .id = RN_ID(cast_map),
    .domain = RN_ML_DOMAIN,
    .name = "CastMap",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({MAPS, 0}),
    RN_OP_PARAMS(cast_params, cast_attrs),
    .infer = cast_infer,
    .run = cast_run,
};
