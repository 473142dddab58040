/* Splits a convolution into passes, and packs or unpacks the weights of each. */
#include "ops/kernels/conv_pass.h"

#include "ops/kernels/frozen.h"
#include "ops/kernels/quad_gemm.h"
#include "ops/kernels/summation.h"

#include <math.h>
#include <string.h>

enum {
    FLOATS_PER_TASK = 1 << 14
};

/* The x below `modulus` for which x * factor leaves 1, by Euclid's method. They share no divisor.
 */
static int64_t modular_inverse(int64_t factor, int64_t modulus)
{
    int64_t inverse = 0;
    int64_t next = 1;

    for (int64_t larger = modulus, smaller = factor % modulus; smaller != 0;) {
        int64_t rest = larger % smaller;
        int64_t following = inverse - larger / smaller * next;
        larger = smaller;
        smaller = rest;
        inverse = next;
        next = following;
    }
    return inverse < 0 ? inverse + modulus : inverse;
}

/* Finds the taps t of one axis for which t * dilation has the pass's phase: one in each period. */
static void find_phase_taps(const rn_taps *whole, int axis, rn_conv_pass *pass)
{
    int64_t stride = whole->strides[axis];
    int64_t dilation = whole->dilations[axis];
    int64_t common = rn_gcd(stride, dilation);
    int64_t period = stride / common;

    int64_t first =
        pass->phase[axis] / common * modular_inverse(dilation / common, period) % period;
    bool has_taps = pass->phase[axis] % common == 0 && first < whole->kernel[axis];
    int64_t count = has_taps ? rn_ceil_div(whole->kernel[axis] - first, period) : 0;
    int64_t tap = has_taps ? first + (count - 1) * period : 0;

    pass->taps.kernel[axis] = count;
    pass->taps.strides[axis] = 1;
    pass->taps.dilations[axis] = dilation / common;
    pass->last_tap[axis] = tap;
    pass->reach[axis] = tap * dilation / stride;
}

/* Fills in a pass from its phase. */
static void describe_pass(const rn_conv_shape *shape, rn_conv_pass *pass)
{
    pass->taps = shape->taps;
    pass->phases = 1;

    for (int axis = 0; shape->transposed && axis < shape->taps.rank; axis++) {
        find_phase_taps(&shape->taps, axis, pass);
    }

    /* The phases before the kernel's remainder have one tap more than the rest. */
    if (rn_conv_merges_phases(shape)) {
        int last = shape->taps.rank - 1;
        int64_t stride = shape->taps.strides[last];
        int64_t longer = shape->taps.kernel[last] % stride;
        pass->phases = (pass->phase[last] < longer ? longer : stride) - pass->phase[last];
    }
}

static bool next_phase(const rn_conv_shape *shape, rn_conv_pass *pass)
{
    pass->phase[shape->taps.rank - 1] += pass->phases - 1;
    return shape->transposed && rn_box_step(pass->phase, shape->taps.strides, shape->taps.rank);
}

rn_conv_kernel rn_conv_choose_kernel(const rn_kernels *kernels, const rn_conv_shape *shape)
{
    size_t lanes = kernels->lanes;
    size_t taps = rn_box_volume(shape->taps.kernel, shape->taps.rank);
    size_t depth = rn_size_mul(taps, shape->in_channels / shape->groups);
    if (shape->transposed || taps == 1) {
        return RN_CONV_BY_TILES;
    }

    if (shape->groups > 1) {
        bool has_quads = shape->in_channels == shape->groups * RN_QUAD &&
                         shape->out_channels == shape->in_channels;
        return has_quads && depth <= RN_SUM_BLOCK ? RN_CONV_BY_QUADS : RN_CONV_BY_TILES;
    }

    /* A dot product must be long enough to repay joining its lanes. */
    const size_t least_vectors = 24;
    bool is_long = rn_conv_segment_length(shape) >= 2 * lanes && depth >= least_vectors * lanes;
    bool is_narrow = shape->out_channels <= lanes + lanes / 2;
    return is_narrow && is_long && depth <= RN_SUM_BLOCK * lanes ? RN_CONV_BY_DOTS
                                                                 : RN_CONV_BY_TILES;
}

