/*
 * MatMulBnb4, and CodebookMatMul, which is its float32 form: a product with weights that are the
 * 4-bit codes of bitsandbytes. Those stand for uneven steps, which the kernel for blocks cannot
 * take. So a strip of columns at a time is decoded and multiplied.
 */
#include "ops/quant/blocks.h"
#include "ops/shared/expand.h"
#include "ops/shared/running.h"

enum {
    INPUT,
    CODES,
    SCALES,
};

enum {
    CODE_BITS = 4,
    CODE_COUNT = 1 << CODE_BITS,

    /* A multiple of every table's panels. */
    STRIP_COLUMNS = 32,
};

/* By quant_type: FP4, which has a sign, and NF4, which has quantiles of the normal distribution. */
static const float codebooks[][CODE_COUNT] = {
    {0, 1 / 192.0f, 2 / 3.0f, 1, 1 / 3.0f, 1 / 2.0f, 1 / 6.0f, 1 / 4.0f, -0.0f, -1 / 192.0f,
     -2 / 3.0f, -1, -1 / 3.0f, -1 / 2.0f, -1 / 6.0f, -1 / 4.0f},
    {-1, -0.6961928f, -0.52507305f, -0.3949175f, -0.28444138f, -0.18477343f, -0.091050036f, 0,
     0.0795803f, 0.1609302f, 0.2461123f, 0.33791524f, 0.44070983f, 0.562617f, 0.72295684f, 1},
};

/* The weights are [N, K], and their blocks run on from row to row. */
typedef struct {
    int64_t K;
    int64_t N;
    int64_t block_size;
    int64_t quant_type;
    bool transposes;
} codebook_params;

static const rn_attr_spec codebook_attrs[] = {
    RN_ATTR_REQUIRED_INT(codebook_params, K),
    RN_ATTR_REQUIRED_INT(codebook_params, N),
    RN_ATTR_REQUIRED_INT(codebook_params, block_size),
    RN_ATTR_REQUIRED_INT(codebook_params, quant_type),
    {.name = "transB",
     .type = RN_FIELD_BOOL,
     .kind = RN_ATTR_KIND_INTS,
     .offset = offsetof(codebook_params, transposes),
     .default_int = true},
    RN_ATTR_IGNORED("training_mode"),
    {0},
};

/* The right operand of the product, without its data. */
static rn_matrix whole_matrix(const codebook_params *params)
{
    return (rn_matrix){.k = (size_t)(params->transposes ? params->K : params->N),
                       .n = (size_t)(params->transposes ? params->N : params->K)};
}

static bool may_have_count(rn_infer *ctx, int index, int64_t count)
{
    const rn_fact *fact = ctx->inputs[index];
    return rn_infer_may_equal(ctx, rn_dim_product(ctx->dims, fact->shape, fact->rank),
                              rn_dim_int(count));
}

static rn_status codebook_infer(rn_infer *ctx)
{
    const codebook_params *params = ctx->params;
    RN_REQUIRE(ctx,
               params->K >= 1 && params->N >= 1 && params->K <= INT32_MAX && params->N <= INT32_MAX,
               "attributes \"K\" and \"N\" must be from 1 to %d", INT32_MAX);
    RN_REQUIRE(ctx, rn_block_size_is_valid(params->block_size),
               "attribute \"block_size\" must be a power of two from %d to %d", RN_SMALLEST_BLOCK,
               RN_LARGEST_BLOCK);
    RN_REQUIRE(ctx, params->quant_type == 0 || params->quant_type == 1,
               "attribute \"quant_type\" must be 0 for FP4, or 1 for NF4");

    int64_t count = params->K * params->N;
    RN_REQUIRE(ctx,
               may_have_count(ctx, CODES, rn_ceil_div(count, 2)) &&
                   may_have_count(ctx, SCALES, rn_ceil_div(count, params->block_size)),
               "B must have a byte for each two weights, and absmax a scale for each block");

    const rn_fact *input = ctx->inputs[INPUT];
    rn_matrix matrix = whole_matrix(params);
    RN_REQUIRE(ctx,
               input->rank > 0 && rn_infer_may_equal(ctx, input->shape[input->rank - 1],
                                                     rn_dim_int((int64_t)matrix.k)),
               "the input's last axis must have %zu elements", matrix.k);

    RN_TRY(rn_infer_output_like(ctx, 0, input));
    ctx->outputs[0].shape[input->rank - 1] = rn_dim_int((int64_t)matrix.n);
    return RN_OK;
}

/* A thread's scratch is a strip as it is decoded, and then as it is packed. */
static size_t strip_size(const rn_machine *machine, const codebook_params *params)
{
    rn_matrix strip = {.k = whole_matrix(params).k, .n = STRIP_COLUMNS};
    return rn_pack_size(machine->kernels, &strip);
}

