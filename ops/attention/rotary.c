/*
 * RotaryEmbedding: turns pairs of each head's elements by angles that depend on the token's place.
 */
#include "ops/attention/rotary.h"

#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

#include <string.h>

enum {
    TOKENS,
    COSINES,
    SINES,
    POSITIONS,
};

enum {
    THREAD_GRAIN = 16 * 1024
};

static const rn_attr_spec rotary_attrs[] = {
    RN_ATTR_BOOL(rn_rotary_params, interleaved, false),
    RN_ATTR_INT(rn_rotary_params, num_heads, 0),
    RN_ATTR_INT(rn_rotary_params, rotary_embedding_dim, 0),
    {0},
};

/* The places of the tokens, or their angles, are [batch, tokens, ...]. One entry may serve all. */
static bool may_cover_tokens(rn_infer *ctx, const rn_fact *places, int rank)
{
    const rn_fact *input = ctx->inputs[TOKENS];
    return places->rank == rank &&
           (rn_infer_may_equal(ctx, places->shape[0], input->shape[0]) ||
            rn_infer_may_equal(ctx, places->shape[0], rn_dim_int(1))) &&
           rn_infer_may_equal(ctx, places->shape[1], input->shape[input->rank - 2]);
}

static rn_status check_tables(rn_infer *ctx, rn_dim turned)
{
    const rn_fact *cosines = ctx->inputs[COSINES];
    if (ctx->inputs[POSITIONS] != NULL) {
        RN_REQUIRE(ctx, may_cover_tokens(ctx, ctx->inputs[POSITIONS], 2),
                   "position_ids must be [batch, tokens]");
        RN_REQUIRE(ctx, cosines->rank == 2,
                   "with position_ids, the caches must be [positions, pairs]");
    } else {
        RN_REQUIRE(ctx, may_cover_tokens(ctx, cosines, 3),
                   "without position_ids, the caches must be [batch, tokens, pairs]");
    }

    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[SINES], cosines->shape, cosines->rank),
               "the two caches differ in shape");
    RN_REQUIRE(ctx,
               rn_infer_may_equal(
                   ctx, rn_dim_affine(ctx->dims, cosines->shape[cosines->rank - 1], 2, 0), turned),
               "the caches must have a column for each pair of elements that is turned");
    return RN_OK;
}

static rn_status rotary_infer(rn_infer *ctx)
{
    const rn_rotary_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[TOKENS];
    RN_REQUIRE(ctx, input->rank == 3 || input->rank == 4, "the input must have rank 3 or 4");

    rn_dim size = input->shape[input->rank - 1];
    if (input->rank == 3) {
        RN_REQUIRE(ctx, rn_infer_may_divide(ctx, size, params->num_heads),
                   "an input of rank 3 needs a num_heads that divides its last axis");
        size = rn_dim_floor_div(ctx->dims, size, rn_dim_int(params->num_heads));
    }

    rn_dim turned =
        params->rotary_embedding_dim != 0 ? rn_dim_int(params->rotary_embedding_dim) : size;
    RN_REQUIRE(ctx, rn_infer_may_be_at_most(ctx, turned, size),
               "rotary_embedding_dim is more than the head size");
    RN_TRY(check_tables(ctx, turned));
    return rn_infer_output_like(ctx, 0, input);
}

/* A row is the input's last axis: one head of a token, or all of them. */
typedef struct {
    const rn_run *ctx;
    const int64_t *positions; /* may be NULL */
    size_t tokens;
    size_t entry_rows;
    size_t entry_places; /* 0 when the batch shares them */
    size_t row_size;
    size_t head_size;
    size_t pairs;
} rotary_job;

static inline void turn_pairs(const float *restrict input, const float *cosines, const float *sines,
                              float *restrict output, size_t pairs, size_t step, size_t partner)
{
    for (size_t i = 0; i < pairs; i++) {
        float first = input[i * step];
        float second = input[i * step + partner];
        output[i * step] = cosines[i] * first - sines[i] * second;
        output[i * step + partner] = sines[i] * first + cosines[i] * second;
    }
}

