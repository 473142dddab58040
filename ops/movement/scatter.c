/*
 * ScatterElements and ScatterND: a tensor with updates at the places that indices name. Updates are
 * applied in order on one thread, so that repeated indices always give the same result.
 */
#include "ops/movement/scatter.h"

#include "ops/movement/indexing.h"
#include "ops/movement/scatter_mean.h"
#include "ops/shared/operators.h"

#include <math.h>
#include <string.h>

enum {
    /* How many elements are widened at a time for a reduction. */
    CHUNK = 128,
};

static const char *const reductions[] = {"none", "add", "mul", "max", "min", "mean", NULL};

typedef union {
    double real;
    uint64_t integer;
} wide_number;

/* A NaN on either side gives a NaN, as in Max and Min. */
static double reduce_reals(rn_scatter_reduction reduction, double held, double update)
{
    if (reduction == RN_SCATTER_ADD || reduction == RN_SCATTER_MULTIPLY) {
        return reduction == RN_SCATTER_ADD ? held + update : held * update;
    }

    bool stays = reduction == RN_SCATTER_KEEP_LARGER ? held >= update : held <= update;
    return stays || isnan(held) ? held : update;
}

/* Signed integers wrap as unsigned ones do, and compare as they do once the sign bit is flipped. */
static uint64_t reduce_integers(rn_scatter_reduction reduction, uint64_t held, uint64_t update,
                                uint64_t sign_bit)
{
    if (reduction == RN_SCATTER_ADD || reduction == RN_SCATTER_MULTIPLY) {
        return reduction == RN_SCATTER_ADD ? held + update : held * update;
    }

    bool is_larger = (held ^ sign_bit) > (update ^ sign_bit);
    return is_larger == (reduction == RN_SCATTER_KEEP_LARGER) ? held : update;
}

static void reduce_chunk(rn_scatter_reduction reduction, rn_dtype dtype, void *target,
                         const void *source, size_t count)
{
    wide_number held[CHUNK];
    wide_number updates[CHUNK];

    rn_dtype wide = rn_dtype_is_float(dtype) ? RN_F64 : rn_dtype_wide(dtype);
    uint64_t sign_bit = wide == RN_I64 ? (uint64_t)INT64_MIN : 0;
    rn_convert(held, wide, target, dtype, count);
    rn_convert(updates, wide, source, dtype, count);

    for (size_t i = 0; i < count; i++) {
        if (wide == RN_F64) {
            held[i].real = reduce_reals(reduction, held[i].real, updates[i].real);
        } else {
            held[i].integer =
                reduce_integers(reduction, held[i].integer, updates[i].integer, sign_bit);
        }
    }
    rn_convert(target, dtype, held, wide, count);
}

void rn_scatter_update(rn_scatter_reduction reduction, rn_dtype dtype, char *target,
                       const char *source, size_t length)
{
    /* Sums of float32 are what graph networks scatter, an element at a time. */
    if (reduction == RN_SCATTER_ADD && dtype == RN_F32) {
        for (size_t i = 0; i < length; i++) {
            ((float *)target)[i] += ((const float *)source)[i];
        }
        return;
    }

    size_t size = rn_dtype_size(dtype);
    if (reduction == RN_SCATTER_REPLACE) {
        memcpy(target, source, length * size);
        return;
    }
    for (size_t first = 0; first < length; first += CHUNK) {
        reduce_chunk(reduction, dtype, target + first * size, source + first * size,
                     RN_MIN(length - first, CHUNK));
    }
}

static void start_from_data(const rn_run *ctx)
{
    const rn_tensor *output = ctx->outputs[0];
    if (output->data != ctx->inputs[0]->data) {
        memcpy(output->data, ctx->inputs[0]->data, rn_tensor_bytes(output));
    }
}

/* For the commonest updates of 32 bits, where a call for each would take most of the time. */
static bool update_words(const rn_run *ctx, size_t count)
{
    const rn_scatter_params *params = ctx->params;
    const size_t *positions = (const size_t *)ctx->scratch;
    const float *updates = ctx->inputs[RN_SCATTER_UPDATES]->data;
    float *output = ctx->outputs[0]->data;

    if (params->reduction == RN_SCATTER_ADD && ctx->outputs[0]->dtype == RN_F32) {
        for (size_t i = 0; i < count; i++) {
            output[positions[i]] += updates[i];
        }
        return true;
    }

    bool copies = params->reduction == RN_SCATTER_REPLACE &&
                  rn_dtype_size(ctx->outputs[0]->dtype) == sizeof(float);
    for (size_t i = 0; copies && i < count; i++) {
        memcpy(output + positions[i], updates + i, sizeof(float));
    }
    return copies;
}

