/* Pad and Resize, which the host turns into a table for each axis. */
#include "devices/opencl/ops/operator.h"
#include "devices/opencl/plan/copy.h"
#include "ops/movement/pad.h"
#include "ops/movement/resample.h"

/* Where an element along an axis of the output comes from, or OCL_OUTSIDE. */
typedef int64_t source_fn(const void *context, int axis, int64_t index);

typedef struct {
    source_fn *source;
    const void *context;
    const rn_tensor *filler; /* NULL or empty for zeros */
} remapping;

static ocl_value *make_filler(ocl_plan *plan, rn_dtype dtype, const rn_tensor *given)
{
    uint64_t *element = ocl_plan_allocate(plan, 1, sizeof *element);
    if (element != NULL && given != NULL) {
        rn_convert(element, dtype, given->data, given->dtype, rn_tensor_count(given));
    }
    return ocl_table(plan, dtype, element, 1);
}

static void plan_remapping(ocl_plan *plan, ocl_value *input, const remapping *map)
{
    ocl_value *output = plan->outputs[0];
    const rn_tensor *shape = &output->tensor;
    rn_layout layout = rn_layout_of(&input->tensor);

    size_t count = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        count += 1 + (size_t)shape->shape[axis];
    }

    int *table = ocl_plan_allocate(plan, count, sizeof *table);
    int *entry = table;
    for (int axis = shape->rank - 1; table != NULL && axis >= 0; axis--) {
        *entry++ = (int)shape->shape[axis];
        for (int64_t i = 0; i < shape->shape[axis]; i++) {
            int64_t source = map->source(map->context, axis, i);
            *entry++ = (int)(source != OCL_OUTSIDE ? source * layout.strides[axis] : OCL_OUTSIDE);
        }
    }

    ocl_walk walk = {(int)rn_tensor_count(shape), shape->rank};
    ocl_value *sources = ocl_table(plan, RN_I32, table, count);
    ocl_value *filler = make_filler(plan, shape->dtype, map->filler);
    ocl_add_launch(
        plan, &(ocl_launch_spec){{"remap", ocl_define_element(shape->dtype), .files = {"remap.cl"}},
                                 OCL_OPERANDS(input, sources, filler, output),
                                 OCL_ARGUMENTS(walk),
                                 .groups = ocl_groups_for(plan, (size_t)walk.count)});
}

typedef struct {
    rn_pad_mode mode;
    const int64_t *sizes;
    rn_pad_axis axes[RN_MAX_RANK];
} padding;

static int64_t source_of_padding(const void *context, int axis, int64_t index)
{
    const padding *pads = context;
    int64_t before = pads->axes[axis].before.constant;
    int64_t kept = rn_pad_kept_size(pads->sizes[axis], pads->axes[axis]);
    int64_t place = index - RN_MAX(before, 0);

    if (kept == 0 || (pads->mode == RN_PAD_CONSTANT && (place < 0 || place >= kept))) {
        return OCL_OUTSIDE;
    }

    int64_t period = pads->mode == RN_PAD_REFLECT ? RN_MAX(2 * (kept - 1), 1) : kept;
    int64_t turn = place - rn_floor_div(place, period) * period;
    if (pads->mode == RN_PAD_EDGE) {
        turn = rn_clamp(place, 0, kept - 1);
    }
    return RN_MAX(-before, 0) + (turn < kept ? turn : period - turn);
}

static void plan_pad(ocl_plan *plan)
{
    const ocl_value *value = ocl_input(plan, RN_PAD_VALUE);
    padding pads = {((const rn_pad_params *)plan->node->params)->mode,
                    .sizes = plan->inputs[0]->tensor.shape};

    if (ocl_plan_check(plan, rn_pad_resolve(plan->infer, pads.axes))) {
        plan_remapping(
            plan, plan->inputs[0],
            &(remapping){source_of_padding, &pads, value != NULL ? &value->tensor : NULL});
    }
}

typedef struct {
    rn_resize_axis axes[RN_MAX_RANK];
    rn_resampling passes[RN_MAX_RANK]; /* zeros for an axis that is kept */
} resizing;

/* After the passes that blend, only what lies outside a crop is left to do. */
static int64_t source_of_resizing(const void *context, int axis, int64_t index)
{
    const rn_resampling *pass = &((const resizing *)context)->passes[axis];
    if (pass->firsts != NULL && (index < pass->inside_begin || index >= pass->inside_end)) {
        return OCL_OUTSIDE;
    }
    return pass->firsts != NULL && pass->weights == NULL ? (int64_t)pass->firsts[index] : index;
}

