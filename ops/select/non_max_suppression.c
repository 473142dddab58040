/* NonMaxSuppression: for each image and class, the best boxes that overlap no better one much. */
#include "ops/select/ranking.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

enum {
    BOXES,
    SCORES,
    MOST_PER_CLASS,
    IOU_THRESHOLD,
    SCORE_THRESHOLD,
    INPUT_COUNT,
};

enum {
    BOX_NUMBERS = 4,
    GROUP_BOXES = 8,
    RESULT_COLUMNS = 3, /* image, class and box */
    THREAD_GRAIN = 2 * 1024,
};

typedef struct {
    bool center_point_box;
} suppression_params;

static const rn_attr_spec suppression_attrs[] = {
    RN_ATTR_BOOL(suppression_params, center_point_box, false),
    {0},
};

static rn_status suppression_infer(rn_infer *ctx)
{
    const rn_fact *boxes = ctx->inputs[BOXES];
    const rn_fact *scores = ctx->inputs[SCORES];
    RN_REQUIRE(ctx, scores->rank == 3, "the scores must be [batch, classes, boxes]");

    rn_dim box_shape[] = {scores->shape[0], scores->shape[2], rn_dim_int(BOX_NUMBERS)};
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, boxes, box_shape, 3),
               "the boxes must be [batch, boxes, 4], for scores of [batch, classes, boxes]");
    for (int i = MOST_PER_CLASS; i < INPUT_COUNT; i++) {
        RN_REQUIRE(ctx, ctx->inputs[i] == NULL || rn_fact_count(ctx->inputs[i]) <= 1,
                   "input %d must be one number", i);
    }

    rn_dim shape[] = {rn_dim_opaque_size(ctx->dims), rn_dim_int(RESULT_COLUMNS)};
    return rn_infer_output(ctx, 0, RN_I64, shape, 2);
}

typedef struct {
    float low[2];
    float high[2];
    float area;
} box;

/* Kept boxes, side by side, so that a candidate meets them in vectors. The rest are zeros. */
typedef struct {
    float low[2][GROUP_BOXES];
    float high[2][GROUP_BOXES];
    float area[GROUP_BOXES];
} box_group;

/* A row is the scores of one class in one image. */
typedef struct {
    const rn_run *ctx;
    size_t classes;
    size_t box_count;
    size_t most;
    float iou_threshold;
    float score_threshold; /* NaN keeps all */

    size_t *kept;          /* [row][most] */
    size_t *kept_counts;   /* [row] */
    rn_ranked *heaps;      /* [thread][box_count] */
    box_group *kept_boxes; /* [thread][group_count] */
    size_t group_count;
} suppression_job;

static box read_box(const suppression_job *job, size_t image, size_t index)
{
    const suppression_params *params = job->ctx->params;
    const float *numbers = job->ctx->inputs[BOXES]->data;
    numbers += (image * job->box_count + index) * BOX_NUMBERS;

    box result = {.area = 1};
    for (int axis = 0; axis < 2; axis++) {
        float first = numbers[axis];
        float second = numbers[2 + axis];
        result.low[axis] = params->center_point_box ? first - second / 2 : RN_MIN(first, second);
        result.high[axis] = params->center_point_box ? first + second / 2 : RN_MAX(first, second);
        result.area *= result.high[axis] - result.low[axis];
    }
    return result;
}

static float overlap(const box *candidate, const box_group *group, int axis, size_t i)
{
    float high = RN_MIN(candidate->high[axis], group->high[axis][i]);
    float low = RN_MAX(candidate->low[axis], group->low[axis][i]);
    return RN_MAX(high, low) - low;
}

/* Boxes that share nothing give zero or NaN, which no threshold is below. */
static bool is_suppressed(const box *candidate, const box_group *kept, size_t count,
                          float threshold)
{
    for (size_t first = 0; first < count; first += GROUP_BOXES, kept++) {
        int suppressors = 0;
        for (size_t i = 0; i < GROUP_BOXES; i++) {
            float shared = overlap(candidate, kept, 0, i) * overlap(candidate, kept, 1, i);
            suppressors += shared / (candidate->area + kept->area[i] - shared) > threshold;
        }
        if (suppressors > 0) {
            return true;
        }
    }
    return false;
}

static void keep_box(const box *candidate, box_group *kept, size_t count)
{
    box_group *group = &kept[count / GROUP_BOXES];
    size_t i = count % GROUP_BOXES;
    if (i == 0) {
        *group = (box_group){0};
    }

    for (int axis = 0; axis < 2; axis++) {
        group->low[axis][i] = candidate->low[axis];
        group->high[axis][i] = candidate->high[axis];
    }
    group->area[i] = candidate->area;
}

