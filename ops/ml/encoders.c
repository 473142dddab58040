/* Looking categories up: LabelEncoder, CategoryMapper and OneHotEncoder. */
#include "ops/shared/operators.h"
#include "ops/text/lookup.h"
#include "runtime/graph/frozen.h"

#include <math.h>

#define CATEGORIES (RN_NUMBERS | RN_SET(RN_STRING))

typedef struct {
    const rn_attr *keys_strings;
    const rn_attr *keys_int64s;
    const rn_attr *keys_floats;
    const rn_attr *keys_tensor;
    const rn_attr *values_strings;
    const rn_attr *values_int64s;
    const rn_attr *values_floats;
    const rn_attr *values_tensor;

    /* These map both ways: between each other, or else between a string and its position. */
    const rn_attr *cats_strings;
    const rn_attr *cats_int64s;
    const rn_attr *classes_strings;

    const rn_attr *default_string;
    int64_t default_int64;
    float default_float;
    const rn_attr *default_tensor;

    bool zeros;
} encoder_params;

/* A list of keys or values. NULL stands for the positions 0, 1, 2 and so on. */
static const rn_attr *any_of(const rn_attr *strings, const rn_attr *ints, const rn_attr *floats,
                             const rn_attr *tensor)
{
    return rn_attr_either(rn_attr_either(strings, ints), rn_attr_either(floats, tensor));
}

static const rn_attr *two_way_list(const encoder_params *params, bool has_strings)
{
    return has_strings ? rn_attr_either(params->cats_strings, params->classes_strings)
                       : params->cats_int64s;
}

static bool maps_both_ways(const encoder_params *params)
{
    return params->cats_strings != NULL || params->cats_int64s != NULL ||
           params->classes_strings != NULL;
}

static const rn_attr *keys_for(const encoder_params *params, bool takes_strings)
{
    return maps_both_ways(params) ? two_way_list(params, takes_strings)
                                  : any_of(params->keys_strings, params->keys_int64s,
                                           params->keys_floats, params->keys_tensor);
}

static const rn_attr *values_for(const encoder_params *params, bool takes_strings)
{
    return maps_both_ways(params) ? two_way_list(params, !takes_strings)
                                  : any_of(params->values_strings, params->values_int64s,
                                           params->values_floats, params->values_tensor);
}

/* Prepares two lookups: for an input of numbers, and for one of strings. */
static rn_status encoder_prepare(rn_prepare *ctx)
{
    rn_lookup *lookups = RN_ARENA_NEW(ctx->arena, rn_lookup, 2);
    if (lookups == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int takes_strings = 0; takes_strings < 2; takes_strings++) {
        const rn_attr *keys = keys_for(ctx->params, takes_strings);
        rn_tensor list = keys != NULL ? rn_attr_as_tensor(keys, false) : (rn_tensor){0};
        if (keys != NULL && (list.dtype == RN_STRING) == takes_strings) {
            RN_TRY(rn_lookup_set_elements(&lookups[takes_strings], ctx->arena, &list));
        }
    }
    ctx->prepared = lookups;
    return RN_OK;
}

static void encoder_list(rn_members *members, const rn_node *node)
{
    RN_LIST_POINTER(members, node, prepared, &rn_lookup_type, 2);
}

/* `other` is the list on the far side, which gives positions their number. */
static rn_tensor list_or_positions(const rn_attr *list, const rn_attr *other)
{
    return list != NULL ? rn_attr_as_tensor(list, false)
                        : (rn_tensor){RN_I64, 1, NULL, {(int64_t)other->count}};
}

