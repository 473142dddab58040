/* ONNX Runtime's MurmurHash3: the 32-bit form of that hash, of each element's bytes. */
#include "ops/shared/operators.h"

#include <string.h>

enum {
    WORD_BYTES = sizeof(uint32_t),
    WORD_BITS = WORD_BYTES * CHAR_BIT,
};

typedef struct {
    int64_t seed;
    bool positive;
} hash_params;

static const rn_attr_spec hash_attrs[] = {
    RN_ATTR_INT(hash_params, seed, 0),
    RN_ATTR_BOOL(hash_params, positive, true),
    {0},
};

static rn_status hash_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];
    rn_dtype dtype = ((const hash_params *)ctx->params)->positive ? RN_U32 : RN_I32;
    return rn_infer_output(ctx, 0, dtype, input->shape, input->rank);
}

static uint32_t rotate_left(uint32_t word, int distance)
{
    return word << distance | word >> (WORD_BITS - distance);
}

/* The constants are the algorithm's own, and mean nothing. */
static uint32_t murmur(rn_string text, uint32_t seed)
{
    uint32_t hash = seed;
    for (size_t at = 0; at < text.length; at += WORD_BYTES) {
        uint32_t word = 0;
        size_t size = RN_MIN(text.length - at, WORD_BYTES);
        memcpy(&word, text.bytes + at, size);

        hash ^= rotate_left(word * 0xcc9e2d51U, 15) * 0x1b873593U;
        if (size == WORD_BYTES) {
            hash = rotate_left(hash, 13) * 5 + 0xe6546b64U;
        }
    }

    hash ^= (uint32_t)text.length;
    hash = (hash ^ hash >> 16) * 0x85ebca6bU;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
    return hash ^ hash >> 16;
}

static rn_status hash_run(const rn_run *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    uint32_t seed = (uint32_t)((const hash_params *)ctx->params)->seed;
    size_t size = rn_dtype_size(input->dtype);

    for (size_t i = 0; i < rn_tensor_count(input); i++) {
        rn_string bytes = input->dtype == RN_STRING
                              ? ((const rn_string *)input->data)[i]
                              : (rn_string){(const char *)input->data + i * size, size};
        ((uint32_t *)ctx->outputs[0]->data)[i] = murmur(bytes, seed);
    }
    return RN_OK;
}

#define HASHED                                                                        \
    (RN_INDICES | RN_SET(RN_U32) | RN_SET(RN_U64) | RN_SET(RN_F32) | RN_SET(RN_F64) | \
     RN_SET(RN_STRING))

const rn_op rn_op_murmur_hash3 = {
    .id = RN_ID(murmur_hash3),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "MurmurHash3",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({HASHED, 0}),
    RN_OP_PARAMS(hash_params, hash_attrs),
    .infer = hash_infer,
    .run = hash_run,
    .stream = rn_stream_each_frame,
};
