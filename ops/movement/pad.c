/* Pad: borders added to a tensor's axes, or cut off them. */
#include "ops/movement/pad.h"

#include "ops/movement/copy.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

#include <string.h>

static const char *const modes[] = {"constant", "reflect", "edge", "wrap", NULL};

static const rn_attr_spec pad_attrs[] = {
    RN_ATTR_CHOICE(rn_pad_params, mode, modes),
    {0},
};

rn_status rn_pad_resolve(rn_infer *ctx, rn_pad_axis axes[RN_MAX_RANK])
{
    int rank = ctx->inputs[0]->rank;

    rn_dim_list pads;
    rn_axis_list listed;
    RN_TRY(rn_infer_list(ctx, RN_PAD_PADS, &pads));
    RN_TRY(rn_infer_axes_input(ctx, RN_PAD_AXES, rank, pads.count == 0 ? 0 : rank, &listed));

    bool is_vague = pads.count < 0 || listed.count < 0;
    for (int axis = 0; axis < rank; axis++) {
        axes[axis].before = is_vague ? rn_dim_opaque_int(ctx->dims) : rn_dim_int(0);
        axes[axis].after = is_vague ? rn_dim_opaque_int(ctx->dims) : rn_dim_int(0);
    }
    if (is_vague) {
        return RN_OK;
    }

    RN_REQUIRE(ctx, pads.count == 2 * listed.count, "it has %d pads, but %d axes need %d",
               pads.count, listed.count, 2 * listed.count);
    for (int i = 0; i < listed.count; i++) {
        axes[listed.at[i]] = (rn_pad_axis){pads.at[i], pads.at[listed.count + i]};
    }
    return RN_OK;
}

int64_t rn_pad_kept_size(int64_t size, rn_pad_axis pads)
{
    size += rn_clamp(pads.before.constant, -size, 0);
    return size + rn_clamp(pads.after.constant, -size, 0);
}

static rn_status pad_infer(rn_infer *ctx)
{
    const rn_pad_params *params = ctx->params;
    const rn_fact *value = ctx->inputs[RN_PAD_VALUE];
    RN_REQUIRE(ctx, value == NULL || rn_fact_count(value) <= 1, "its value is not one element");

    rn_pad_axis axes[RN_MAX_RANK] = {0};
    RN_TRY(rn_pad_resolve(ctx, axes));

    rn_fact output = *ctx->inputs[0];
    for (int axis = 0; axis < output.rank; axis++) {
        rn_dim size = output.shape[axis];
        rn_dim added = rn_dim_add(ctx->dims, axes[axis].before, axes[axis].after);
        rn_dim padded = rn_dim_add(ctx->dims, size, added);
        RN_REQUIRE(ctx, rn_infer_may_be_at_most(ctx, rn_dim_int(0), padded),
                   "the pads cut more off axis %d than it has", axis);

        bool is_fixed = rn_dim_is_int(size) && rn_dim_is_int(axes[axis].before) &&
                        rn_dim_is_int(axes[axis].after);
        if (is_fixed && params->mode != RN_PAD_CONSTANT && padded.constant > 0) {
            RN_REQUIRE(ctx, rn_pad_kept_size(size.constant, axes[axis]) > 0,
                       "axis %d has no element for the mode \"%s\" to repeat", axis,
                       modes[params->mode]);
        }
        output.shape[axis] = padded;
    }
    return rn_infer_output_like(ctx, 0, &output);
}

typedef struct {
    rn_copies *interior; /* from the input */
    rn_copies *borders;  /* from the value, or else from what the output already holds */
} pad_copies;

/* One border being laid, outwards from the part of the output that is done. */
typedef struct {
    rn_plan *ctx;
    pad_copies *plan;
    const rn_region *done;
    int axis;
    int64_t direction;
    int64_t edge; /* the index in `done` of the element next to the border */
} border;

/*
 * Adds a piece of the border. Positions count outwards from the edge, which is 0: the piece's first
 * is `to`, whose element comes from `from`, and each later one's comes from `step` further on.
 */
