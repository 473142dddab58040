/* ScanWindows. A query's window follows from its place alone, so chunks change none of its bits. */
#include "ops/control/scan_windows.h"

#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

#include <math.h>
#include <string.h>

static rn_status scan_windows_infer(rn_infer *ctx)
{
    const rn_scan_windows_params *params = ctx->params;
    rn_fact *pieces = RN_ARENA_NEW(ctx->arena, rn_fact, (size_t)ctx->input_count);
    if (pieces == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_dim keys = rn_dim_opaque_size(ctx->dims);
    for (int i = 0; i < ctx->input_count - 1; i++) {
        pieces[i] = *ctx->inputs[i + 1];
        pieces[i].data = NULL;
        pieces[i].values = NULL;
        pieces[i].shape[0] = params->roles[i] == RN_BY_QUERY ? rn_dim_int(1) : keys;
    }

    rn_fact results[RN_WINDOW_BODY_OUTPUTS];
    RN_TRY(rn_infer_body(ctx, 0, pieces, results));

    rn_fact *frame = &results[RN_WINDOW_RESULT];
    RN_REQUIRE(ctx, frame->rank > 0, "its operands do not fit together");
    frame->shape[0] = rn_infer_element(ctx, 0, 0);
    return rn_infer_output_like(ctx, 0, frame);
}

/* The plan is the place of the first query in the signal. */
static rn_status scan_windows_plan(rn_plan *ctx)
{
    int64_t *first = RN_PLAN_NEW(ctx, int64_t, 1);
    if (first == NULL) {
        return RN_FAIL_MEMORY();
    }

    *first = ctx->infer->segment != NULL ? ctx->infer->segment->output_start : 0;
    ctx->plan = first;
    return RN_OK;
}

typedef struct {
    int64_t begin;
    int64_t end;
} frame_range;

/* It may reach past the last key. */
static frame_range keys_of(rn_key_window window, int64_t query)
{
    int64_t chunk_start = query - query % window.chunk;
    return (frame_range){
        window.behind != RN_ALL_KEYS ? RN_MAX(chunk_start - window.behind, 0) : 0,
        chunk_start + window.chunk + window.ahead,
    };
}

/* The frames that a query reads of an input, counted from the first that the input holds. */
static frame_range piece_of(const rn_run *ctx, rn_window_role role, int64_t query, frame_range keys)
{
    rn_key_window window = ((const rn_scan_windows_params *)ctx->params)->window;
    int64_t first_query = *(const int64_t *)ctx->plan;

    if (role == RN_BY_QUERY) {
        return (frame_range){query - first_query, query - first_query + 1};
    }
    if (role == RN_BY_KEY) {
        int64_t first_key = keys_of(window, first_query).begin;
        return (frame_range){keys.begin - first_key, keys.end - first_key};
    }

    int64_t past_own = query + rn_key_window_reach(window) + 1;
    return (frame_range){past_own - keys.end, past_own - keys.begin};
}

static size_t frame_size(const rn_tensor *tensor)
{
    return rn_tensor_extent(tensor, 1, tensor->rank) * rn_dtype_size(tensor->dtype);
}

static rn_status cut_pieces(const rn_run *ctx, int64_t query, int64_t key_end, rn_tensor *pieces)
{
    const rn_scan_windows_params *params = ctx->params;
    frame_range keys = keys_of(params->window, query);
    keys.end = RN_MIN(keys.end, key_end);

    for (int i = 0; i < ctx->input_count - 1; i++) {
        const rn_tensor *input = ctx->inputs[i + 1];
        frame_range piece = piece_of(ctx, params->roles[i], query, keys);
        if (piece.begin >= piece.end || piece.end > input->shape[0]) {
            return RN_FAIL(RN_BAD_INPUT, "input %d is too short for frame %" PRId64, i + 1, query);
        }

        pieces[i] = *input;
        pieces[i].shape[0] = piece.end - piece.begin;
        pieces[i].data = (char *)input->data + (size_t)piece.begin * frame_size(input);
    }
    return RN_OK;
}

/* Past the last key that the inputs hold. */
static int64_t find_key_end(const rn_run *ctx)
{
    const rn_scan_windows_params *params = ctx->params;
    int64_t first_key = keys_of(params->window, *(const int64_t *)ctx->plan).begin;

    int64_t end = INT64_MAX;
    for (int i = 0; i < ctx->input_count - 1; i++) {
        if (params->roles[i] == RN_BY_KEY) {
            end = RN_MIN(end, first_key + ctx->inputs[i + 1]->shape[0]);
        }
    }
    return end;
}

/* A finite fill hides a key only beside a far higher score, and while its own score is small. */
static rn_status check_peaks(const rn_scan_windows_params *params, const rn_tensor *peaks,
                             int64_t query)
{
    const double lowest = params->fill / 2;
    const double highest = params->fill_is_added ? -params->fill / 16 : INFINITY;

    for (size_t i = 0; i < rn_tensor_count(peaks) && params->fill > -INFINITY; i++) {
        double peak = rn_tensor_real(peaks, i);
        if (peak < lowest) {
            return RN_FAIL(RN_BAD_INPUT,
                           "frame %" PRId64 " has no key that outweighs the mask's fill of %g, so "
                           "a whole run would let it see what a stream cannot: leave out the "
                           "frames that are only padding, or export the model with a fill of "
                           "minus infinity",
                           query, params->fill);
        }
        if (peak > highest) {
            return RN_FAIL(RN_BAD_INPUT,
                           "its scores have grown so large that the mask's fill of %g may no "
                           "longer hide keys, and a whole run may see what a stream cannot: scale "
                           "the input down, or export the model with a fill of minus infinity",
                           params->fill);
        }
    }
    return RN_OK;
}

static rn_status scan_windows_run(const rn_run *ctx)
{
    const rn_tensor *output = ctx->outputs[0];
    int64_t first_query = *(const int64_t *)ctx->plan;
    int64_t key_end = find_key_end(ctx);
    size_t size = frame_size(output);

    rn_tensor pieces[RN_MOST_WINDOWED_INPUTS];
    const rn_tensor *inputs[RN_MOST_WINDOWED_INPUTS];
    for (int i = 0; i < ctx->input_count - 1; i++) {
        inputs[i] = &pieces[i];
    }

    for (int64_t i = 0; i < output->shape[0]; i++) {
        const rn_tensor *const *results = NULL;
        RN_TRY(cut_pieces(ctx, first_query + i, key_end, pieces));
        RN_TRY(rn_run_body(ctx, 0, inputs, &results));
        RN_TRY(check_peaks(ctx->params, results[RN_WINDOW_PEAKS], first_query + i));

        if (rn_tensor_bytes(results[RN_WINDOW_RESULT]) != size) {
            return RN_FAIL(RN_BAD_INPUT, "its operands do not fit together");
        }
        memcpy((char *)output->data + (size_t)i * size, results[RN_WINDOW_RESULT]->data, size);
    }
    return RN_OK;
}

static rn_status scan_windows_stream(rn_timing *ctx)
{
    const rn_scan_windows_params *params = ctx->infer->params;
    rn_key_window window = params->window;
    bool sees_all = window.behind == RN_ALL_KEYS;

    for (int i = 1; i < ctx->infer->input_count; i++) {
        rn_window_role role = params->roles[i - 1];
        if (ctx->receptive_fields[i].axis !=
            (role == RN_BY_DISTANCE && !sees_all ? RN_NO_AXIS : 0)) {
            return RN_CANNOT_STREAM("input %d is fixed to one length of signal", i);
        }

        if (role == RN_BY_KEY) {
            rn_timing_window(ctx, i, 1, sees_all ? 0 : -window.behind, window.ahead);
        } else if (role == RN_BY_DISTANCE && sees_all) {
            rn_timing_window(ctx, i, 1, 0, rn_key_window_reach(window));
        }
        ctx->receptive_fields[i].from_start = sees_all && role != RN_BY_QUERY;
    }

    ctx->receptive_fields[0].is_shape = true;
    ctx->multiple = window.chunk;
    ctx->is_positional = true;
    ctx->may_end_early = true;
    return RN_OK;
}

const rn_op rn_op_scan_windows = {
    .id = RN_ID(scan_windows),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "ScanWindows",
    RN_OP_INPUTS({RN_SET(RN_I64), 0}, {RN_ANY_TENSOR, RN_VARIADIC}),
    RN_OP_PARAMS(rn_scan_windows_params, NULL),
    .infer = scan_windows_infer,
    .plan = scan_windows_plan,
    .run = scan_windows_run,
    .stream = scan_windows_stream,
};
