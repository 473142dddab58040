/* Resize: a tensor sampled on another grid. Every filter is separable, so it goes axis by axis. */
#include "ops/movement/resize.h"

#include "ops/movement/copy.h"
#include "ops/movement/resample.h"
#include "ops/shared/operators.h"

#include <math.h>

static const char *const modes[] = {"nearest", "linear", "cubic", NULL};
static const char *const aspects[] = {"stretch", "not_larger", "not_smaller", NULL};

static const char *const transforms[] = {
    "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
    "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize", NULL,
};

static const char *const roundings[] = {
    "round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "ceil_if_shrinking", NULL,
};

static const rn_attr_spec resize_attrs[] = {
    RN_ATTR_CHOICE(rn_resize_params, mode, modes),
    RN_ATTR_CHOICE(rn_resize_params, coordinate_transformation_mode, transforms),
    RN_ATTR_CHOICE(rn_resize_params, nearest_mode, roundings),
    RN_ATTR_CHOICE(rn_resize_params, keep_aspect_ratio_policy, aspects),
    RN_ATTR_BOOL(rn_resize_params, antialias, false),
    RN_ATTR_BOOL(rn_resize_params, exclude_outside, false),
    RN_ATTR_FLOAT(rn_resize_params, cubic_coeff_a, -0.75f),
    RN_ATTR_FLOAT(rn_resize_params, extrapolation_value, 0.0f),
    RN_ATTR_INT_LIST(rn_resize_params, axes),
    {0},
};

static rn_status resize_infer(rn_infer *ctx)
{
    rn_resize_axis axes[RN_MAX_RANK];
    RN_TRY(rn_resize_resolve(ctx, axes));

    rn_fact output = *ctx->inputs[0];
    for (int axis = 0; axis < output.rank; axis++) {
        output.shape[axis] = axes[axis].output_size;
    }
    return rn_infer_output_like(ctx, 0, &output);
}

enum {
    /* What lies between two passes at one time. It fits the nearest cache. */
    BAND_ELEMENTS = 4 * 1024,

    /* In elements of the output. */
    SMALLEST_SLAB = 1024,
    THREAD_GRAIN = 16 * 1024,

    SLABS_PER_THREAD = 4,
};

typedef struct {
    rn_dtype working_dtype;
    rn_resampling passes[RN_MAX_RANK];
    int pass_count;

    /* Offsets in the scratch. Pass `i` reads buffer i % 2 and writes the other. */
    size_t buffers[2];

    rn_copies *outside; /* what takes the extrapolation value */
} resize_passes;

/* A float that holds the data's values exactly, where there is one. */
static rn_dtype working_dtype(const rn_resize_params *params, rn_dtype dtype)
{
    if (params->mode == RN_RESIZE_NEAREST || dtype == RN_F32) {
        return dtype;
    }
    return rn_dtype_size(dtype) < sizeof(float) ? RN_F32 : RN_F64;
}

static rn_status add_outside(rn_plan *ctx, resize_passes *plan, int axis, int64_t begin,
                             int64_t end)
{
    rn_region region = rn_region_of(ctx->outputs[0]);
    region.shape[axis] = end - begin;
    region.target.offset = begin * region.target.strides[axis];
    return rn_copies_add(&plan->outside, ctx, &region, plan->working_dtype);
}

/* `current` describes the tensor before the pass, and then after it. */
static rn_status add_pass(rn_plan *ctx, resize_passes *plan, const rn_resize_axis *axes, int axis,
                          rn_tensor *current)
{
    int64_t size = axes[axis].output_size.constant;

    rn_resampling *pass = &plan->passes[plan->pass_count++];
    *pass = (rn_resampling){
        .kernels = ctx->machine->kernels,
        .dtype = plan->working_dtype,
        .groups = rn_tensor_extent(current, 0, axis),
        .input_size = (size_t)current->shape[axis],
        .output_size = (size_t)size,
        .inner = rn_tensor_extent(current, axis + 1, current->rank),
    };
    current->shape[axis] = size;

    RN_TRY(rn_resampling_plan(pass, ctx, &axes[axis]));
    RN_TRY(add_outside(ctx, plan, axis, 0, pass->inside_begin));
    return add_outside(ctx, plan, axis, pass->inside_end, size);
}

