/* RNN, GRU, LSTM and ONNX Runtime's DynamicQuantizeLSTM: their attributes and shapes. */
#include "ops/rnn/recurrent.h"

#include "ops/quant/rounding.h"
#include "ops/rnn/cell.h"
#include "ops/rnn/layer_plan.h"
#include "ops/rnn/layer_run.h"
#include "ops/rnn/quantized.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "runtime/graph/frozen.h"

#include <math.h>
#include <string.h>

/* Checks an input, if it is given. `meaning` names its axes. */
static rn_status check_shape(rn_infer *ctx, int index, const rn_dim *shape, int rank,
                             const char *meaning)
{
    const rn_fact *input = index < ctx->input_count ? ctx->inputs[index] : NULL;
    if (input == NULL || input->rank == RN_RANK_UNKNOWN) {
        return RN_OK;
    }

    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, input, shape, rank),
               "input %d must have the shape %s", index, meaning);
    return RN_OK;
}

static rn_status check_weights(rn_infer *ctx, rn_dim directions, rn_dim features, rn_dim hidden)
{
    const rn_cell *cell = ctx->op->data;
    rn_dim gates = rn_dim_affine(ctx->dims, hidden, cell->gate_count, 0);
    rn_dim input_weights[] = {directions, gates, features};
    rn_dim state_weights[] = {directions, gates, hidden};
    rn_dim bias[] = {directions, rn_dim_affine(ctx->dims, gates, 2, 0)};
    rn_dim peepholes[] = {directions, rn_dim_affine(ctx->dims, hidden, 3, 0)};

    RN_TRY(check_shape(ctx, RN_RECURRENT_INPUT_WEIGHTS, input_weights, 3,
                       "[directions, gates * hidden_size, input_size]"));
    RN_TRY(check_shape(ctx, RN_RECURRENT_STATE_WEIGHTS, state_weights, 3,
                       "[directions, gates * hidden_size, hidden_size]"));
    RN_TRY(check_shape(ctx, RN_RECURRENT_BIAS, bias, 2, "[directions, 2 * gates * hidden_size]"));
    return check_shape(ctx, RN_RECURRENT_PEEPHOLES, peepholes, 2, "[directions, 3 * hidden_size]");
}

/*
 * PyTorch puts an If before a cell that may lack a batch axis, which hides the rank. No rank but 3
 * can run, and assuming it lets the weights be checked, and so packed, as the model loads.
 */
static rn_fact with_three_axes(rn_infer *ctx, int index)
{
    rn_fact fact = *ctx->inputs[index];
    if (fact.rank == RN_RANK_UNKNOWN) {
        fact.rank = 3;
        for (int axis = 0; axis < fact.rank; axis++) {
            fact.shape[axis] = rn_dim_opaque_size(ctx->dims);
        }
    }
    return fact;
}

static rn_status recurrent_infer(rn_infer *ctx)
{
    const rn_recurrent_params *params = ctx->params;
    const rn_cell *cell = ctx->op->data;
    rn_fact input = with_three_axes(ctx, RN_RECURRENT_INPUT);
    rn_fact state_weights = with_three_axes(ctx, RN_RECURRENT_STATE_WEIGHTS);
    rn_dtype dtype = input.dtype != RN_DTYPE_UNKNOWN ? input.dtype : state_weights.dtype;
    RN_REQUIRE(ctx, input.rank == 3 && state_weights.rank == 3,
               "the input and the weights must have rank 3");
    RN_REQUIRE(ctx, params->clip > 0.0f, "clip is %g, but must be positive", params->clip);

    rn_cell_functions functions[2];
    RN_TRY(rn_cell_parse_functions(cell, params, functions));

    bool has_size = params->hidden_size != RN_ATTR_ABSENT;
    rn_dim hidden = has_size ? rn_dim_int(params->hidden_size) : state_weights.shape[2];
    rn_dim directions = rn_dim_int(rn_direction_count(params));
    rn_dim steps = input.shape[params->layout ? 1 : 0];
    rn_dim batch = input.shape[params->layout ? 0 : 1];
    RN_TRY(check_weights(ctx, directions, input.shape[2], hidden));
    RN_TRY(check_shape(ctx, RN_RECURRENT_LENGTHS, &batch, 1, "[batch]"));

    rn_dim time_first[] = {steps, directions, batch, hidden};
    rn_dim batch_first[] = {batch, steps, directions, hidden};
    RN_TRY(rn_infer_output(ctx, RN_RECURRENT_OUTPUT, dtype,
                           params->layout ? batch_first : time_first, 4));

    rn_dim state[] = {params->layout ? batch : directions, params->layout ? directions : batch,
                      hidden};
    for (int i = 0; i < cell->state_count; i++) {
        RN_TRY(check_shape(ctx, RN_RECURRENT_INITIAL_HIDDEN + i, state, 3,
                           params->layout ? "[batch, directions, hidden_size]"
                                          : "[directions, batch, hidden_size]"));
        RN_TRY(rn_infer_output(ctx, RN_RECURRENT_FINAL_HIDDEN + i, dtype, state, 3));
    }
    return RN_OK;
}