/* The strides are those of an ordinary convolution's weights. */
static rn_matrix pass_matrix(const rn_kernels *kernels, const rn_conv_shape *shape,
                             const rn_conv_pass *pass)
{
    bool shares_vectors =
        rn_conv_is_depthwise(shape) || rn_conv_choose_kernel(kernels, shape) == RN_CONV_BY_QUADS;
    size_t taps = rn_box_volume(pass->taps.kernel, pass->taps.rank);
    size_t groups = shares_vectors ? 1 : shape->groups;
    size_t k = rn_size_mul(taps, shape->in_channels / shape->groups);
    size_t n = rn_size_mul(shape->out_channels / groups, (size_t)pass->phases);

    return (rn_matrix){
        .k = k,
        .n = n,
        .row_stride = 1,
        .column_stride = k,
        .groups = groups,
        .group_stride = k * n,
        .taps = taps,
    };
}

typedef struct {
    const rn_packed_conv *conv;
    const rn_conv_pass *pass;
    char *weights; /* in ONNX's order */
    bool unpacks;
} transposed_job;

/* Where a tap of the pass stands in the whole kernel. */
static size_t whole_tap(const rn_taps *whole, const rn_conv_pass *pass, const int64_t *tap)
{
    int64_t index = 0;
    for (int axis = 0; axis < whole->rank; axis++) {
        int64_t period = pass->taps.dilations[axis] * whole->strides[axis] / whole->dilations[axis];
        index = index * whole->kernel[axis] + pass->last_tap[axis] - tap[axis] * period;
    }
    return (size_t)index;
}

/* Moves the weights that join one input channel, through one tap, to every output. */
static void move_transposed_row(const transposed_job *job, size_t channel, size_t tap_index,
                                size_t source_tap)
{
    const rn_conv_shape *shape = &job->conv->shape;
    const rn_weights *weights = &job->pass->weights;
    size_t width = job->conv->kernels->pack->panel_width;
    size_t inputs = shape->in_channels / shape->groups;
    size_t outputs = shape->out_channels / shape->groups;
    size_t taps = rn_box_volume(shape->taps.kernel, shape->taps.rank);

    size_t column =
        weights->depthwise ? channel : channel / inputs * rn_size_round_up(weights->n, width);
    size_t row = column / width * weights->k + tap_index * inputs + channel % inputs;
    size_t lane = column % width;

    for (size_t phase = 0; phase < (size_t)job->pass->phases; phase++) {
        for (size_t output = 0; output < outputs; output++) {
            size_t index = (channel * outputs + output) * taps + source_tap + phase;
            void *plain = job->weights + index * sizeof(float);
            void *packed = (float *)weights->panels + row * width + lane;
            memcpy(job->unpacks ? plain : packed, job->unpacks ? packed : plain, sizeof(float));

            if (++lane == width) {
                lane = 0;
                row += weights->k;
            }
        }
    }
}

static void move_transposed_channels(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const transposed_job *job = context;
    const rn_taps *taps = &job->pass->taps;
    size_t tap_count = rn_box_volume(taps->kernel, taps->rank);

    for (size_t channel = begin; channel < end; channel++) {
        int64_t tap[RN_MAX_WINDOW_RANK] = {0};
        for (size_t i = 0; i < tap_count; i++) {
            move_transposed_row(job, channel, i, whole_tap(&job->conv->shape.taps, job->pass, tap));
            rn_box_step(tap, taps->kernel, taps->rank);
        }
    }
}

static void move_transposed(rn_workers *workers, transposed_job job)
{
    size_t taps = rn_box_volume(job.pass->taps.kernel, job.pass->taps.rank);
    size_t grain = FLOATS_PER_TASK / RN_MAX(taps * job.pass->weights.n, 1);
    rn_workers_for(workers, job.conv->shape.in_channels, grain, move_transposed_channels, &job);
}

