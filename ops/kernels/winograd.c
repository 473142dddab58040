/* Runs Winograd's method a block of tiles at a time, so that its steps meet in the cache. */
#include "ops/kernels/winograd_guard.h"
#include "runtime/base/part.h"

#include <string.h>

enum {
    /* What a block's inputs may take of the L2 cache, at their points. */
    BLOCK_BYTES = 192 * 1024,

    /* But all the weights pass by for each block, which takes this many tiles to pay for. */
    FEWEST_TILES = 24,

    /* Planes lie a cache line further apart than they need, or they would all fall in one set. */
    PLANE_GAP = RN_ALIGNMENT / sizeof(float),

    TASKS_PER_THREAD = 2,
};

static size_t plane_stride(const rn_winograd *conv)
{
    return rn_size_round_up(conv->depth, RN_WINOGRAD_PADDING) + PLANE_GAP;
}

static size_t most_tiles(const rn_winograd *conv)
{
    size_t tiles = BLOCK_BYTES / sizeof(float) / conv->planes / plane_stride(conv);
    tiles = RN_MIN(RN_MAX(tiles, FEWEST_TILES), RN_GEMM_BLOCK_ROWS);
    return tiles - tiles % conv->kernels->gemm->tile_rows;
}

/* With dilation, a tile's outputs lie as far apart as the taps do, and tiles interleave. */
typedef struct {
    int64_t image;                   /* with three axes, a slice of the output */
    int64_t first[RN_WINOGRAD_AXES]; /* output */
    rn_tile_positions unfinished;    /* outputs */
    rn_tile_verdict verdict;         /* on those, in this round */
} tile;

/* A thread's scratch. The floats are the tiles' inputs and then their sums, by tile and plane. */
typedef struct {
    size_t block; /* whose first round it holds the inputs of */
    bool is_finite;
    size_t tile_count;
    tile tiles[RN_GEMM_BLOCK_ROWS];
    _Alignas(RN_ALIGNMENT) float floats[];
} workspace;

static size_t workspace_size(const rn_winograd *conv)
{
    size_t floats =
        rn_size_mul(most_tiles(conv) * conv->planes, plane_stride(conv) + RN_WINOGRAD_COLUMNS);
    return rn_size_add(sizeof(workspace), rn_size_mul(floats, sizeof(float)));
}

size_t rn_winograd_scratch_size(const rn_winograd *conv, int threads)
{
    return rn_size_mul(workspace_size(conv), (size_t)threads);
}

/* One of the method's axes, in a problem. Steps count positions. */
typedef struct {
    int64_t input_size;
    int64_t output_size;
    int64_t pad;
    int64_t input_step;
    int64_t output_step;
} extent;

typedef struct {
    const rn_winograd *conv;
    const rn_epilogue *epilogue;
    const rn_window_problem *problem;
    char *scratch;

    extent extents[RN_WINOGRAD_AXES];
    int64_t tiles[RN_WINOGRAD_AXES];
    size_t first_tile; /* of the workers' part */
    size_t tile_count;

    /* A task is one of the blocks of tiles, by one of the ranges of columns. */
    size_t blocks;
    size_t ranges;
} winograd_job;

static workspace *workspace_of(const winograd_job *job, int thread)
{
    return (workspace *)(job->scratch + (size_t)thread * workspace_size(job->conv));
}

static tile place_tile(const winograd_job *job, size_t index)
{
    tile place = {0};
    place.image = (int64_t)rn_box_point(index, job->tiles, RN_WINOGRAD_AXES, place.first);

    size_t outputs[RN_WINOGRAD_AXES];
    for (int i = 0; i < RN_WINOGRAD_AXES; i++) {
        const rn_winograd_axis *axis = &job->conv->axes[i];
        int64_t phase = axis->dilation > 1 ? place.first[i] % axis->dilation : 0;
        place.first[i] = (place.first[i] - phase) * (int64_t)axis->outputs + phase;

        outputs[i] = axis->outputs;
        while (place.first[i] + (int64_t)(outputs[i] - 1) * axis->dilation >=
               job->extents[i].output_size) {
            outputs[i]--;
        }
    }

    place.unfinished = rn_tile_box(job->conv, outputs[0], outputs[1]);
    return place;
}