static rn_status mapper_infer(rn_infer *ctx)
{
    const encoder_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];
    const rn_attr *key_list = keys_for(params, input->dtype == RN_STRING);
    const rn_attr *value_list = values_for(params, input->dtype == RN_STRING);
    RN_REQUIRE(ctx, params->classes_strings != NULL || (key_list != NULL && value_list != NULL),
               "it needs keys and values");

    rn_tensor keys = list_or_positions(key_list, value_list);
    rn_tensor values = list_or_positions(value_list, key_list);
    RN_REQUIRE(ctx, rn_tensor_count(&keys) == rn_tensor_count(&values),
               "it needs as many values as keys");
    RN_REQUIRE(ctx,
               (keys.dtype == RN_STRING) == (input->dtype == RN_STRING) &&
                   rn_dtype_is_float(keys.dtype) == rn_dtype_is_float(input->dtype),
               "its keys are %s", rn_dtype_name(keys.dtype));

    const rn_attr *fallback = params->default_tensor;
    RN_REQUIRE(ctx,
               (fallback == NULL || (fallback->tensor->dtype == values.dtype &&
                                     rn_tensor_count(fallback->tensor) == 1)) &&
                   rn_attr_count(params->default_string) <= 1,
               "its default must be one %s", rn_dtype_name(values.dtype));
    return rn_infer_output(ctx, 0, values.dtype, input->shape, input->rank);
}

static void write_default(const encoder_params *params, rn_dtype dtype, void *target)
{
    if (params->default_tensor != NULL) {
        memcpy(target, params->default_tensor->tensor->data, rn_dtype_size(dtype));
    } else if (dtype == RN_STRING) {
        const rn_attr *given = params->default_string;
        *(rn_string *)target =
            rn_attr_count(given) > 0 ? given->strings[0] : rn_string_of("_Unused");
    } else if (rn_dtype_is_float(dtype)) {
        rn_convert(target, dtype, &params->default_float, RN_F32, 1);
    } else {
        rn_convert(target, dtype, &params->default_int64, RN_I64, 1);
    }
}

static rn_status mapper_run(const rn_run *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    const rn_tensor *output = ctx->outputs[0];
    const void *lookups = NULL;
    RN_TRY(rn_run_prepared(ctx, &lookups));

    bool takes_strings = input->dtype == RN_STRING;
    const rn_lookup *lookup = (const rn_lookup *)lookups + takes_strings;
    const rn_attr *keys = keys_for(ctx->params, takes_strings);
    rn_tensor values = list_or_positions(values_for(ctx->params, takes_strings), keys);
    size_t size = rn_dtype_size(output->dtype);

    for (size_t i = 0, count = rn_tensor_count(input); i < count; i++) {
        char *target = (char *)output->data + i * size;
        int64_t position =
            keys != NULL ? rn_lookup_get_element(lookup, input, i) : rn_tensor_int(input, i);

        if ((uint64_t)position >= rn_tensor_count(&values)) {
            write_default(ctx->params, output->dtype, target);
        } else if (values.data == NULL) {
            memcpy(target, &position, sizeof position);
        } else {
            memcpy(target, (const char *)values.data + (size_t)position * size, size);
        }
    }
    return RN_OK;
}

#define MAPPER                                                                               \
    .domain = RN_ML_DOMAIN, .flags = RN_OP_PURE, RN_OP_INPUTS({CATEGORIES, 0}),              \
    .infer = mapper_infer, .prepare = encoder_prepare, .list = RN_IF_FREEZING(encoder_list), \
    .run = mapper_run, .stream = rn_stream_each_frame