static void reserve_buffers(rn_plan *ctx, resize_passes *plan)
{
    /*
     * Unless they need converting, the first pass reads the input and the last writes the output.
     */
    bool converts = plan->working_dtype != ctx->inputs[0]->dtype;
    size_t counts[2] = {converts ? rn_tensor_count(ctx->inputs[0]) : 0, 0};

    for (int i = 0; i < plan->pass_count - (converts ? 0 : 1); i++) {
        const rn_resampling *pass = &plan->passes[i];
        size_t *count = &counts[(i + 1) % 2];
        *count = RN_MAX(*count, pass->groups * pass->output_size * pass->inner);
    }
    for (int i = 0; i < 2; i++) {
        plan->buffers[i] = rn_plan_scratch(ctx, counts[i] * rn_dtype_size(plan->working_dtype));
    }
}

static rn_status resize_plan(rn_plan *ctx)
{
    rn_resize_axis axes[RN_MAX_RANK] = {0};
    RN_TRY(rn_resize_resolve(ctx->infer, axes));

    /* The sizes are the whole signal's, so a stream's rule has left their ratio in the segment. */
    const rn_segment *segment = ctx->infer->segment;
    if (segment != NULL) {
        axes[segment->axis].output_size = rn_dim_int(segment->output_count);
        axes[segment->axis].segment = segment;

        const rn_fact *scales = ctx->infer->inputs[RN_RESIZE_SCALES];
        if (scales == NULL || rn_fact_count(scales) == 0) {
            axes[segment->axis].scale = (double)segment->pads[0] / (double)segment->pads[1];
        }
    }

    resize_passes *plan = RN_PLAN_NEW(ctx, resize_passes, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_tensor current = *ctx->inputs[0];
    plan->working_dtype = working_dtype(ctx->params, current.dtype);

    /* A pass along an inner axis is the slowest, so it comes when the tensor is at its smallest. */
    for (int axis = 0; axis < current.rank; axis++) {
        if (axes[axis].scale < 1) {
            RN_TRY(add_pass(ctx, plan, axes, axis, &current));
        }
    }
    for (int axis = current.rank - 1; axis >= 0; axis--) {
        if (axes[axis].scale >= 1 && !rn_resize_keeps(&axes[axis])) {
            RN_TRY(add_pass(ctx, plan, axes, axis, &current));
        }
    }

    ctx->plan = plan;
    ctx->is_view = plan->pass_count == 0;
    reserve_buffers(ctx, plan);
    return RN_OK;
}

/* For bounds of up to 16 bits. A sum this large has no fraction, and unlike rintf it vectorizes. */
static void round_floats(float *values, size_t count, float lowest, float highest)
{
    const float rounder = 0x1.8p23f;
    for (size_t i = 0; i < count; i++) {
        float sum = values[i] + rounder;
        float whole = sum - rounder;
        values[i] = RN_MIN(RN_MAX(whole, lowest), highest);
    }
}

/*
 * Integers are rounded to the nearest, and a cubic filter's overshoot is held within their range.
 */
static void store_converted(rn_tensor *output, void *results, rn_dtype result_dtype)
{
    size_t count = rn_tensor_count(output);
    rn_dtype_class number_class = rn_dtype_traits_of(output->dtype)->number_class;

    if (number_class != RN_CLASS_FLOAT) {
        bool is_signed = number_class == RN_CLASS_SIGNED;
        double limit = ldexp(1, rn_dtype_bits(output->dtype) - is_signed);
        double lowest = is_signed ? -limit : 0;

        if (result_dtype == RN_F32) {
            round_floats(results, count, (float)lowest, (float)(limit - 1));
        }
        for (size_t i = 0; result_dtype == RN_F64 && i < count; i++) {
            double *value = (double *)results + i;
            *value = rint(RN_MIN(RN_MAX(*value, lowest), limit - 1));
        }
    }
    rn_convert(output->data, output->dtype, results, result_dtype, count);
}

/* What the two passes of a Resize both leave apart, such as the planes of an image. */
static size_t slab_count(const resize_passes *plan)
{
    return RN_MIN(plan->passes[0].groups, plan->passes[1].groups);
}

/* One slab's passes, and the memory between them. */
typedef struct {
    rn_resampling first;
    rn_resampling second;
    char *middle;
    rn_workers *workers;
} slab_passes;

/* Where the first pass is along the outer axis, its rows go on to the second a band at a time. */
static void resize_slab(const slab_passes *slab, char *target, const char *source)
{
    const rn_resampling *first = &slab->first;
    rn_resampling second = slab->second;
    if (first->inner <= second.inner) {
        rn_resampling_run(first, slab->workers, slab->middle, source);
        rn_resampling_run(&second, slab->workers, target, slab->middle);
        return;
    }

    size_t groups_per_row = second.groups / first->output_size;
    size_t row_size =
        groups_per_row * second.output_size * second.inner * rn_dtype_size(second.dtype);
    size_t band = rn_size_pieces(BAND_ELEMENTS, first->inner);

    for (size_t row = 0; row < first->output_size; row += band) {
        rn_resampling rows = rn_resampling_part(first, row, RN_MIN(band, first->output_size - row));
        second.groups = rows.output_size * groups_per_row;
        rn_resampling_run(&rows, slab->workers, slab->middle, source);
        rn_resampling_run(&second, slab->workers, target + row * row_size, slab->middle);
    }
}

/* Takes each slab through both passes, so that what lies between them stays in the cache. */
static void resize_slabs(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    const resize_passes *plan = ctx->plan;
    size_t slabs = slab_count(plan);
    size_t input_size = rn_tensor_bytes(ctx->inputs[0]) / slabs;
    size_t output_size = rn_tensor_bytes(ctx->outputs[0]) / slabs;
    size_t middle_size = input_size / plan->passes[0].input_size * plan->passes[0].output_size;

    slab_passes passes = {
        .first = plan->passes[0],
        .second = plan->passes[1],
        .middle = ctx->scratch + plan->buffers[1] + (size_t)thread * middle_size,
        .workers = rn_workers_alone(ctx->machine->workers),
    };
    passes.first.groups /= slabs;
    passes.second.groups /= slabs;

    for (size_t slab = begin; slab < end; slab++) {
        resize_slab(&passes, (char *)ctx->outputs[0]->data + slab * output_size,
                    (const char *)ctx->inputs[0]->data + slab * input_size);
    }
}

static bool run_by_slabs(const rn_run *ctx)
{
    const resize_passes *plan = ctx->plan;
    if (plan->pass_count != 2 || plan->working_dtype != ctx->inputs[0]->dtype ||
        plan->outside != NULL) {
        return false;
    }

    size_t threads = (size_t)rn_workers_count(ctx->machine->workers);
    size_t slabs = slab_count(plan);
    size_t slab_size = rn_tensor_count(ctx->outputs[0]) / slabs;
    if (slab_size < SMALLEST_SLAB || (slabs % threads != 0 && slabs < SLABS_PER_THREAD * threads)) {
        return false;
    }

    rn_workers_for(ctx->machine->workers, slabs, THREAD_GRAIN / slab_size, resize_slabs,
                   (void *)ctx);
    return true;
}

static rn_status resize_run(const rn_run *ctx)
{
    const rn_resize_params *params = ctx->params;
    const resize_passes *plan = ctx->plan;
    const rn_tensor *input = ctx->inputs[0];
    bool converts = plan->working_dtype != input->dtype;
    if (run_by_slabs(ctx)) {
        return RN_OK;
    }

    void *current = input->data;
    if (converts) {
        current = ctx->scratch + plan->buffers[0];
        rn_convert(current, plan->working_dtype, input->data, input->dtype, rn_tensor_count(input));
    }

    for (int i = 0; i < plan->pass_count; i++) {
        bool is_final = i == plan->pass_count - 1 && !converts;
        void *next = is_final ? ctx->outputs[0]->data : ctx->scratch + plan->buffers[(i + 1) % 2];
        rn_resampling_run(&plan->passes[i], ctx->machine->workers, next, current);
        current = next;
    }

    uint64_t filler = 0;
    rn_convert(&filler, plan->working_dtype, &params->extrapolation_value, RN_F32, 1);
    rn_copies_run(plan->outside, ctx->machine, current, &filler);

    if (converts) {
        store_converted(ctx->outputs[0], current, plan->working_dtype);
    }
    return RN_OK;
}

const rn_op rn_op_resize = {
    .id = RN_ID(resize),
    .name = "Resize",
    .first_opset = 10,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR & ~RN_SET(RN_STRING), 0}, {RN_FLOATS, RN_OPTIONAL},
                 {RN_FLOATS, RN_OPTIONAL}, {RN_INDICES, RN_OPTIONAL}),
    RN_OP_PARAMS(rn_resize_params, resize_attrs),
    .infer = resize_infer,
    .plan = resize_plan,
    .run = resize_run,
    .stream = rn_resize_stream,
};