/* The image, or the slice of one, that a tile reads through a tap of the first of three axes. */
static const float *source_of(const winograd_job *job, const tile *place, size_t slice)
{
    const rn_window_problem *problem = job->problem;
    const rn_conv_shape *shape = &job->conv->shape;
    int64_t image = place->image;

    if (shape->taps.rank > RN_WINOGRAD_AXES) {
        int64_t along = image % problem->output_size[0] * shape->taps.strides[0] +
                        (int64_t)slice * shape->taps.dilations[0] - problem->pads[0];
        if (along < 0 || along >= problem->input_size[0]) {
            return NULL;
        }
        image = image / problem->output_size[0] * problem->input_size[0] + along;
    }

    int64_t position = image * job->extents[0].input_size * job->extents[1].input_size;
    return problem->input + (size_t)position * shape->in_channels;
}

static const float *input_at(const winograd_job *job, const tile *place, const float *source,
                             size_t outer, size_t inner)
{
    const extent *extents = job->extents;
    int64_t position = 0;

    for (int i = 0; i < RN_WINOGRAD_AXES; i++) {
        int64_t along = place->first[i] +
                        (int64_t)(i == 0 ? outer : inner) * job->conv->axes[i].dilation -
                        extents[i].pad;
        if (along < 0 || along >= extents[i].input_size) {
            return job->conv->zeros;
        }
        position += along * extents[i].input_step;
    }
    return source + (size_t)position * job->conv->shape.in_channels;
}

/* Takes one slice's inputs to the points of the inner axis, and raises the magnitudes to theirs. */
static void spread_lines(const winograd_job *job, const tile *place, size_t slice, float *planes,
                         float *magnitudes)
{
    const rn_winograd *conv = job->conv;
    size_t points = conv->axes[1].points;
    size_t channels = conv->shape.in_channels;
    size_t stride = plane_stride(conv);
    const float *source = source_of(job, place, slice);
    rn_tile_positions needed = source != NULL ? rn_tile_inputs_of(conv, place->unfinished) : 0;

    for (size_t outer = 0; outer < conv->axes[0].points; outer++) {
        const float *inputs[RN_MOST_POINTS];
        for (size_t inner = 0; inner < points; inner++, needed >>= 1) {
            inputs[inner] =
                (needed & 1) != 0 ? input_at(job, place, source, outer, inner) : conv->zeros;
        }
        conv->kernels->winograd->measure(points, inputs, conv->gains + slice * channels,
                                         magnitudes + outer * points, channels);
        conv->kernels->winograd->spread(
            points, inputs, planes + outer * points * stride + slice * channels, stride, channels);
    }
}

/* Takes what the unfinished outputs read to the points, and judges those outputs. */
static void spread_tile(const winograd_job *job, tile *place, float *planes)
{
    const rn_winograd *conv = job->conv;
    size_t outer_points = conv->axes[0].points;
    size_t inner_points = conv->axes[1].points;
    size_t stride = plane_stride(conv);

    float magnitudes[RN_MOST_PLANES];
    memset(magnitudes, 0, conv->planes * sizeof(float));
    for (size_t slice = 0; slice < conv->slices; slice++) {
        spread_lines(job, place, slice, planes, magnitudes);
    }

    for (size_t inner = 0; outer_points > 1 && inner < inner_points; inner++) {
        const float *inputs[RN_MOST_POINTS];
        for (size_t outer = 0; outer < outer_points; outer++) {
            inputs[outer] = planes + (outer * inner_points + inner) * stride;
        }
        conv->kernels->winograd->spread(outer_points, inputs, planes + inner * stride,
                                        inner_points * stride, conv->depth);
    }
    place->verdict = rn_tile_judge(conv, place->unfinished, magnitudes);
}

/* Up to RN_WINOGRAD_COLUMNS output channels. */
typedef struct {
    size_t first;
    size_t count;
    size_t stride; /* of their sums: whole panels */
} column_range;