static void launch_blend(ocl_plan *plan, const rn_resampling *pass, ocl_value *input,
                         ocl_value *output)
{
    size_t weight_count = pass->output_size * pass->taps;
    int *spans = ocl_plan_allocate(plan, 2 * pass->output_size, sizeof *spans);
    float *weights = ocl_plan_allocate(plan, weight_count, sizeof *weights);
    if (plan->status != RN_OK) {
        return;
    }

    rn_convert(weights, RN_F32, pass->weights, RN_F64, weight_count);
    for (size_t i = 0; i < pass->output_size; i++) {
        spans[2 * i] = (int)pass->firsts[i];
        spans[2 * i + 1] = (int)pass->counts[i];
    }

    size_t count = rn_tensor_count(&output->tensor);
    ocl_resample job = {(int)count, (int)pass->input_size, (int)pass->output_size, (int)pass->inner,
                        (int)pass->taps};
    ocl_value *span_table = ocl_table(plan, RN_I32, spans, 2 * pass->output_size);
    ocl_value *weight_table = ocl_table(plan, RN_F32, weights, weight_count);
    ocl_add_launch(plan, &(ocl_launch_spec){{"resample", .files = {"resample.cl"}},
                                            OCL_OPERANDS(input, span_table, weight_table, output),
                                            OCL_ARGUMENTS(job),
                                            .groups = ocl_groups_for(plan, count)});
}

static ocl_value *blend_along(ocl_plan *plan, rn_resampling *pass, int axis, ocl_value *input)
{
    ocl_value *output = ocl_scratch(plan, RN_F32, 0);
    if (output == NULL) {
        return NULL;
    }

    output->tensor = input->tensor;
    output->tensor.data = NULL;
    output->tensor.shape[axis] = (int64_t)pass->output_size;
    pass->inner = rn_tensor_extent(&output->tensor, axis + 1, output->tensor.rank);
    launch_blend(plan, pass, input, output);
    return output;
}

/* The axes that shrink go first, so that no step is larger than both ends. */
static ocl_value *blend(ocl_plan *plan, resizing *job)
{
    ocl_value *current = plan->inputs[0];

    for (int grows = 0; grows <= 1; grows++) {
        for (int axis = 0; axis < plan->inputs[0]->tensor.rank && plan->status == RN_OK; axis++) {
            if (job->passes[axis].weights != NULL && (job->axes[axis].scale >= 1) == grows) {
                current = blend_along(plan, &job->passes[axis], axis, current);
            }
        }
    }
    return current;
}

static void plan_resize(ocl_plan *plan)
{
    const rn_resize_params *params = plan->node->params;
    const rn_tensor *input = &plan->inputs[0]->tensor;
    rn_plan engine = ocl_engine_plan(plan);
    resizing job = {0};
    ocl_plan_check(plan, rn_resize_resolve(plan->infer, job.axes));

    bool needs_remapping = false;
    for (int axis = 0; axis < input->rank && plan->status == RN_OK; axis++) {
        rn_resampling *pass = &job.passes[axis];
        if (job.axes[axis].scale < 1 || !rn_resize_keeps(&job.axes[axis])) {
            pass->dtype = input->dtype;
            pass->input_size = (size_t)input->shape[axis];
            pass->output_size = (size_t)job.axes[axis].output_size.constant;
            ocl_plan_check(plan, rn_resampling_plan(pass, &engine, &job.axes[axis]));
            needs_remapping |= pass->weights == NULL ||
                               pass->inside_end - pass->inside_begin < (int64_t)pass->output_size;
        }
    }

    ocl_value *blended = blend(plan, &job);
    const rn_tensor filler = {RN_F32, .data = (void *)&params->extrapolation_value};
    if (plan->status == RN_OK && needs_remapping) {
        plan_remapping(plan, blended, &(remapping){source_of_resizing, &job, &filler});
    } else if (plan->status == RN_OK) {
        ocl_view(plan, plan->outputs[0], blended, 0);
    }
}

static const char *refuse_resize(const rn_node *node)
{
    bool blends = ((const rn_resize_params *)node->params)->mode != RN_RESIZE_NEAREST;
    return blends && node->inputs[0]->fact.dtype != RN_F32 ? "the device interpolates only float32"
                                                           : NULL;
}

const ocl_operator ocl_remap_operators[] = {
    {RN_ID(pad), OCL_ANY_NUMBER, ~OCL_BIT(0), .plan = plan_pad},
    {RN_ID(resize), OCL_ANY_NUMBER, ~OCL_BIT(0), .refuse = refuse_resize, .plan = plan_resize},
    {0},
};