static const char *const directions[] = {"forward", "reverse", "bidirectional", NULL};

static rn_status recurrent_stream(rn_timing *ctx)
{
    const rn_recurrent_params *params = ctx->infer->params;
    const rn_cell *cell = ctx->infer->op->data;

    for (int i = RN_RECURRENT_INPUT_WEIGHTS; i < ctx->infer->input_count; i++) {
        bool is_weights = i <= RN_RECURRENT_BIAS || i == RN_RECURRENT_PEEPHOLES;
        if (is_weights && ctx->receptive_fields[i].axis != RN_NO_AXIS) {
            return RN_CANNOT_STREAM(RN_WEIGHTS_VARY);
        }
    }

    /* With time as its batch, each frame is a sequence of its own, in any direction. */
    if (ctx->receptive_fields[RN_RECURRENT_INPUT].axis != (params->layout ? 1 : 0)) {
        return rn_stream_each_frame(ctx);
    }
    if (params->direction != RN_DIRECTION_FORWARD) {
        return RN_CANNOT_STREAM(
            RN_NEEDS_ALL_OF_TIME("it runs backwards through time", "use a forward recurrence"));
    }
    if (ctx->infer->inputs[RN_RECURRENT_LENGTHS] != NULL) {
        return RN_CANNOT_STREAM(
            RN_LACKS_RULE("its sequence_lens may end the sequence before the signal does",
                          "if it is the signal's length, make its source the length input; else "
                          "export without packed sequences"));
    }

    for (int i = 0; i < cell->state_count; i++) {
        rn_timing_carry(ctx, RN_RECURRENT_FINAL_HIDDEN + i, RN_RECURRENT_INITIAL_HIDDEN + i);
    }
    return RN_OK;
}

/* clang-format off */
#define SHARED_ATTRS                                                          \
    RN_ATTR_CHOICE(rn_recurrent_params, direction, directions),               \
    RN_ATTR_BOOL(rn_recurrent_params, layout, false),                         \
    RN_ATTR_INT(rn_recurrent_params, hidden_size, RN_ATTR_ABSENT),            \
    RN_ATTR_FLOAT(rn_recurrent_params, clip, INFINITY),                       \
    RN_ATTR_RAW(rn_recurrent_params, activations, RN_ATTR_KIND_STRINGS),      \
    RN_ATTR_RAW(rn_recurrent_params, activation_alpha, RN_ATTR_KIND_FLOATS),  \
    RN_ATTR_RAW(rn_recurrent_params, activation_beta, RN_ATTR_KIND_FLOATS)

#define OPERAND {RN_FLOATS, RN_SAME_DTYPE}
#define OPTIONAL_OPERAND {RN_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}
#define SHARED_INPUTS \
    OPERAND, OPERAND, OPERAND, OPTIONAL_OPERAND, {RN_SET(RN_I32), RN_OPTIONAL}, OPTIONAL_OPERAND

#define SHARED_FIELDS                          \
    .flags = RN_OP_PURE | RN_OP_ANY_RANK,      \
    .compute = RN_COMPUTE_WIDE,                \
    .infer = recurrent_infer,                  \
    .prepare = rn_recurrent_prepare,           \
    .list = RN_IF_FREEZING(rn_recurrent_list), \
    .packer = &rn_recurrent_packer,            \
    .plan = rn_recurrent_plan,                 \
    .run = rn_recurrent_run,                   \
    .stream = recurrent_stream,                \
    .run_group = rn_recurrent_run_group
/* clang-format on */

static const rn_attr_spec rnn_attrs[] = {
    SHARED_ATTRS,
    {0},
};

const rn_op rn_op_rnn = {
    .id = RN_ID(rnn),
    .name = "RNN",
    RN_OP_INPUTS(SHARED_INPUTS),
    .max_outputs = 2,
    RN_OP_RAW_PARAMS(rn_recurrent_params, rnn_attrs),
    .data = &(const rn_cell){RN_CELL_RNN, .gate_count = 1, .state_count = 1, .activation_count = 1},
    SHARED_FIELDS,
};