/* Each output's weights stay together, but go from the order [channel][tap] to [tap][channel]. */
static void move_narrow(const rn_packed_conv *conv, const rn_weights *packed, char *weights,
                        bool unpacks)
{
    size_t channels = conv->shape.in_channels;
    size_t taps = packed->k / channels;

    for (float *column = (float *)packed->panels; column < packed->panels + packed->n * packed->k;
         column += packed->k) {
        for (size_t channel = 0; channel < channels; channel++) {
            for (size_t tap = 0; tap < taps; tap++, weights += sizeof(float)) {
                void *own = column + tap * channels + channel;
                memcpy(unpacks ? weights : own, unpacks ? own : weights, sizeof(float));
            }
        }
    }
}

static bool are_finite(const float *weights, size_t count)
{
    int misfits = 0;
    for (size_t i = 0; i < count; i++) {
        misfits |= !(fabsf(weights[i]) < INFINITY);
    }
    return misfits == 0;
}

/*
 * Only a long window has enough taps in the padding to repay looking through the weights. Any is
 * long beside the first of three axes, which is often a few frames or slices.
 */
static bool can_skip_padding(const rn_packed_conv *conv)
{
    const int64_t least_reach = 4;
    const rn_taps *taps = &conv->shape.taps;
    const rn_weights *weights = &conv->passes[0].weights;

    bool is_long = taps->rank > 2 && taps->kernel[0] > 1;
    for (int axis = 0; axis < taps->rank; axis++) {
        is_long |= (taps->kernel[axis] - 1) * taps->dilations[axis] >= least_reach;
    }
    if (!is_long || conv->shape.transposed || conv->kernel != RN_CONV_BY_TILES) {
        return false;
    }

    size_t columns = rn_size_round_up(weights->n, conv->kernels->pack->panel_width);
    return are_finite(weights->panels, weights->groups * columns * weights->k);
}

/* Returns the number of bytes that it filled. */
static size_t pack_pass(const rn_packed_conv *conv, rn_workers *workers, rn_conv_pass *pass,
                        const void *source, void *panels)
{
    const rn_conv_shape *shape = &conv->shape;
    rn_matrix matrix = pass_matrix(conv->kernels, shape, pass);
    matrix.data = source;
    size_t size = rn_pack_size(conv->kernels, &matrix);
    pass->weights =
        (rn_weights){panels, matrix.k, matrix.n, matrix.groups, rn_conv_is_depthwise(shape)};

    if (conv->kernel == RN_CONV_BY_DOTS) {
        move_narrow(conv, &pass->weights, (void *)source, false);
    } else if (!shape->transposed) {
        rn_pack(conv->kernels, workers, &matrix, panels);
    } else if (size > 0) {
        memset(panels, 0, size);
        move_transposed(workers, (transposed_job){conv, pass, .weights = (void *)source});
    }
    return size;
}

size_t rn_conv_padding_size(const rn_conv_shape *shape)
{
    size_t size = rn_size_mul(rn_conv_segment_length(shape), sizeof(float));
    return rn_size_round_up(size, RN_ALIGNMENT);
}

/* The parts of the packed block, in order, in bytes. */
typedef struct {
    size_t header;
    size_t zeros;
    size_t panels;
} packed_layout;

static packed_layout lay_out(const rn_kernels *kernels, const rn_conv_shape *shape)
{
    packed_layout layout = {.header = sizeof(rn_packed_conv)};

    rn_conv_pass pass = {0};
    do {
        describe_pass(shape, &pass);
        rn_matrix matrix = pass_matrix(kernels, shape, &pass);
        layout.header += sizeof pass;
        layout.panels = rn_size_add(layout.panels, rn_pack_size(kernels, &matrix));
    } while (next_phase(shape, &pass));

    layout.zeros = rn_conv_padding_size(shape);
    layout.header = rn_size_round_up(layout.header, RN_ALIGNMENT);
    return layout;
}

size_t rn_conv_packed_size(const rn_kernels *kernels, const rn_conv_shape *shape)
{
    packed_layout layout = lay_out(kernels, shape);
    return rn_size_add(rn_size_add(layout.header, layout.zeros), layout.panels);
}