/* Each position in the scratch takes a block of `block_length` updates. */
static void apply_updates(const rn_run *ctx, size_t block_length)
{
    const rn_scatter_params *params = ctx->params;
    const rn_tensor *updates = ctx->inputs[RN_SCATTER_UPDATES];
    rn_tensor *output = ctx->outputs[0];
    start_from_data(ctx);
    if (params->reduction == RN_SCATTER_MEAN) {
        rn_scatter_mean_run(ctx, block_length);
        return;
    }

    const size_t *positions = (const size_t *)ctx->scratch;
    size_t count = rn_tensor_count(updates) / block_length;
    size_t block_size = block_length * rn_dtype_size(output->dtype);
    if (block_length == 1 && update_words(ctx, count)) {
        return;
    }

    for (size_t i = 0; i < count; i++) {
        char *target = (char *)output->data + positions[i] * block_size;
        const char *source = (const char *)updates->data + i * block_size;
        rn_scatter_update(params->reduction, output->dtype, target, source, block_length);
    }
}

static rn_status infer_from_updates(rn_infer *ctx, const rn_fact *expected)
{
    const rn_scatter_params *params = ctx->params;
    const rn_fact *updates = ctx->inputs[RN_SCATTER_UPDATES];
    RN_REQUIRE(ctx, updates->dtype != RN_STRING || params->reduction == RN_SCATTER_REPLACE,
               "strings can only be replaced, not reduced");
    RN_REQUIRE(ctx, updates->dtype != RN_BOOL || params->reduction != RN_SCATTER_MEAN,
               "truth values have no mean");

    if (expected->rank != RN_RANK_UNKNOWN) {
        RN_REQUIRE(ctx, updates->rank == expected->rank,
                   "the updates have rank %d, but the indices call for %d", updates->rank,
                   expected->rank);
        for (int axis = 0; axis < updates->rank; axis++) {
            RN_REQUIRE(ctx, rn_infer_may_equal(ctx, updates->shape[axis], expected->shape[axis]),
                       "axis %d of the updates is not the size that the indices call for", axis);
        }
    }
    return rn_infer_output_like(ctx, 0, ctx->inputs[0]);
}

static void plan_scratch(rn_plan *ctx, size_t block_count)
{
    rn_plan_scratch(ctx, rn_size_mul(block_count, sizeof(size_t)));
    if (((const rn_scatter_params *)ctx->params)->reduction == RN_SCATTER_MEAN) {
        rn_scatter_mean_plan(ctx);
    }
}

static rn_status refuse_collecting(void)
{
    return RN_CANNOT_STREAM("it collects every frame into one value, so it sees all of time");
}

/* With a reduction the output holds new values, so the inputs cannot be marked RN_MOVED. */
#define SCATTER_INPUTS                                                          \
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_SAME_DTYPE | RN_IN_PLACE}, {RN_INDICES, 0}, \
                 {RN_ANY_TENSOR, RN_SAME_DTYPE})

static const rn_attr_spec scatter_elements_attrs[] = {
    RN_ATTR_INT(rn_scatter_params, axis, 0),
    RN_ATTR_CHOICE(rn_scatter_params, reduction, reductions),
    {0},
};

static rn_status scatter_elements_infer(rn_infer *ctx)
{
    const rn_scatter_params *params = ctx->params;
    RN_TRY(rn_infer_element_indices(ctx, params->axis));
    return infer_from_updates(ctx, ctx->inputs[1]);
}

static rn_status scatter_elements_plan(rn_plan *ctx)
{
    plan_scratch(ctx, rn_tensor_count(ctx->inputs[1]));
    return RN_OK;
}

static rn_status scatter_elements_run(const rn_run *ctx)
{
    const rn_scatter_params *params = ctx->params;
    int axis = rn_axis(params->axis, ctx->inputs[0]->rank);

    RN_TRY(
        rn_locate_elements(ctx, axis, 0, rn_tensor_count(ctx->inputs[1]), (size_t *)ctx->scratch));
    apply_updates(ctx, 1);
    return RN_OK;
}

