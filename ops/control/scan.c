/* Scan, which runs a body on each slice of its inputs: its shapes, and how it streams. */
#include "ops/control/scan.h"

#include "ops/control/body.h"
#include "ops/control/widen.h"
#include "ops/shared/operators.h"
#include "runtime/graph/frozen.h"

#include <string.h>

static const rn_attr_spec scan_attrs[] = {
    RN_ATTR_BODY("body"),
    RN_ATTR_REQUIRED_INT(rn_scan_params, num_scan_inputs),
    RN_ATTR_RAW(rn_scan_params, scan_input_axes, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(rn_scan_params, scan_input_directions, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(rn_scan_params, scan_output_axes, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(rn_scan_params, scan_output_directions, RN_ATTR_KIND_INTS),
    RN_ATTR_BOOL(rn_scan_params, batched, false),
    RN_ATTR_RAW(rn_scan_params, directions, RN_ATTR_KIND_INTS),
    {0},
};

static rn_status check_list(rn_infer *ctx, const rn_attr *list, int64_t count, bool is_allowed)
{
    if (list != NULL) {
        RN_REQUIRE(ctx, is_allowed, "attribute \"%s\" belongs to another opset", list->name);
        RN_REQUIRE(ctx, (int64_t)list->count == count,
                   "attribute \"%s\" must have %" PRId64 " entries", list->name, count);
    }
    return RN_OK;
}

static rn_status check_signature(rn_infer *ctx)
{
    const rn_scan_params *params = ctx->params;
    int first = rn_scan_batch_rank(params);
    int64_t scanned_count = params->num_scan_inputs;
    RN_REQUIRE(ctx, scanned_count >= 1 && scanned_count <= ctx->input_count - first,
               "it cannot scan %" PRId64 " of its inputs", scanned_count);

    for (int i = first; i < ctx->input_count; i++) {
        RN_REQUIRE(ctx, ctx->inputs[i] != NULL, "input %d is missing", i);
    }

    int stacked_count = ctx->output_count - rn_scan_state_count(params, ctx->input_count);
    RN_REQUIRE(ctx, stacked_count >= 0, "it must have an output for each state");
    RN_REQUIRE(ctx,
               rn_infer_body_input_count(ctx, 0) == ctx->input_count - first &&
                   rn_infer_body_output_count(ctx, 0) == ctx->output_count,
               "the body must have %d inputs and %d outputs", ctx->input_count - first,
               ctx->output_count);

    RN_TRY(check_list(ctx, params->scan_input_axes, scanned_count, !params->batched));
    RN_TRY(check_list(ctx, params->scan_input_directions, scanned_count, !params->batched));
    RN_TRY(check_list(ctx, params->scan_output_axes, stacked_count, !params->batched));
    RN_TRY(check_list(ctx, params->scan_output_directions, stacked_count, !params->batched));
    return check_list(ctx, params->directions, scanned_count, params->batched);
}

/* The size of an axis that several operands have, once one of them has given it. */
typedef struct {
    const char *name;
    bool is_known;
    rn_dim size;
} shared_axis;

static rn_status remove_axis(rn_infer *ctx, rn_fact *fact, int64_t axis, shared_axis *shared)
{
    if (fact->rank == RN_RANK_UNKNOWN) {
        return RN_OK;
    }

    int at = 0;
    RN_TRY(rn_infer_axis(ctx, axis, fact->rank, &at));
    RN_REQUIRE(ctx, !shared->is_known || rn_infer_may_equal(ctx, shared->size, fact->shape[at]),
               "its inputs differ in %s", shared->name);
    if (!shared->is_known) {
        shared->size = fact->shape[at];
        shared->is_known = true;
    }

    fact->rank--;
    memmove(&fact->shape[at], &fact->shape[at + 1], (size_t)(fact->rank - at) * sizeof(rn_dim));
    return RN_OK;
}

static rn_status slice_inputs(rn_infer *ctx, rn_fact *slices, shared_axis *batch,
                              shared_axis *length)
{
    const rn_scan_params *params = ctx->params;
    int first = rn_scan_batch_rank(params);
    int state_count = rn_scan_state_count(params, ctx->input_count);

    for (int i = 0; i < ctx->input_count - first; i++) {
        slices[i] = *ctx->inputs[first + i];
        slices[i].data = NULL;
        slices[i].values = NULL;

        if (params->batched) {
            RN_TRY(remove_axis(ctx, &slices[i], 0, batch));
        }
        if (i >= state_count) {
            int64_t axis = rn_scan_entry(params->scan_input_axes, i - state_count);
            RN_TRY(remove_axis(ctx, &slices[i], axis, length));
        }
    }

    if (params->batched && ctx->inputs[0] != NULL) {
        rn_fact lengths = *ctx->inputs[0];
        RN_REQUIRE(ctx, lengths.rank <= 1 && lengths.dtype == RN_I64,
                   "the lengths must be a list of int64");
        RN_TRY(remove_axis(ctx, &lengths, 0, batch));
    }
    return RN_OK;
}

static rn_dim size_of(rn_infer *ctx, const shared_axis *axis)
{
    return axis->is_known ? axis->size : rn_dim_opaque_size(ctx->dims);
}

static rn_status scan_infer(rn_infer *ctx)
{
    const rn_scan_params *params = ctx->params;
    RN_TRY(check_signature(ctx));

    rn_fact *slices = RN_ARENA_NEW(ctx->arena, rn_fact, (size_t)ctx->input_count);
    rn_fact *results = RN_ARENA_NEW(ctx->arena, rn_fact, (size_t)ctx->output_count);
    if (slices == NULL || results == NULL) {
        return RN_FAIL_MEMORY();
    }

    shared_axis batch = {.name = "batch size"};
    shared_axis length = {.name = "length"};
    RN_TRY(slice_inputs(ctx, slices, &batch, &length));
    if (!ctx->is_loading) {
        return RN_OK;
    }
    RN_TRY(rn_infer_body(ctx, 0, slices, results));

    int state_count = rn_scan_state_count(params, ctx->input_count);
    for (int i = 0; i < state_count; i++) {
        RN_TRY(rn_infer_output_like(ctx, i, ctx->inputs[rn_scan_batch_rank(params) + i]));
    }
    for (int i = state_count; i < ctx->output_count; i++) {
        int64_t axis = rn_scan_entry(params->scan_output_axes, i - state_count);
        RN_TRY(rn_infer_stacked(ctx, i, &results[i], axis, size_of(ctx, &length)));
        if (params->batched) {
            RN_TRY(rn_infer_stacked(ctx, i, &ctx->outputs[i], 0, size_of(ctx, &batch)));
        }
    }
    return RN_OK;
}

static rn_status check_scans_time(const rn_timing *ctx, int state_count)
{
    const rn_infer *infer = ctx->infer;
    const rn_scan_params *params = infer->params;

    for (int i = 0; i < infer->input_count; i++) {
        int scanned = i - state_count;
        int axis = RN_NO_AXIS;
        if (scanned >= 0) {
            axis = rn_axis(rn_scan_entry(params->scan_input_axes, scanned), infer->inputs[i]->rank);
        }

        if (ctx->receptive_fields[i].axis != axis) {
            return RN_CANNOT_STREAM(RN_NEEDS_ALL_OF_TIME(
                "it scans along another axis than time, with every frame in its body",
                "scan along time"));
        }
        if (scanned >= 0 && rn_scan_reads_backward(params, scanned)) {
            return RN_CANNOT_STREAM(RN_NEEDS_ALL_OF_TIME(
                "it scans backward, from the end of the signal", "scan forwards"));
        }
    }

    for (int i = 0; i < infer->output_count - state_count; i++) {
        if (rn_scan_entry(params->scan_output_directions, i) != 0) {
            return RN_CANNOT_STREAM(RN_NEEDS_ALL_OF_TIME(
                "it writes an output backward, from the end of the signal", "write it forwards"));
        }
    }
    return RN_OK;
}

static rn_status scan_stream(rn_timing *ctx)
{
    const rn_scan_params *params = ctx->infer->params;
    int state_count = rn_scan_state_count(params, ctx->infer->input_count);
    if (params->batched) {
        return RN_CANNOT_STREAM(
            RN_LACKS_RULE("it has the form of opset 8", "export it at opset 9 or later"));
    }
    if (state_count > RN_MAX_CARRIES) {
        return RN_CANNOT_STREAM(
            "it has %d states, but Runnel carries at most %d: join some of them", state_count,
            RN_MAX_CARRIES);
    }
    RN_TRY(check_scans_time(ctx, state_count));

    for (int i = 0; i < state_count; i++) {
        rn_timing_carry(ctx, i, i);
    }
    ctx->length = ctx->infer->inputs[state_count]->shape[ctx->receptive_fields[state_count].axis];
    return RN_OK;
}

const rn_op rn_op_scan = {
    .id = RN_ID(scan),
    .name = "Scan",
    .first_opset = 8,
    .flags = RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_OPTIONAL | RN_VARIADIC}),
    .max_outputs = RN_ANY_COUNT,
    RN_OP_RAW_PARAMS(rn_scan_params, scan_attrs),
    .infer = scan_infer,
    .plan = rn_scan_plan,
    .run = rn_scan_run,
    .stream = scan_stream,
};