/* Finishes those outputs in one line of a tile that the verdict allows. */
static void store_line(const winograd_job *job, const tile *place, size_t line,
                       column_range columns, float *sums)
{
    const rn_winograd *conv = job->conv;
    const rn_winograd_axis *axes = conv->axes;
    const extent *extents = job->extents;
    const float *residual = job->problem->residual;

    rn_epilogue epilogue = *job->epilogue;
    epilogue.bias = epilogue.bias != NULL ? epilogue.bias + columns.first : NULL;

    int64_t position =
        place->image * extents[0].output_size * extents[1].output_size +
        (place->first[0] + (int64_t)line * axes[0].dilation) * extents[0].output_step +
        place->first[1] * extents[1].output_step;
    rn_tile_positions zero = place->verdict.zero >> line * axes[1].points;
    rn_tile_positions allowed = zero | place->verdict.accurate >> line * axes[1].points;

    for (size_t i = 0; i < axes[1].outputs; i++, sums += columns.stride) {
        if ((zero >> i & 1) != 0) {
            memset(sums, 0, columns.count * sizeof(float));
        }
        if ((allowed >> i & 1) != 0) {
            size_t offset = (size_t)position * conv->shape.out_channels + columns.first;
            conv->kernels->epilogue->apply(&epilogue, sums,
                                           residual != NULL ? residual + offset : NULL,
                                           job->problem->output + offset, columns.count);
        }
        position += axes[1].dilation * extents[1].output_step;
    }
}

static bool gather_tile(const winograd_job *job, const tile *place, column_range columns,
                        float *sums)
{
    const rn_winograd_axis *axes = job->conv->axes;
    const struct rn_winograd_kernels *kernels = job->conv->kernels->winograd;
    size_t line_stride = axes[1].points * columns.stride;
    bool is_finite = true;

    for (size_t inner = 0; axes[0].points > 1 && inner < axes[1].points; inner++) {
        is_finite &=
            kernels->gather(&axes[0], sums + inner * columns.stride, line_stride, columns.stride);
    }

    for (size_t line = 0; place->unfinished >> line * axes[1].points != 0; line++) {
        float *line_sums = sums + line * line_stride;
        is_finite &= kernels->gather(&axes[1], line_sums, columns.stride, columns.stride);
        store_line(job, place, line, columns, line_sums);
    }
    return is_finite;
}

/* The planes are the groups of one product. */
static void multiply_planes(const rn_winograd *conv, column_range columns, rn_gemm_rows *rows,
                            float *sums)
{
    size_t k = conv->depth;
    const float *panels = conv->panels + columns.first * conv->planes * k;
    rn_gemm gemm = {conv->kernels, .weights = {panels, k, columns.stride, conv->planes, false}};

    for (size_t row = 0; row < rows->count; row++) {
        rows->outputs[row] = sums + row * conv->planes * columns.stride;
    }
    for (size_t plane = 0; plane < conv->planes; plane++) {
        conv->kernels->gemm->multiply(&gemm, rows, plane, 0, columns.stride);
    }
}

static size_t block_start(const winograd_job *job, size_t block)
{
    size_t unit = job->conv->kernels->gemm->tile_rows;
    return RN_MIN(rn_size_pieces(job->tile_count, unit) * block / job->blocks * unit,
                  job->tile_count);
}

static float *planes_of(const winograd_job *job, workspace *space, size_t row)
{
    return space->floats + row * job->conv->planes * plane_stride(job->conv);
}

static void spread_block(const winograd_job *job, workspace *space, size_t block)
{
    size_t first = block_start(job, block);
    space->block = block;
    space->tile_count = block_start(job, block + 1) - first;

    for (size_t row = 0; row < space->tile_count; row++) {
        space->tiles[row] = place_tile(job, job->first_tile + first + row);
        spread_tile(job, &space->tiles[row], planes_of(job, space, row));
    }
}

/* Readies the next round, for the tiles that have outputs left. False if there are none. */
static bool spread_unfinished(const winograd_job *job, workspace *space)
{
    size_t count = 0;
    for (size_t row = 0; row < space->tile_count; row++) {
        tile next = space->tiles[row];
        next.unfinished &= ~(next.verdict.accurate | next.verdict.zero);

        if (next.unfinished != 0) {
            spread_tile(job, &next, planes_of(job, space, count));
            space->tiles[count++] = next;
        }
    }

    if (count > 0) {
        space->block = SIZE_MAX;
        space->tile_count = count;
    }
    return count > 0;
}