static rn_status add_piece(const border *side, int64_t to, int64_t length, int64_t from,
                           int64_t step)
{
    const rn_pad_params *params = side->ctx->params;
    int64_t stride = side->done->target.strides[side->axis];

    /* Copies run fastest towards higher addresses. */
    if (side->direction < 0) {
        to += length - 1;
        from += (length - 1) * step;
    }

    rn_region piece = *side->done;
    piece.shape[side->axis] = length;
    piece.source = piece.target;
    piece.source.offset += (side->edge + side->direction * from) * stride;
    piece.source.strides[side->axis] *= step;
    piece.target.offset += (side->edge + side->direction * to) * stride;
    if (params->mode == RN_PAD_CONSTANT) {
        piece.source = (rn_layout){0};
    }
    return rn_copies_add(&side->plan->borders, side->ctx, &piece, side->ctx->outputs[0]->dtype);
}

static rn_status add_border(const border *side, int64_t width)
{
    rn_pad_mode mode = ((const rn_pad_params *)side->ctx->params)->mode;
    int64_t kept = side->done->shape[side->axis];
    if (mode == RN_PAD_CONSTANT || mode == RN_PAD_EDGE || kept == 1) {
        return add_piece(side, 1, width, 0, 0);
    }

    int64_t laid = mode == RN_PAD_REFLECT ? RN_MIN(width, kept - 1) : 0;
    RN_TRY(add_piece(side, 1, laid, -1, -1));

    /* From here on the border is periodic, so each piece can repeat all the periods before it. */
    int64_t period = mode == RN_PAD_REFLECT ? 2 * (kept - 1) : kept;
    for (; laid < width; period *= 2) {
        int64_t length = RN_MIN(period, width - laid);
        RN_TRY(add_piece(side, laid + 1, length, laid + 1 - period, 1));
        laid += length;
    }
    return RN_OK;
}

/* Axis by axis from the innermost, the part that is done grows to the output's full size. */
static rn_status add_borders(rn_plan *ctx, pad_copies *plan, const rn_pad_axis *axes,
                             rn_region done)
{
    for (int axis = done.rank - 1; axis >= 0; axis--) {
        int64_t before = RN_MAX(axes[axis].before.constant, 0);
        int64_t after = RN_MAX(axes[axis].after.constant, 0);

        border front = {ctx, plan, &done, axis, .direction = -1, .edge = 0};
        border back = {ctx, plan, &done, axis, .direction = 1, .edge = done.shape[axis] - 1};
        RN_TRY(add_border(&front, before));
        RN_TRY(add_border(&back, after));

        done.shape[axis] += before + after;
        done.target.offset -= before * done.target.strides[axis];
    }
    return RN_OK;
}

/* Where in a stream's window an output frame comes from. pads[1] is what is cropped at the end. */
static int64_t source_frame(const rn_plan *ctx, int64_t frame)
{
    const rn_segment *segment = ctx->infer->segment;
    int64_t first = RN_MAX(-segment->pads[0], 0);
    int64_t last = RN_MIN(segment->input_total, INT64_MAX / 4) - 1 - segment->pads[1];
    int64_t place = segment->output_start + frame - segment->pads[0];

    if (((const rn_pad_params *)ctx->params)->mode == RN_PAD_REFLECT && last > first) {
        int64_t period = 2 * (last - first);
        int64_t turn = (place < first ? first - place : place - first) % period;
        place = first + RN_MIN(turn, period - turn);
    }
    return rn_clamp(place, first, last) - segment->input_start;
}

/*
 * A segment may hold a border without the frames that it mirrors, so it takes every frame straight
 * from the window, in stretches that each go one way. `kept` is then the whole of its time axis.
 */
static rn_status add_mapped_frames(rn_plan *ctx, pad_copies *plan, const rn_region *kept)
{
    const rn_segment *segment = ctx->infer->segment;
    int64_t window = ctx->inputs[0]->shape[segment->axis];

    for (int64_t begin = 0, end = 0; begin < segment->output_count; begin = end) {
        int64_t source = source_frame(ctx, begin);
        int64_t step = source_frame(ctx, begin + 1) - source;
        while (end < segment->output_count &&
               source_frame(ctx, end) == source + (end - begin) * step) {
            end++;
        }

        int64_t last = source_frame(ctx, end - 1);
        RN_REQUIRE(ctx->infer, RN_MIN(source, last) >= 0 && RN_MAX(source, last) < window,
                   "the signal has no frame for the border to repeat");

        rn_region stretch = *kept;
        stretch.shape[segment->axis] = end - begin;
        stretch.source.offset += source * kept->source.strides[segment->axis];
        stretch.source.strides[segment->axis] *= step;
        stretch.target.offset += begin * kept->target.strides[segment->axis];
        RN_TRY(rn_copies_add(&plan->interior, ctx, &stretch, ctx->inputs[0]->dtype));
    }
    return RN_OK;
}