static rn_status codebook_plan(rn_plan *ctx)
{
    rn_plan_thread_scratch(ctx, rn_size_mul(strip_size(ctx->machine, ctx->params), 2));
    ctx->flops =
        2.0 * (double)rn_tensor_count(ctx->outputs[0]) * (double)whole_matrix(ctx->params).k;
    return RN_OK;
}

/* The first of two codes is in a byte's high bits. */
static void decode(const rn_run *ctx, size_t first, size_t count, float *restrict weights)
{
    const codebook_params *params = ctx->params;
    const float *codebook = codebooks[params->quant_type];
    const uint8_t *codes = ctx->inputs[CODES]->data;
    size_t block_size = rn_size_of(params->block_size);

    for (size_t at = first, end = first + count; at < end;) {
        size_t block_end = RN_MIN(rn_size_round_up(at + 1, block_size), end);
        float scale = ((const float *)ctx->inputs[SCALES]->data)[at / block_size];
        if (at % 2 != 0) {
            *weights++ = scale * codebook[codes[at++ / 2] % CODE_COUNT];
        }
        for (; at + 2 <= block_end; at += 2) {
            *weights++ = scale * codebook[codes[at / 2] >> CODE_BITS];
            *weights++ = scale * codebook[codes[at / 2] % CODE_COUNT];
        }
        if (at < block_end) {
            *weights++ = scale * codebook[codes[at++ / 2] >> CODE_BITS];
        }
    }
}

static rn_matrix decode_strip(const rn_run *ctx, size_t first_column, float *weights)
{
    const codebook_params *params = ctx->params;
    rn_matrix whole = whole_matrix(params);
    rn_matrix strip = {weights, whole.k, .n = RN_MIN(whole.n - first_column, STRIP_COLUMNS)};
    strip.row_stride = params->transposes ? 1 : strip.n;
    strip.column_stride = params->transposes ? strip.k : 1;

    if (params->transposes) {
        decode(ctx, first_column * strip.k, strip.n * strip.k, weights);
    }
    for (size_t row = 0; !params->transposes && row < strip.k; row++) {
        decode(ctx, row * whole.n + first_column, strip.n, weights + row * strip.n);
    }
    return strip;
}

static void multiply_strip(void *context, size_t task, int thread)
{
    const rn_run *ctx = context;
    size_t size = strip_size(ctx->machine, ctx->params);
    char *scratch = rn_thread_scratch(ctx->scratch, 2 * size, thread);
    rn_matrix strip = decode_strip(ctx, task * STRIP_COLUMNS, (float *)scratch);

    rn_gemm gemm = {ctx->machine->kernels, .workers = rn_workers_alone(ctx->machine->workers)};
    gemm.weights = rn_pack(gemm.kernels, gemm.workers, &strip, scratch + size);

    size_t columns = whole_matrix(ctx->params).n;
    rn_gemm_problem rows = {
        .rows = rn_tensor_count(ctx->outputs[0]) / columns,
        .input = ctx->inputs[INPUT]->data,
        .input_stride = strip.k,
        .output = (float *)ctx->outputs[0]->data + task * STRIP_COLUMNS,
        .output_stride = columns,
    };
    rn_gemm_run(&gemm, &rows, 1);
}

static rn_status codebook_run(const rn_run *ctx)
{
    size_t strips = rn_size_pieces(whole_matrix(ctx->params).n, STRIP_COLUMNS);
    rn_workers_run(ctx->machine->workers, strips, multiply_strip, (void *)ctx);
    return RN_OK;
}

static rn_status codebook_stream(rn_timing *ctx)
{
    int rank = ctx->infer->inputs[INPUT]->rank;
    return rn_stream_outside_axes(ctx, rank - 1, rank);
}

const rn_op rn_op_codebook_matmul = {
    .id = RN_ID(codebook_matmul),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "CodebookMatMul",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_SET(RN_F32), 0}, {RN_SET(RN_U8), 0}, {RN_SET(RN_F32), 0}),
    RN_OP_PARAMS(codebook_params, NULL),
    .infer = codebook_infer,
    .plan = codebook_plan,
    .run = codebook_run,
    .stream = codebook_stream,
};

static rn_value *expand_bnb4(rn_rewrite *rewrite)
{
    rn_value *const *inputs = rewrite->root->inputs;
    rn_value *product = RN_EMIT(rewrite, codebook_matmul, rewrite->root->params,
                                rn_emit_cast(rewrite, inputs[INPUT], RN_F32), inputs[CODES],
                                rn_emit_cast(rewrite, inputs[SCALES], RN_F32));
    return rn_emit_cast(rewrite, product, inputs[INPUT]->fact.dtype);
}

const rn_op rn_op_matmul_bnb4 = {
    .id = RN_ID(matmul_bnb4),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "MatMulBnb4",
    RN_OP_INPUTS({RN_SINGLE_FLOATS, RN_SAME_DTYPE}, {RN_SET(RN_U8), 0},
                 {RN_SINGLE_FLOATS, RN_SAME_DTYPE}),
    RN_OP_PARAMS(codebook_params, codebook_attrs),
    .expand = expand_bnb4,
};