/* Indices are complemented, so that the earlier of two equal scores comes off the heap first. */
static size_t rank_candidates(const suppression_job *job, size_t row, rn_ranked *heap)
{
    const rn_tensor *scores = job->ctx->inputs[SCORES];
    const float *row_scores = (const float *)scores->data + row * job->box_count;

    size_t count = 0;
    for (size_t i = 0; i < job->box_count; i++) {
        if (row_scores[i] > job->score_threshold || isnan(job->score_threshold)) {
            heap[count++] = (rn_ranked){rn_order_key(scores, row * job->box_count + i), ~i};
        }
    }
    rn_heap_build(heap, count);
    return count;
}

static void suppress_rows(void *context, size_t begin, size_t end, int thread)
{
    const suppression_job *job = context;
    rn_ranked *heap = job->heaps + (size_t)thread * job->box_count;
    box_group *kept_boxes = job->kept_boxes + (size_t)thread * job->group_count;

    for (size_t row = begin; row < end; row++) {
        size_t count = 0;
        size_t left = rank_candidates(job, row, heap);
        for (; left > 0 && count < job->most && rn_run_goes_on(job->ctx); left--) {
            size_t index = ~rn_heap_pop(heap, left).index;
            box candidate = read_box(job, row / job->classes, index);
            if (!is_suppressed(&candidate, kept_boxes, count, job->iou_threshold)) {
                keep_box(&candidate, kept_boxes, count);
                job->kept[row * job->most + count++] = index;
            }
        }
        job->kept_counts[row] = count;
    }
}

static rn_status write_kept(const suppression_job *job, size_t rows)
{
    int64_t shape[] = {0, RESULT_COLUMNS};
    for (size_t row = 0; row < rows; row++) {
        shape[0] += (int64_t)job->kept_counts[row];
    }
    RN_TRY(rn_run_allocate_output(job->ctx, 0, RN_I64, shape, 2));

    int64_t *result = job->ctx->outputs[0]->data;
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < job->kept_counts[row]; i++) {
            *result++ = (int64_t)(row / job->classes);
            *result++ = (int64_t)(row % job->classes);
            *result++ = (int64_t)job->kept[row * job->most + i];
        }
    }
    return RN_OK;
}

static double number_or(const rn_tensor *input, double fallback)
{
    return input != NULL && rn_tensor_count(input) > 0 ? rn_tensor_real(input, 0) : fallback;
}

static rn_status suppression_run(const rn_run *ctx)
{
    const int64_t *shape = ctx->inputs[SCORES]->shape;
    double most = number_or(ctx->inputs[MOST_PER_CLASS], 0);
    suppression_job job = {
        .ctx = ctx,
        .classes = (size_t)shape[1],
        .box_count = (size_t)shape[2],
        .most = (size_t)fmax(fmin(most, (double)shape[2]), 0),
        .iou_threshold = (float)number_or(ctx->inputs[IOU_THRESHOLD], 0),
        .score_threshold = (float)number_or(ctx->inputs[SCORE_THRESHOLD], NAN),
    };
    if (!(job.iou_threshold >= 0 && job.iou_threshold <= 1)) {
        return RN_FAIL(RN_BAD_INPUT, "iou_threshold is %g, but must be from 0 to 1",
                       (double)job.iou_threshold);
    }

    size_t rows = job.most > 0 ? (size_t)shape[0] * job.classes : 0;
    size_t threads = rows > 0 ? (size_t)rn_workers_count(ctx->machine->workers) : 0;
    job.kept = RN_ARENA_NEW(ctx->services->work, size_t, rows * job.most);
    job.kept_counts = RN_ARENA_NEW(ctx->services->work, size_t, rows);
    job.heaps = RN_ARENA_NEW(ctx->services->work, rn_ranked, threads * job.box_count);
    job.group_count = rn_size_pieces(job.most, GROUP_BOXES);
    job.kept_boxes = RN_ARENA_NEW(ctx->services->work, box_group, threads * job.group_count);
    if (job.kept == NULL || job.kept_counts == NULL || job.heaps == NULL ||
        job.kept_boxes == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_workers_for(ctx->machine->workers, rows, rn_workers_grain(THREAD_GRAIN, job.box_count),
                   suppress_rows, &job);
    return write_kept(&job, rows);
}

const rn_op rn_op_non_max_suppression = {
    .id = RN_ID(non_max_suppression),
    .name = "NonMaxSuppression",
    .first_opset = 10,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_SET(RN_F32), 0}, {RN_SET(RN_F32), 0}, {RN_INDICES, RN_OPTIONAL},
                 {RN_SET(RN_F32), RN_OPTIONAL}, {RN_SET(RN_F32), RN_OPTIONAL}),
    RN_OP_PARAMS(suppression_params, suppression_attrs),
    .infer = suppression_infer,
    .run = suppression_run,
};