static const rn_attr_spec gru_attrs[] = {
    SHARED_ATTRS,
    RN_ATTR_BOOL(rn_recurrent_params, linear_before_reset, false),
    {0},
};

const rn_op rn_op_gru = {
    .id = RN_ID(gru),
    .name = "GRU",
    RN_OP_INPUTS(SHARED_INPUTS),
    .max_outputs = 2,
    RN_OP_RAW_PARAMS(rn_recurrent_params, gru_attrs),
    .data = &(const rn_cell){RN_CELL_GRU, .gate_count = 3, .state_count = 1, .activation_count = 2},
    SHARED_FIELDS,
};

static const rn_attr_spec lstm_attrs[] = {
    SHARED_ATTRS,
    RN_ATTR_BOOL(rn_recurrent_params, input_forget, false),
    {0},
};

const rn_op rn_op_lstm = {
    .id = RN_ID(lstm),
    .name = "LSTM",
    RN_OP_INPUTS(SHARED_INPUTS, OPTIONAL_OPERAND, OPTIONAL_OPERAND),
    .max_outputs = 3,
    RN_OP_RAW_PARAMS(rn_recurrent_params, lstm_attrs),
    .data =
        &(const rn_cell){RN_CELL_LSTM, .gate_count = 4, .state_count = 2, .activation_count = 3},
    SHARED_FIELDS,
};

/* The weights are LSTM's transposed. Each has one scale for a direction, or one for each gate. */
static rn_status quantized_lstm_infer(rn_infer *ctx)
{
    rn_fact transposed[2];
    const rn_fact *inputs[RN_RECURRENT_FIRST_SCALE];
    memcpy(inputs, ctx->inputs, sizeof inputs);

    for (int i = 0; i < 2; i++) {
        const rn_fact *weights = ctx->inputs[RN_RECURRENT_INPUT_WEIGHTS + i];
        RN_REQUIRE(ctx, weights->rank == 3, "the weights must have rank 3");
        transposed[i] = *weights;
        transposed[i].shape[1] = weights->shape[2];
        transposed[i].shape[2] = weights->shape[1];
        inputs[RN_RECURRENT_INPUT_WEIGHTS + i] = &transposed[i];

        int scale = RN_RECURRENT_FIRST_SCALE + 2 * i;
        int rank = ctx->inputs[scale]->rank == 1 ? 1 : 2;
        for (int index = scale; index <= scale + 1; index++) {
            RN_TRY(check_shape(ctx, index, transposed[i].shape, rank,
                               "[directions] or [directions, 4 * hidden_size]"));
        }
        RN_REQUIRE(ctx, ctx->inputs[scale + 1]->dtype == weights->dtype,
                   "input %d must have the type of its weights", scale + 1);
    }

    rn_infer plain = *ctx;
    plain.inputs = inputs;
    plain.input_count = RN_RECURRENT_FIRST_SCALE;
    return recurrent_infer(&plain);
}

static rn_status quantized_lstm_stream(rn_timing *ctx)
{
    (void)ctx;
    return RN_CANNOT_STREAM(
        RN_NEEDS_ALL_OF_TIME("it quantizes its input by the extremes of the whole signal",
                             "leave this layer in floats"));
}

/* clang-format off */
#define BYTES {RN_QUANT_BYTES, 0}
#define SINGLE {RN_SET(RN_F32), 0}
#define OPTIONAL_SINGLE {RN_SET(RN_F32), RN_OPTIONAL}
/* clang-format on */

const rn_op rn_op_dynamic_quantize_lstm = {
    .id = RN_ID(dynamic_quantize_lstm),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "DynamicQuantizeLSTM",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS(SINGLE, BYTES, BYTES, OPTIONAL_SINGLE, {RN_SET(RN_I32), RN_OPTIONAL},
                 OPTIONAL_SINGLE, OPTIONAL_SINGLE, OPTIONAL_SINGLE, SINGLE, BYTES, SINGLE, BYTES),
    .max_outputs = 3,
    RN_OP_RAW_PARAMS(rn_recurrent_params, lstm_attrs),
    .data = &(const rn_cell){RN_CELL_LSTM, .gate_count = 4, .state_count = 2, .activation_count = 3,
                             .is_quantized = true},
    .infer = quantized_lstm_infer,
    .prepare = rn_quantized_prepare,
    .list = RN_IF_FREEZING(rn_recurrent_list),
    .packer = &rn_quantized_packer,
    .plan = rn_recurrent_plan,
    .run = rn_recurrent_run,
    .stream = quantized_lstm_stream,
};
