/* Tabulates an interpolation filter for one axis, and applies it. */
#include "ops/movement/resample.h"

#include "ops/kernels/elementwise.h"
#include "ops/kernels/transpose.h"
#include "ops/movement/indexing.h"

#include <math.h>

enum {
    GRAIN = 16 * 1024, /* the multiplications that are worth handing to a thread */
    SHORTEST_KERNEL_ROW = 8,
    COLOURS = 3,
};

typedef struct {
    const rn_resize_params *params;
    double radius;  /* in input elements */
    double squeeze; /* below 1 when antialiasing has widened the filter */
} filter;

static filter filter_for(const rn_resize_params *params, const rn_resize_axis *axis)
{
    double squeeze = params->antialias ? fmin(axis->scale, 1) : 1;
    return (filter){params, (params->mode == RN_RESIZE_CUBIC ? 2 : 1) / squeeze, squeeze};
}

/* A triangle, or Keys' cubic. */
static double weight_at(const filter *shape, double offset)
{
    double distance = fabs(offset) * shape->squeeze;
    if (shape->params->mode == RN_RESIZE_LINEAR) {
        return fmax(1 - distance, 0);
    }

    double slope = shape->params->cubic_coeff_a;
    if (distance <= 1) {
        return ((slope + 2) * distance - (slope + 3)) * distance * distance + 1;
    }
    return distance < 2 ? slope * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

/* Fills zeroed `weights` for the `count` inputs under the filter, and returns the first of those.
 */
static size_t weigh_window(const rn_resampling *pass, const filter *shape, double coordinate,
                           double *weights, size_t *count)
{
    /* Counted from the nearest element, nothing rounds by where a stream's window starts. */
    int64_t whole = (int64_t)floor(coordinate);
    double fraction = coordinate - (double)whole;

    int64_t last = (int64_t)pass->input_size - 1;
    int64_t lowest = whole + (int64_t)floor(fraction - shape->radius) + 1;
    int64_t end = lowest + (int64_t)ceil(2 * shape->radius);
    int64_t first = rn_clamp(lowest, 0, last);
    *count = (size_t)(rn_clamp(end - 1, 0, last) - first + 1);

    /* Past its ends the input repeats its edge, which therefore takes those weights too. */
    double total = 0;
    for (int64_t place = lowest; place < end; place++) {
        int64_t inside = rn_clamp(place, 0, last);
        if (inside == place || !shape->params->exclude_outside) {
            double weight = weight_at(shape, (double)(place - whole) - fraction);
            weights[inside - first] += weight;
            total += weight;
        }
    }

    for (size_t tap = 0; tap < *count && total != 0; tap++) {
        weights[tap] /= total;
    }
    return (size_t)first;
}

static bool is_inside(const rn_resize_params *params, const rn_resize_axis *axis, int64_t index)
{
    if (params->coordinate_transformation_mode != RN_RESIZE_TF_CROP_AND_RESIZE) {
        return true;
    }

    double coordinate = rn_resize_coordinate(params, axis, index);
    return coordinate >= 0 && coordinate <= (double)(axis->input_size.constant - 1);
}

rn_status rn_resampling_plan(rn_resampling *pass, rn_plan *ctx, const rn_resize_axis *axis)
{
    const rn_resize_params *params = ctx->params;
    bool blends = params->mode != RN_RESIZE_NEAREST;
    filter shape = filter_for(params, axis);
    pass->taps = blends ? (size_t)fmin(ceil(2 * shape.radius), (double)pass->input_size) : 0;

    size_t *firsts = RN_PLAN_NEW(ctx, size_t, pass->output_size);
    size_t *counts = RN_PLAN_NEW(ctx, size_t, blends ? pass->output_size : 0);
    double *weights = RN_PLAN_NEW(ctx, double, rn_size_mul(pass->output_size, pass->taps));
    if (firsts == NULL || counts == NULL || weights == NULL) {
        return RN_FAIL_MEMORY();
    }

    pass->firsts = firsts;
    pass->counts = counts;
    pass->weights = blends ? weights : NULL;
    pass->inside_begin = 0;
    pass->inside_end = 0;

    for (int64_t i = 0; i < (int64_t)pass->output_size; i++) {
        if (!is_inside(params, axis, i)) {
            continue;
        }
        pass->inside_begin = pass->inside_end == 0 ? i : pass->inside_begin;
        pass->inside_end = i + 1;

        if (blends) {
            double coordinate = rn_resize_coordinate(params, axis, i);
            firsts[i] = weigh_window(pass, &shape, coordinate, weights + (size_t)i * pass->taps,
                                     &counts[i]);
        } else {
            int64_t nearest = rn_resize_nearest(params, axis, i);
            firsts[i] = (size_t)rn_clamp(nearest, 0, (int64_t)pass->input_size - 1);
        }
    }

    pass->doubles_words = !blends && pass->output_size == 2 * pass->input_size &&
                          pass->inner == 1 && rn_dtype_size(pass->dtype) == sizeof(float);
    for (size_t i = 0; pass->doubles_words && i < pass->output_size; i++) {
        pass->doubles_words = firsts[i] == i / 2;
    }
    return RN_OK;
}

/* The outputs from `begin` up to `end` of one group, whose pointers these are. */
typedef struct {
    void *target;
    const void *source;
    size_t begin;
    size_t end;
} stretch;

/* The plain form of blend_floats. */
static void blend_doubles(const rn_resampling *pass, stretch part)
{
    for (size_t i = part.begin; i < part.end; i++) {
        double *target = (double *)part.target + i * pass->inner;
        const double *source = (const double *)part.source + pass->firsts[i] * pass->inner;

        for (size_t j = 0; j < pass->inner; j++) {
            double sum = 0;
            for (size_t tap = 0; tap < pass->counts[i]; tap++) {
                sum += pass->weights[i * pass->taps + tap] * source[tap * pass->inner + j];
            }
            target[j] = sum;
        }
    }
}

static inline float blend_element(const float *source, size_t stride, const double *weights,
                                  size_t count)
{
    /* The two taps of a linear filter need no loop. */
    float sum = (float)weights[0] * source[0];
    if (count > 1) {
        sum += (float)weights[1] * source[stride];
    }
    for (size_t tap = 2; tap < count; tap++) {
        sum += (float)weights[tap] * source[tap * stride];
    }
    return sum;
}

/* Inlined, so that the usual sizes of `inner` are constants. */
static inline __attribute__((always_inline)) void blend_short_rows(const rn_resampling *pass,
                                                                   stretch part, size_t inner)
{
    for (size_t i = part.begin; i < part.end; i++) {
        const float *source = (const float *)part.source + pass->firsts[i] * inner;
        for (size_t j = 0; j < inner; j++) {
            ((float *)part.target)[i * inner + j] =
                blend_element(source + j, inner, pass->weights + i * pass->taps, pass->counts[i]);
        }
    }
}

static void blend_floats(const rn_resampling *pass, stretch part)
{
    if (pass->inner == 1) {
        blend_short_rows(pass, part, 1);
        return;
    }
    if (pass->inner == COLOURS) {
        blend_short_rows(pass, part, COLOURS);
        return;
    }
    if (pass->inner < SHORTEST_KERNEL_ROW) {
        blend_short_rows(pass, part, pass->inner);
        return;
    }

    for (size_t i = part.begin; i < part.end; i++) {
        pass->kernels->elementwise->blend((const float *)part.source +
                                              pass->firsts[i] * pass->inner,
                                          pass->weights + i * pass->taps, pass->counts[i],
                                          (float *)part.target + i * pass->inner, pass->inner);
    }
}

typedef struct {
    const rn_resampling *pass;
    void *target;
    const void *source;
} blend_job;

static void blend_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const blend_job *job = context;
    const rn_resampling *pass = job->pass;
    size_t row_size = pass->inner * rn_dtype_size(pass->dtype);

    for (size_t group = begin / pass->output_size; begin < end; group++) {
        size_t group_begin = group * pass->output_size;
        stretch part = {
            .target = (char *)job->target + group_begin * row_size,
            .source = (const char *)job->source + group * pass->input_size * row_size,
            .begin = begin - group_begin,
            .end = RN_MIN(end - group_begin, pass->output_size),
        };

        (pass->dtype == RN_F32 ? blend_floats : blend_doubles)(pass, part);
        begin = group_begin + part.end;
    }
}