static void turn_rows(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rotary_job *job = context;
    const rn_run *ctx = job->ctx;
    size_t turned = 2 * job->pairs;

    for (size_t row = begin; row < end; row++) {
        size_t place = row / job->entry_rows * job->entry_places + row % job->tokens;
        size_t angles =
            (job->positions != NULL ? (size_t)job->positions[place] : place) * job->pairs;
        const float *cosines = (const float *)ctx->inputs[COSINES]->data + angles;
        const float *sines = (const float *)ctx->inputs[SINES]->data + angles;

        for (size_t at = row * job->row_size; at < (row + 1) * job->row_size;
             at += job->head_size) {
            const float *input = (const float *)ctx->inputs[TOKENS]->data + at;
            float *output = (float *)ctx->outputs[0]->data + at;
            if (((const rn_rotary_params *)ctx->params)->interleaved) {
                turn_pairs(input, cosines, sines, output, job->pairs, 2, 1);
            } else {
                turn_pairs(input, cosines, sines, output, job->pairs, 1, job->pairs);
            }
            memcpy(output + turned, input + turned, (job->head_size - turned) * sizeof *input);
        }
    }
}

static rn_status check_positions(const rn_tensor *positions, int64_t limit)
{
    for (size_t i = 0, count = rn_tensor_count(positions); i < count; i++) {
        int64_t position = ((const int64_t *)positions->data)[i];
        if (position < 0 || position >= limit) {
            return RN_FAIL(RN_BAD_INPUT, "the position %" PRId64 " is outside caches of %" PRId64,
                           position, limit);
        }
    }
    return RN_OK;
}

static rn_status rotary_run(const rn_run *ctx)
{
    const rn_rotary_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[TOKENS];
    const rn_tensor *cosines = ctx->inputs[COSINES];
    const rn_tensor *positions = ctx->inputs[POSITIONS];
    if (positions != NULL) {
        RN_TRY(check_positions(positions, cosines->shape[0]));
    }

    rotary_job job = {
        .ctx = ctx,
        .positions = positions != NULL ? positions->data : NULL,
        .tokens = (size_t)input->shape[input->rank - 2],
        .entry_rows = rn_tensor_extent(input, 1, input->rank - 1),
        .row_size = (size_t)input->shape[input->rank - 1],
        .pairs = (size_t)cosines->shape[cosines->rank - 1],
    };
    job.entry_places = (positions != NULL ? positions : cosines)->shape[0] > 1 ? job.tokens : 0;
    job.head_size = job.row_size / (input->rank == 3 ? (size_t)params->num_heads : 1);

    rn_workers_for(ctx->machine->workers, (size_t)input->shape[0] * job.entry_rows,
                   rn_workers_grain(THREAD_GRAIN, job.row_size), turn_rows, &job);
    return RN_OK;
}

static rn_status rotary_stream(rn_timing *ctx)
{
    int rank = ctx->infer->inputs[TOKENS]->rank;
    bool has_positions = ctx->infer->inputs[POSITIONS] != NULL;
    if (has_positions && (ctx->receptive_fields[COSINES].axis != RN_NO_AXIS ||
                          ctx->receptive_fields[SINES].axis != RN_NO_AXIS)) {
        return RN_CANNOT_STREAM(
            RN_LACKS_RULE("its caches have a time axis",
                          "give it either positions or caches for each token, and not both"));
    }
    if (ctx->output_axis == rank - 2 &&
        ctx->receptive_fields[has_positions ? POSITIONS : COSINES].axis != 1) {
        return RN_CANNOT_STREAM(RN_LACKS_RULE("its positions do not go along with its tokens",
                                              "give it a position for each token"));
    }

    RN_TRY(rn_timing_avoid_axes(ctx, rank - 1, rank));
    return rn_stream_each_frame(ctx);
}

const rn_op rn_op_rotary_embedding = {
    .id = RN_ID(rotary_embedding),
    .name = "RotaryEmbedding",
    .first_opset = 23,
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_SINGLE_FLOATS, RN_SAME_DTYPE}, {RN_SINGLE_FLOATS, RN_SAME_DTYPE},
                 {RN_SINGLE_FLOATS, RN_SAME_DTYPE}, {RN_INDICES, RN_OPTIONAL}),
    RN_OP_PARAMS(rn_rotary_params, rotary_attrs),
    .infer = rotary_infer,
    .run = rotary_run,
    .stream = rotary_stream,
};