const rn_packed_conv *rn_conv_pack(const rn_kernels *kernels, rn_workers *workers,
                                   const rn_conv_shape *shape, const void *weights, void *memory)
{
    packed_layout layout = lay_out(kernels, shape);
    char *zeros = (char *)memory + layout.header;
    char *panels = zeros + layout.zeros;

    rn_packed_conv *conv = memory;
    *conv = (rn_packed_conv){
        .kernels = kernels,
        .shape = *shape,
        .padding.segment = memset(zeros, 0, layout.zeros),
        .kernel = rn_conv_choose_kernel(kernels, shape),
    };

    rn_conv_pass pass = {0};
    do {
        describe_pass(shape, &pass);
        panels += pack_pass(conv, workers, &pass, weights, panels);
        conv->passes[conv->pass_count++] = pass;
    } while (next_phase(shape, &pass));

    conv->skips_padding = can_skip_padding(conv);
    return conv;
}

void rn_conv_unpack(const rn_packed_conv *conv, rn_workers *workers, void *target)
{
    for (size_t i = 0; i < conv->pass_count; i++) {
        const rn_conv_pass *pass = &conv->passes[i];
        if (conv->shape.transposed) {
            move_transposed(workers, (transposed_job){conv, pass, target, .unpacks = true});
        } else if (conv->kernel == RN_CONV_BY_DOTS) {
            move_narrow(conv, &pass->weights, target, true);
        } else {
            rn_matrix matrix = pass_matrix(conv->kernels, &conv->shape, pass);
            rn_unpack(conv->kernels, workers, &matrix, pass->weights.panels, target);
        }
    }
}

static void list_taps(rn_members *members, const void *object)
{
    const rn_taps *taps = object;
    RN_LIST_NUMBER(members, taps, rank);
    RN_LIST_NUMBERS(members, taps, kernel, taps->rank);
    RN_LIST_NUMBERS(members, taps, strides, taps->rank);
    RN_LIST_NUMBERS(members, taps, dilations, taps->rank);
}

static const rn_type taps_type = RN_STRUCT_TYPE(rn_taps, list_taps);

static void list_conv_shape(rn_members *members, const void *object)
{
    const rn_conv_shape *shape = object;
    RN_LIST_MEMBER(members, shape, taps, &taps_type);
    RN_LIST_NUMBER(members, shape, groups);
    RN_LIST_NUMBER(members, shape, in_channels);
    RN_LIST_NUMBER(members, shape, out_channels);
    RN_LIST_NUMBER(members, shape, transposed);
}

const rn_type rn_conv_shape_type = RN_STRUCT_TYPE(rn_conv_shape, list_conv_shape);

static void list_pass(rn_members *members, const void *object)
{
    const rn_conv_pass *pass = object;
    RN_LIST_MEMBER(members, pass, weights, &rn_weights_type);
    RN_LIST_MEMBER(members, pass, taps, &taps_type);
    RN_LIST_NUMBERS(members, pass, phase, pass->taps.rank);
    RN_LIST_NUMBERS(members, pass, last_tap, pass->taps.rank);
    RN_LIST_NUMBERS(members, pass, reach, pass->taps.rank);
    RN_LIST_NUMBER(members, pass, phases);
}

static const rn_type pass_type = RN_STRUCT_TYPE(rn_conv_pass, list_pass);

static void list_packed_conv(rn_members *members, const void *object)
{
    const rn_packed_conv *conv = object;
    RN_LIST_POINTER(members, conv, kernels, &rn_kernels_type, 1);
    RN_LIST_MEMBER(members, conv, shape, &rn_conv_shape_type);
    RN_LIST_PACKED(members, conv, padding.segment);
    RN_LIST_NUMBER(members, conv, padding.byte);
    RN_LIST_NUMBER(members, conv, kernel);
    RN_LIST_NUMBER(members, conv, skips_padding);
    RN_LIST_NUMBER(members, conv, pass_count);
    RN_LIST_ARRAY(members, conv, passes, &pass_type, conv->pass_count);
}

const rn_type rn_packed_conv_type = RN_STRUCT_TYPE(rn_packed_conv, list_packed_conv);