static void double_words(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const blend_job *job = context;
    const float *source = (const float *)job->source + begin;
    job->pass->kernels->transpose->zip((float *)job->target + 2 * begin, source, source,
                                       end - begin);
}

rn_resampling rn_resampling_part(const rn_resampling *pass, size_t first, size_t count)
{
    rn_resampling part = *pass;
    part.output_size = count;
    part.firsts += first;
    part.doubles_words = false;
    if (pass->weights != NULL) {
        part.counts += first;
        part.weights += first * pass->taps;
    }
    return part;
}

void rn_resampling_run(const rn_resampling *pass, rn_workers *workers, void *target,
                       const void *source)
{
    blend_job job = {pass, target, source};
    if (pass->doubles_words) {
        rn_workers_for(workers, pass->groups * pass->input_size, GRAIN, double_words, &job);
        return;
    }

    /* A lone tap has all of the weight. */
    if (pass->taps > 1) {
        rn_workers_for(workers, pass->groups * pass->output_size,
                       GRAIN / (pass->inner * pass->taps), blend_range, &job);
        return;
    }

    rn_picking picking = {
        .target = target,
        .source = source,
        .positions = pass->firsts,
        .position_count = pass->output_size,
        .group_count = pass->groups,
        .source_group_blocks = pass->input_size,
        .block_size = pass->inner * rn_dtype_size(pass->dtype),
    };
    rn_pick(workers, &picking);
}