/* Computes one of the ranges of columns, for the tiles that have been spread. */
static void run_round(const winograd_job *job, workspace *space, size_t range)
{
    const rn_winograd *conv = job->conv;

    const float *inputs[RN_GEMM_BLOCK_ROWS];
    rn_gemm_rows rows;
    rows.first = 0;
    rows.count = space->tile_count;
    rows.segment_length = plane_stride(conv);
    rows.inputs = inputs;
    rows.padding = NULL;
    rows.residuals[0] = NULL;
    for (size_t row = 0; row < rows.count; row++) {
        inputs[row] = planes_of(job, space, row);
    }

    size_t pieces = rn_size_pieces(conv->shape.out_channels, RN_WINOGRAD_COLUMNS);
    for (size_t piece = pieces * range / job->ranges; piece < pieces * (range + 1) / job->ranges;
         piece++) {
        column_range columns = {.first = piece * RN_WINOGRAD_COLUMNS};
        columns.count = RN_MIN(conv->shape.out_channels - columns.first, RN_WINOGRAD_COLUMNS);
        columns.stride = rn_size_round_up(columns.count, conv->kernels->pack->panel_width);

        multiply_planes(conv, columns, &rows, planes_of(job, space, rows.count));
        for (size_t row = 0; row < rows.count; row++) {
            space->is_finite &= gather_tile(job, &space->tiles[row], columns, rows.outputs[row]);
        }
    }
}

static void run_task(void *context, size_t task, int thread)
{
    const winograd_job *job = context;
    workspace *space = workspace_of(job, thread);

    if (space->block != task / job->ranges) {
        spread_block(job, space, task / job->ranges);
    }
    do {
        run_round(job, space, task % job->ranges);
    } while (space->is_finite && spread_unfinished(job, space));
}

static void measure_axes(winograd_job *job)
{
    const rn_window_problem *problem = job->problem;
    int last = job->conv->shape.taps.rank - 1;
    job->tile_count =
        problem->batch * (last == RN_WINOGRAD_AXES ? (size_t)problem->output_size[0] : 1);

    for (int i = 0; i < RN_WINOGRAD_AXES; i++) {
        const rn_winograd_axis *axis = &job->conv->axes[i];
        extent *sizes = &job->extents[i];
        *sizes = (extent){1, 1, 0, 1, 1};

        if (axis->source >= 0) {
            sizes->input_size = problem->input_size[axis->source];
            sizes->output_size = problem->output_size[axis->source];
            sizes->pad = problem->pads[axis->source];
            sizes->input_step = axis->source < last ? problem->input_size[last] : 1;
            sizes->output_step = axis->source < last ? problem->output_size[last] : 1;
        }

        int64_t period = axis->dilation * (int64_t)axis->outputs;
        job->tiles[i] = sizes->output_size / period * axis->dilation +
                        RN_MIN(sizes->output_size % period, axis->dilation);
        job->tile_count *= (size_t)job->tiles[i];
    }
}

/* Threads that share a block each spread it, so columns are cut only where tiles are few. */
static void cut_for_threads(winograd_job *job, size_t threads)
{
    size_t units = rn_size_pieces(job->tile_count, job->conv->kernels->gemm->tile_rows);
    size_t pieces = rn_size_pieces(job->conv->shape.out_channels, RN_WINOGRAD_COLUMNS);

    if (job->blocks < threads * TASKS_PER_THREAD) {
        job->ranges = pieces;
    }
    while (job->blocks * job->ranges % threads != 0 && job->blocks < units &&
           job->blocks < threads * FEWEST_TILES) {
        job->blocks++;
    }
}

bool rn_winograd_run(const rn_winograd *conv, rn_workers *workers, const rn_epilogue *epilogue,
                     const rn_window_problem *problem, void *scratch)
{
    winograd_job job = {conv, epilogue, problem, scratch, .ranges = 1};
    measure_axes(&job);

    rn_part_bounds own =
        rn_part_of(rn_workers_part(workers), job.tile_count, conv->kernels->gemm->tile_rows);
    job.first_tile = own.begin;
    job.tile_count = own.end - own.begin;
    job.blocks = rn_size_pieces(job.tile_count, most_tiles(conv));

    int threads = rn_workers_count(workers);
    cut_for_threads(&job, (size_t)threads);
    for (int thread = 0; thread < threads; thread++) {
        workspace_of(&job, thread)->block = SIZE_MAX;
        workspace_of(&job, thread)->is_finite = true;
    }

    rn_workers_run(workers, job.blocks * job.ranges, run_task, &job);

    bool is_finite = true;
    for (int thread = 0; thread < threads; thread++) {
        is_finite &= workspace_of(&job, thread)->is_finite;
    }
    return is_finite;
}
