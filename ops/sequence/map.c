/* SequenceMap: runs a body on each item of its sequences, with its other inputs as they are. */
#include "ops/control/collect.h"
#include "ops/sequence/items.h"

static const rn_attr_spec map_attrs[] = {
    RN_ATTR_BODY("body"),
    {0},
};

static rn_status map_infer(rn_infer *ctx)
{
    RN_REQUIRE(ctx,
               rn_infer_body_input_count(ctx, 0) == ctx->input_count &&
                   rn_infer_body_output_count(ctx, 0) == ctx->output_count,
               "the body must have %d inputs and %d outputs", ctx->input_count, ctx->output_count);

    rn_fact *inputs = RN_ARENA_NEW(ctx->arena, rn_fact, (size_t)ctx->input_count);
    rn_fact *results = RN_ARENA_NEW(ctx->arena, rn_fact, (size_t)ctx->output_count);
    if (inputs == NULL || results == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_dim length = rn_infer_length(ctx, ctx->inputs[0]);
    for (int i = 0; i < ctx->input_count; i++) {
        const rn_fact *input = ctx->inputs[i];
        RN_REQUIRE(ctx, input != NULL, "input %d is missing", i);

        bool is_sequence = input->dtype == RN_DTYPE_SEQUENCE;
        RN_REQUIRE(ctx,
                   !is_sequence || rn_infer_may_equal(ctx, length, rn_infer_length(ctx, input)),
                   "its sequences differ in length");
        inputs[i] = is_sequence ? rn_infer_item(ctx, input) : *input;
    }

    RN_TRY(rn_infer_body(ctx, 0, inputs, results));
    for (int i = 0; i < ctx->output_count; i++) {
        RN_TRY(rn_infer_container(ctx, i, RN_DTYPE_SEQUENCE, length, &results[i]));
    }
    return RN_OK;
}

static rn_status map_item(const rn_run *ctx, size_t position, const rn_tensor **arguments)
{
    for (int i = 0; i < ctx->input_count; i++) {
        const rn_tensor *input = ctx->inputs[i];
        arguments[i] = input->dtype == RN_DTYPE_SEQUENCE ? rn_tensor_item(input, position) : input;
    }

    const rn_tensor *const *results = NULL;
    RN_TRY(rn_run_body(ctx, 0, arguments, &results));

    for (int i = 0; i < ctx->output_count; i++) {
        if (rn_dtype_is_container(results[i]->dtype)) {
            return RN_FAIL(RN_BAD_INPUT, "output %d of the body must be a plain tensor", i);
        }

        const rn_tensor **items = ctx->outputs[i]->data;
        RN_TRY(rn_run_keep_item(ctx, results[i], &items[position]));
        RN_TRY(rn_check_items_match(items[0], items[position]));
    }
    return RN_OK;
}

typedef struct {
    const rn_run *ctx;
    size_t done;
} progress;

/* The items of an output that have been made. */
static rn_tensor root_of(const void *owner, int index)
{
    const progress *state = owner;
    rn_tensor root = *state->ctx->outputs[index];
    root.shape[0] = (int64_t)state->done;
    return root;
}

static rn_status map_run(const rn_run *ctx)
{
    const rn_tensor **arguments =
        RN_ARENA_NEW(ctx->services->work, const rn_tensor *, (size_t)ctx->input_count);
    if (arguments == NULL) {
        return RN_FAIL_MEMORY();
    }

    progress state = {.ctx = ctx};
    rn_collector collector = rn_collector_start(ctx, root_of, &state, ctx->output_count);

    for (size_t i = 0; i < rn_tensor_count(ctx->inputs[0]); i++) {
        rn_status status = map_item(ctx, i, arguments);
        if (status != RN_OK) {
            return RN_FAIL_WITHIN(status, "item %zu", i);
        }

        state.done++;
        RN_TRY(rn_collect(ctx, &collector));
    }
    return RN_OK;
}

const rn_op rn_op_sequence_map = {
    .id = RN_ID(sequence_map),
    .name = "SequenceMap",
    .first_opset = 17,
    .flags = RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_SEQUENCES, 0}, {RN_ANY_TENSOR | RN_SEQUENCES, RN_OPTIONAL | RN_VARIADIC}),
    .max_outputs = RN_ANY_COUNT,
    .attrs = map_attrs,
    .infer = map_infer,
    .run = map_run,
};
