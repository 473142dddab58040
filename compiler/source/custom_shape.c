/* Calling a custom operator's shape function, to infer a node and to see whether it can stream. */
#include "compiler/source/custom.h"

#include "runtime/tensor/indirect.h"

struct rn_shape_call {
    rn_infer *infer;
    const rn_timing *timing; /* NULL unless a stream is asking */
    bool mixes_time;

    /* The first axis that was asked for and is not there. */
    bool lacks_axis;
    size_t lacking_input;
    int lacking_axis;
};

static const rn_fact *input_of(const rn_shape_call *call, size_t index)
{
    return index < (size_t)call->infer->input_count ? call->infer->inputs[index] : NULL;
}

size_t rn_shape_call_input_count(const rn_shape_call *call)
{
    return (size_t)call->infer->input_count;
}

size_t rn_shape_call_output_count(const rn_shape_call *call)
{
    return (size_t)call->infer->output_count;
}

rn_attributes rn_shape_call_attributes(const rn_shape_call *call)
{
    return *(const rn_attributes *)call->infer->params;
}

rn_dims *rn_shape_call_dims(rn_shape_call *call)
{
    return call->infer->dims;
}

rn_dtype rn_shape_call_dtype(const rn_shape_call *call, size_t input)
{
    return input_of(call, input) != NULL ? input_of(call, input)->dtype : RN_DTYPE_UNKNOWN;
}

int rn_shape_call_rank(const rn_shape_call *call, size_t input)
{
    return input_of(call, input) != NULL ? input_of(call, input)->rank : -1;
}

/* Counts `axis` from the front. RN_NO_AXIS when it is not there. */
static int find_axis(rn_shape_call *call, size_t input, int axis)
{
    int rank = rn_shape_call_rank(call, input);
    if (axis >= -rank && axis < rank) {
        return rn_axis(axis, rank);
    }

    if (!call->lacks_axis) {
        call->lacks_axis = true;
        call->lacking_input = input;
        call->lacking_axis = axis;
    }
    return RN_NO_AXIS;
}

rn_dim rn_shape_call_dim(rn_shape_call *call, size_t input, int axis)
{
    int found = find_axis(call, input, axis);
    return found != RN_NO_AXIS ? input_of(call, input)->shape[found] : rn_dim_int(1);
}

rn_dim rn_shape_call_unknown_dim(rn_shape_call *call)
{
    return rn_dim_opaque_size(call->infer->dims);
}

void rn_shape_call_mix_axis(rn_shape_call *call, size_t input, int axis)
{
    int found = find_axis(call, input, axis);
    if (call->timing != NULL && found != RN_NO_AXIS) {
        call->mixes_time |= call->timing->receptive_fields[input].axis == found;
    }
}

rn_status rn_shape_call_set_output(rn_shape_call *call, size_t output, rn_dtype dtype,
                                   const rn_dim *shape, int rank)
{
    if (output >= rn_shape_call_output_count(call)) {
        return RN_OK;
    }
    if (rn_dtype_wide(dtype) == RN_DTYPE_UNKNOWN) {
        return RN_FAIL(RN_UNSUPPORTED, "output %zu must hold numbers or bools, not %s", output,
                       rn_dtype_name(dtype));
    }
    if (rank < 0 || (rank > 0 && shape == NULL)) {
        return RN_FAIL(RN_BAD_INPUT, "output %zu is given no shape", output);
    }
    return rn_infer_output(call->infer, (int)output, dtype, shape, rank);
}

rn_status rn_shape_call_set_output_like(rn_shape_call *call, size_t output, size_t input)
{
    const rn_fact *like = input_of(call, input);
    RN_REQUIRE(call->infer, like != NULL, "input %zu is missing", input);
    return rn_shape_call_set_output(call, output, like->dtype, like->shape, like->rank);
}

static rn_status call_shape_function(rn_shape_call *call)
{
    rn_infer *ctx = call->infer;
    const rn_custom *custom = (const rn_custom *)ctx->op;

    /* After a missing axis the function went on with a stand-in, so that is the fault to report. */
    rn_clear_message();
    rn_status status = custom->shape(custom->user, call);
    RN_REQUIRE(ctx, !call->lacks_axis, "input %zu has no axis %d", call->lacking_input,
               call->lacking_axis);
    RN_TRY(rn_callback_status(status));

    for (int i = 0; i < ctx->output_count; i++) {
        RN_REQUIRE(ctx, ctx->outputs[i].rank != RN_RANK_UNKNOWN,
                   "its shape function did not set output %d", i);
    }
    return RN_OK;
}

rn_status rn_custom_infer(rn_infer *ctx)
{
    return call_shape_function(&(rn_shape_call){.infer = ctx});
}

/* In a stream's graph, only a time axis is not an integer. */
static bool has_length(const rn_fact *fact, rn_dim length)
{
    for (int axis = 0; axis < fact->rank; axis++) {
        if (!rn_dim_is_int(fact->shape[axis])) {
            return rn_dim_same(fact->shape[axis], length);
        }
    }
    return false;
}

rn_status rn_custom_stream(rn_timing *ctx)
{
    rn_infer *infer = ctx->infer;
    if ((((const rn_custom *)infer->op)->flags & RN_FRAME_BY_FRAME) == 0) {
        return RN_CANNOT_STREAM("it was not registered as working frame by frame: if it does, give "
                                "it the flag RN_FRAME_BY_FRAME");
    }

    rn_shape_call call = {.infer = infer, .timing = ctx};
    RN_TRY(call_shape_function(&call));
    if (call.mixes_time) {
        return RN_CANNOT_STREAM(RN_NEEDS_ALL_OF_TIME(
            "its shape function says that it mixes the time axis", RN_EXPORT_THE_REST));
    }

    bool keeps_frames = true;
    for (int i = 0; i < infer->input_count; i++) {
        keeps_frames &= ctx->receptive_fields[i].axis == RN_NO_AXIS ||
                        has_length(infer->inputs[i], ctx->length);
    }
    for (int i = 0; i < infer->output_count; i++) {
        keeps_frames &= has_length(&infer->outputs[i], ctx->length);
    }
    return keeps_frames ? RN_OK
                        : RN_CANNOT_STREAM(RN_LACKS_RULE(
                              "its inputs and outputs differ in their number of frames",
                              "have a custom operator give one frame for each"));
}