static rn_status scatter_elements_stream(rn_timing *ctx)
{
    const rn_scatter_params *params = ctx->infer->params;
    const rn_receptive_field *fields = ctx->receptive_fields;
    int time = fields[0].axis;

    if (time == RN_NO_AXIS) {
        return refuse_collecting();
    }
    if (time == rn_axis(params->axis, ctx->infer->inputs[0]->rank) || fields[1].axis != time ||
        fields[RN_SCATTER_UPDATES].axis != time) {
        return rn_refuse_indices_along_time(ctx);
    }
    return rn_stream_each_frame(ctx);
}

const rn_op rn_op_scatter_elements = {
    .id = RN_ID(scatter_elements),
    .name = "ScatterElements",
    .first_opset = 11,
    .flags = RN_OP_PURE,
    SCATTER_INPUTS,
    RN_OP_PARAMS(rn_scatter_params, scatter_elements_attrs),
    .infer = scatter_elements_infer,
    .plan = scatter_elements_plan,
    .run = scatter_elements_run,
    .stream = scatter_elements_stream,
};

static const rn_attr_spec scatter_nd_attrs[] = {
    RN_ATTR_CHOICE(rn_scatter_params, reduction, reductions),
    {0},
};

static rn_status scatter_nd_infer(rn_infer *ctx)
{
    rn_fact slices;
    RN_TRY(rn_infer_slices(ctx, 0, 0, &slices));
    return infer_from_updates(ctx, &slices);
}

/* Whether each element goes to a later place than the one before it, so that none is hit twice. */
static bool only_ascends(const rn_region *region)
{
    int64_t reach = 0;
    for (int axis = region->rank - 1; axis >= 0; axis--) {
        if (region->shape[axis] > 1 && region->target.strides[axis] <= reach) {
            return false;
        }
        reach += (region->shape[axis] - 1) * region->target.strides[axis];
    }
    return true;
}

/* There is a plan only for an assignment to a slice, which exporters write with every index. */
static rn_status scatter_nd_plan(rn_plan *ctx)
{
    const rn_scatter_params *params = ctx->params;
    const rn_tensor *updates = ctx->inputs[RN_SCATTER_UPDATES];
    int index_rank = ctx->inputs[1]->rank - 1;
    int width = (int)ctx->inputs[1]->shape[index_rank];
    plan_scratch(ctx, rn_tensor_extent(ctx->inputs[1], 0, index_rank));

    rn_region region = rn_region_of(updates);
    region.source = region.target;
    if (params->reduction != RN_SCATTER_REPLACE || width == 0 ||
        !rn_plan_finds_lattice(ctx, index_rank, 0, width, &region.target)) {
        return RN_OK;
    }
    for (int axis = index_rank; axis < region.rank; axis++) {
        region.target.strides[axis] = region.source.strides[axis];
    }

    rn_copies *copies = NULL;
    if (only_ascends(&region)) {
        RN_TRY(rn_copies_add(&copies, ctx, &region, updates->dtype));
    }
    ctx->plan = copies;
    return RN_OK;
}

static rn_status scatter_nd_run(const rn_run *ctx)
{
    if (ctx->plan != NULL) {
        start_from_data(ctx);
        rn_copies_run(ctx->plan, ctx->machine, ctx->outputs[0]->data,
                      ctx->inputs[RN_SCATTER_UPDATES]->data);
        return RN_OK;
    }

    const rn_tensor *data = ctx->inputs[0];
    const rn_tensor *indices = ctx->inputs[1];

    RN_TRY(rn_locate_slices(ctx, 0, (size_t *)ctx->scratch));
    apply_updates(ctx, rn_tensor_extent(data, (int)indices->shape[indices->rank - 1], data->rank));
    return RN_OK;
}

static rn_status scatter_nd_stream(rn_timing *ctx)
{
    const rn_fact *indices = ctx->infer->inputs[1];
    int time = ctx->receptive_fields[0].axis;

    if (time == RN_NO_AXIS) {
        return refuse_collecting();
    }
    if (time < indices->shape[indices->rank - 1].constant ||
        ctx->receptive_fields[1].axis != RN_NO_AXIS) {
        return rn_refuse_indices_along_time(ctx);
    }
    return rn_stream_each_frame(ctx);
}

const rn_op rn_op_scatter_nd = {
    .id = RN_ID(scatter_nd),
    .name = "ScatterND",
    .first_opset = 11,
    .flags = RN_OP_PURE,
    SCATTER_INPUTS,
    RN_OP_PARAMS(rn_scatter_params, scatter_nd_attrs),
    .infer = scatter_nd_infer,
    .plan = scatter_nd_plan,
    .run = scatter_nd_run,
    .stream = scatter_nd_stream,
};