static const rn_attr_spec label_attrs[] = {
    RN_ATTR_RAW(encoder_params, keys_strings, RN_ATTR_KIND_STRINGS),
    RN_ATTR_RAW(encoder_params, keys_int64s, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(encoder_params, keys_floats, RN_ATTR_KIND_FLOATS),
    RN_ATTR_RAW(encoder_params, keys_tensor, RN_ATTR_KIND_TENSOR),
    RN_ATTR_RAW(encoder_params, values_strings, RN_ATTR_KIND_STRINGS),
    RN_ATTR_RAW(encoder_params, values_int64s, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(encoder_params, values_floats, RN_ATTR_KIND_FLOATS),
    RN_ATTR_RAW(encoder_params, values_tensor, RN_ATTR_KIND_TENSOR),
    RN_ATTR_RAW(encoder_params, classes_strings, RN_ATTR_KIND_STRINGS),
    RN_ATTR_RAW(encoder_params, default_string, RN_ATTR_KIND_STRINGS),
    RN_ATTR_INT(encoder_params, default_int64, -1),
    RN_ATTR_FLOAT(encoder_params, default_float, -0.0f),
    RN_ATTR_RAW(encoder_params, default_tensor, RN_ATTR_KIND_TENSOR),
    {0},
};

const rn_op rn_op_label_encoder = {
    .id = RN_ID(label_encoder),
    .name = "LabelEncoder",
    RN_OP_RAW_PARAMS(encoder_params, label_attrs),
    MAPPER,
};

static const rn_attr_spec category_attrs[] = {
    RN_ATTR_RAW(encoder_params, cats_strings, RN_ATTR_KIND_STRINGS),
    RN_ATTR_RAW(encoder_params, cats_int64s, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(encoder_params, default_string, RN_ATTR_KIND_STRINGS),
    RN_ATTR_INT(encoder_params, default_int64, -1),
    {0},
};

const rn_op rn_op_category_mapper = {
    .id = RN_ID(category_mapper),
    .name = "CategoryMapper",
    RN_OP_RAW_PARAMS(encoder_params, category_attrs),
    MAPPER,
};

static const rn_attr_spec one_hot_attrs[] = {
    RN_ATTR_RAW(encoder_params, cats_strings, RN_ATTR_KIND_STRINGS),
    RN_ATTR_RAW(encoder_params, cats_int64s, RN_ATTR_KIND_INTS),
    RN_ATTR_BOOL(encoder_params, zeros, true),
    {0},
};

static rn_status one_hot_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];
    size_t count = rn_attr_count(keys_for(ctx->params, input->dtype == RN_STRING));
    RN_REQUIRE(ctx, count > 0, "it has no categories for an input of this type");

    rn_dim shape[RN_MAX_RANK + 1];
    memcpy(shape, input->shape, sizeof input->shape);
    shape[input->rank] = rn_dim_int((int64_t)count);
    return rn_infer_output(ctx, 0, RN_F32, shape, input->rank + 1);
}

/* Floats are truncated to integers first. */
static int64_t find_category(const rn_lookup lookups[2], const rn_tensor *input, size_t index)
{
    if (input->dtype == RN_STRING) {
        return rn_lookup_get_element(&lookups[1], input, index);
    }

    double real = rn_tensor_real(input, index);
    int64_t number = rn_tensor_int(input, index);
    rn_tensor scalar = {.dtype = RN_I64, .data = &number};
    return isnan(real) ? RN_NOT_FOUND : rn_lookup_get_element(&lookups[0], &scalar, 0);
}

static rn_status one_hot_run(const rn_run *ctx)
{
    const encoder_params *params = ctx->params;
    const rn_tensor *output = ctx->outputs[0];
    const void *lookups = NULL;
    RN_TRY(rn_run_prepared(ctx, &lookups));

    float *row = memset(output->data, 0, rn_tensor_bytes(output));
    for (size_t i = 0, count = rn_tensor_count(ctx->inputs[0]); i < count; i++) {
        int64_t category = find_category(lookups, ctx->inputs[0], i);
        if (category != RN_NOT_FOUND) {
            row[category] = 1;
        } else if (!params->zeros) {
            return RN_FAIL(RN_BAD_INPUT, "element %zu is none of the categories", i);
        }
        row += output->shape[output->rank - 1];
    }
    return RN_OK;
}

const rn_op rn_op_one_hot_encoder = {
    .id = RN_ID(one_hot_encoder),
    .domain = RN_ML_DOMAIN,
    .name = "OneHotEncoder",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({CATEGORIES, 0}),
    RN_OP_RAW_PARAMS(encoder_params, one_hot_attrs),
    .infer = one_hot_infer,
    .prepare = encoder_prepare,
    .list = RN_IF_FREEZING(encoder_list),
    .run = one_hot_run,
    .stream = rn_stream_each_frame,
};
