/* StringSplit. The pieces point into the strings that they are cut from. */
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/graph/frozen.h"
#include "runtime/os/bytes.h"
#include "runtime/tensor/indirect.h"

enum {
    PIECES,
    COUNTS
};

typedef struct {
    const rn_attr *delimiter;
    int64_t maxsplit;
} string_split_params;

static const rn_attr_spec split_attrs[] = {
    RN_ATTR_RAW(string_split_params, delimiter, RN_ATTR_KIND_STRINGS),
    RN_ATTR_INT(string_split_params, maxsplit, -1),
    {0},
};

static bool is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static rn_string trimmed(rn_string text)
{
    while (text.length > 0 && is_space(text.bytes[0])) {
        text = (rn_string){text.bytes + 1, text.length - 1};
    }
    while (text.length > 0 && is_space(text.bytes[text.length - 1])) {
        text.length--;
    }
    return text;
}

/* Where the next delimiter starts, or NULL. An empty one stands for any space. */
static const char *find_delimiter(rn_string text, rn_string delimiter)
{
    if (delimiter.length > 0) {
        return rn_bytes_find(text.bytes, text.length, delimiter.bytes, delimiter.length);
    }

    for (size_t i = 0; i < text.length; i++) {
        if (is_space(text.bytes[i])) {
            return text.bytes + i;
        }
    }
    return NULL;
}

/* Returns the number of pieces, and lists them unless `pieces` is NULL. */
static int64_t split(const string_split_params *params, rn_string text, rn_string *pieces)
{
    rn_string delimiter =
        params->delimiter != NULL ? params->delimiter->strings[0] : (rn_string){0};
    text = delimiter.length == 0 ? trimmed(text) : text;
    if (text.length == 0) {
        return 0;
    }

    for (int64_t count = 0;; count++) {
        const char *end = count != params->maxsplit ? find_delimiter(text, delimiter) : NULL;
        size_t length = end != NULL ? (size_t)(end - text.bytes) : text.length;
        if (pieces != NULL) {
            pieces[count] = (rn_string){text.bytes, length};
        }
        if (end == NULL) {
            return count + 1;
        }

        text = (rn_string){end + delimiter.length, text.length - length - delimiter.length};
        text = delimiter.length == 0 ? trimmed(text) : text;
    }
}

static rn_status split_infer(rn_infer *ctx)
{
    const string_split_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];
    RN_REQUIRE(ctx, params->delimiter == NULL || params->delimiter->count == 1,
               "the delimiter must be one string");

    rn_dim shape[RN_MAX_RANK + 1];
    memcpy(shape, input->shape, sizeof input->shape);
    shape[input->rank] = rn_dim_opaque_size(ctx->dims);

    RN_TRY(rn_infer_output(ctx, PIECES, RN_STRING, shape, input->rank + 1));
    return rn_infer_output(ctx, COUNTS, RN_I64, shape, input->rank);
}

static rn_status split_run(const rn_run *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    const rn_string *texts = input->data;
    const rn_tensor *counts = rn_run_output(ctx, COUNTS);

    int64_t most = 0;
    for (size_t i = 0; i < rn_tensor_count(input); i++) {
        int64_t count = split(ctx->params, texts[i], NULL);
        most = RN_MAX(most, count);
        if (counts != NULL) {
            ((int64_t *)counts->data)[i] = count;
        }
    }

    int64_t shape[RN_MAX_RANK + 1];
    memcpy(shape, input->shape, sizeof input->shape);
    shape[input->rank] = most;
    RN_TRY(rn_run_allocate_output(ctx, PIECES, RN_STRING, shape, input->rank + 1));

    rn_string *pieces = ctx->outputs[PIECES]->data;
    memset(pieces, 0, rn_tensor_bytes(ctx->outputs[PIECES]));
    for (size_t i = 0; i < rn_tensor_count(input); i++) {
        split(ctx->params, texts[i], pieces + i * (size_t)most);
    }
    return RN_OK;
}

const rn_op rn_op_string_split = {
    .id = RN_ID(string_split),
    .name = "StringSplit",
    .first_opset = 20,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_SET(RN_STRING), 0}),
    .max_outputs = 2,
    RN_OP_RAW_PARAMS(string_split_params, split_attrs),
    .infer = split_infer,
    .run = split_run,
};