/* Inference has not seen a stream's length, which may leave nothing once it is cropped. */
static rn_status check_signal(const rn_plan *ctx)
{
    const rn_segment *segment = ctx->infer->segment;
    if (segment != NULL && ((const rn_pad_params *)ctx->params)->mode != RN_PAD_CONSTANT) {
        int64_t kept = segment->input_total - segment->pads[1] - RN_MAX(-segment->pads[0], 0);
        RN_REQUIRE(ctx->infer, kept > 0 && ctx->inputs[0]->shape[segment->axis] > 0,
                   "the signal has no frame for the border to repeat");
    }
    return RN_OK;
}

/* Pads a stream's window to its segment. Returns whether the time axis needs add_mapped_frames. */
static bool fit_segment(const rn_plan *ctx, rn_pad_axis *axes)
{
    const rn_segment *segment = ctx->infer->segment;
    if (segment == NULL) {
        return false;
    }

    int64_t before = segment->input_start + segment->pads[0] - segment->output_start;
    int64_t after = segment->output_count - before - ctx->inputs[0]->shape[segment->axis];
    bool is_mapped = ((const rn_pad_params *)ctx->params)->mode != RN_PAD_CONSTANT &&
                     (before != 0 || after != 0);

    axes[segment->axis] =
        (rn_pad_axis){rn_dim_int(is_mapped ? 0 : before), rn_dim_int(is_mapped ? 0 : after)};
    return is_mapped;
}

static rn_status pad_plan(rn_plan *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    rn_pad_axis axes[RN_MAX_RANK] = {0};
    RN_TRY(rn_pad_resolve(ctx->infer, axes));

    RN_TRY(check_signal(ctx));
    bool is_mapped = fit_segment(ctx, axes);

    pad_copies *plan = RN_PLAN_NEW(ctx, pad_copies, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }
    ctx->plan = plan;

    rn_region whole = rn_region_of(ctx->outputs[0]);
    rn_region kept = whole;
    kept.source = rn_layout_of(input);
    bool only_crops = true;
    for (int axis = 0; axis < input->rank; axis++) {
        kept.shape[axis] = rn_pad_kept_size(input->shape[axis], axes[axis]);
        if (kept.shape[axis] == 0) {
            return rn_copies_add(&plan->borders, ctx, &whole, input->dtype);
        }

        int64_t before = axes[axis].before.constant;
        kept.source.offset += RN_MAX(-before, 0) * kept.source.strides[axis];
        kept.target.offset += RN_MAX(before, 0) * kept.target.strides[axis];
        only_crops &= kept.shape[axis] == whole.shape[axis];
    }

    if (is_mapped) {
        kept.shape[ctx->infer->segment->axis] = ctx->infer->segment->output_count;
        RN_TRY(add_mapped_frames(ctx, plan, &kept));
        return add_borders(ctx, plan, axes, kept);
    }

    if (only_crops) {
        rn_plan_view_if_contiguous(ctx, &kept);
    }
    RN_TRY(rn_copies_add(&plan->interior, ctx, &kept, input->dtype));
    return add_borders(ctx, plan, axes, kept);
}

static rn_status pad_run(const rn_run *ctx)
{
    const rn_pad_params *params = ctx->params;
    const pad_copies *plan = ctx->plan;
    const rn_tensor *value = ctx->inputs[RN_PAD_VALUE];
    rn_tensor *output = ctx->outputs[0];

    /* Before opset 11 the value was a float32, whatever the data's type. */
    max_align_t filler;
    memset(&filler, 0, sizeof filler);
    if (value != NULL) {
        rn_convert(&filler, output->dtype, value->data, value->dtype, rn_tensor_count(value));
    }

    rn_copies_run(plan->interior, ctx->machine, output->data, ctx->inputs[0]->data);
    rn_copies_run(plan->borders, ctx->machine, output->data,
                  params->mode == RN_PAD_CONSTANT ? &filler : output->data);
    return RN_OK;
}

const rn_op rn_op_pad = {
    .id = RN_ID(pad),
    .name = "Pad",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED}, {RN_INDICES, 0},
                 {RN_ANY_TENSOR, RN_OPTIONAL | RN_MOVED}, {RN_INDICES, RN_OPTIONAL}),
    RN_OP_PARAMS(rn_pad_params, pad_attrs),
    .infer = pad_infer,
    .plan = pad_plan,
    .run = pad_run,
    .stream = rn_pad_stream,
};
