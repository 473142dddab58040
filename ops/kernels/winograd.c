/* Runs Winograd's method a block of tiles at a time, so that its steps meet in the cache. */
#include "ops/kernels/winograd.h"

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
    return rn_size_round_up(conv->shape.in_channels, RN_WINOGRAD_PADDING) + PLANE_GAP;
}

static size_t most_tiles(const rn_winograd *conv)
{
    size_t tiles = BLOCK_BYTES / sizeof(float) / conv->planes / plane_stride(conv);
    tiles = RN_MIN(RN_MAX(tiles, FEWEST_TILES), RN_GEMM_BLOCK_ROWS);
    return tiles - tiles % conv->kernels->gemm->tile_rows;
}

/* A thread's scratch. The floats are the block's inputs and then its sums, by tile and plane. */
typedef struct {
    size_t block; /* whose inputs it holds */
    bool is_finite;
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
    size_t tile_count;

    /* A task is one of the blocks of tiles, by one of the ranges of columns. */
    size_t blocks;
    size_t ranges;
} winograd_job;

static workspace *workspace_of(const winograd_job *job, int thread)
{
    return (workspace *)(job->scratch + (size_t)thread * workspace_size(job->conv));
}

/* With dilation, a tile's outputs lie as far apart as the taps do, and tiles interleave. */
typedef struct {
    int64_t image;
    int64_t first[RN_WINOGRAD_AXES]; /* output */
} tile_place;

static tile_place place_tile(const winograd_job *job, size_t tile)
{
    tile_place place;
    place.image = (int64_t)rn_box_point(tile, job->tiles, RN_WINOGRAD_AXES, place.first);

    for (int i = 0; i < RN_WINOGRAD_AXES; i++) {
        const rn_winograd_axis *axis = &job->conv->axes[i];
        int64_t phase = axis->dilation > 1 ? place.first[i] % axis->dilation : 0;
        place.first[i] = (place.first[i] - phase) * (int64_t)axis->outputs + phase;
    }
    return place;
}

static const float *input_at(const winograd_job *job, const tile_place *place, size_t outer,
                             size_t inner)
{
    const extent *extents = job->extents;
    int64_t position = place->image * extents[0].input_size * extents[1].input_size;

    for (int i = 0; i < RN_WINOGRAD_AXES; i++) {
        int64_t along = place->first[i] +
                        (int64_t)(i == 0 ? outer : inner) * job->conv->axes[i].dilation -
                        extents[i].pad;
        if (along < 0 || along >= extents[i].input_size) {
            return job->conv->zeros;
        }
        position += along * extents[i].input_step;
    }
    return job->problem->input + (size_t)position * job->conv->shape.in_channels;
}

static void spread_tile(const winograd_job *job, size_t tile, float *planes)
{
    const rn_winograd *conv = job->conv;
    size_t outer_points = conv->axes[0].points;
    size_t inner_points = conv->axes[1].points;
    size_t channels = conv->shape.in_channels;
    size_t stride = plane_stride(conv);
    tile_place place = place_tile(job, tile);
    const float *inputs[RN_MOST_POINTS];

    for (size_t outer = 0; outer < outer_points; outer++) {
        for (size_t inner = 0; inner < inner_points; inner++) {
            inputs[inner] = input_at(job, &place, outer, inner);
        }
        conv->kernels->winograd->spread(inner_points, inputs,
                                        planes + outer * inner_points * stride, stride, channels);
    }

    for (size_t inner = 0; outer_points > 1 && inner < inner_points; inner++) {
        for (size_t outer = 0; outer < outer_points; outer++) {
            inputs[outer] = planes + (outer * inner_points + inner) * stride;
        }
        conv->kernels->winograd->spread(outer_points, inputs, planes + inner * stride,
                                        inner_points * stride, channels);
    }
}

/* Up to RN_WINOGRAD_COLUMNS output channels. */
typedef struct {
    size_t first;
    size_t count;
    size_t stride; /* of their sums: whole panels */
} column_range;

/* Finishes one line of a tile's outputs, the first of which has `position`. */
static void store_line(const winograd_job *job, const tile_place *place, column_range columns,
                       const float *sums, int64_t position)
{
    const rn_winograd *conv = job->conv;
    const rn_winograd_axis *axis = &conv->axes[1];
    const extent *sizes = &job->extents[1];
    const float *residual = job->problem->residual;

    rn_epilogue epilogue = *job->epilogue;
    epilogue.bias = epilogue.bias != NULL ? epilogue.bias + columns.first : NULL;

    int64_t along = place->first[1];
    for (size_t i = 0; i < axis->outputs && along < sizes->output_size;
         i++, along += axis->dilation) {
        size_t offset = (size_t)(position + along * sizes->output_step) * conv->shape.out_channels +
                        columns.first;
        conv->kernels->epilogue->apply(&epilogue, sums + i * columns.stride,
                                       residual != NULL ? residual + offset : NULL,
                                       job->problem->output + offset, columns.count);
    }
}

static bool gather_tile(const winograd_job *job, size_t tile, column_range columns, float *sums)
{
    const rn_winograd_axis *axes = job->conv->axes;
    const struct rn_winograd_kernels *kernels = job->conv->kernels->winograd;
    const extent *extents = job->extents;
    size_t line_stride = axes[1].points * columns.stride;
    bool is_finite = true;

    for (size_t inner = 0; axes[0].points > 1 && inner < axes[1].points; inner++) {
        is_finite &=
            kernels->gather(&axes[0], sums + inner * columns.stride, line_stride, columns.stride);
    }

    tile_place place = place_tile(job, tile);
    int64_t image = place.image * extents[0].output_size * extents[1].output_size;
    int64_t along = place.first[0];
    for (size_t i = 0; i < axes[0].outputs && along < extents[0].output_size;
         i++, along += axes[0].dilation) {
        is_finite &=
            kernels->gather(&axes[1], sums + i * line_stride, columns.stride, columns.stride);
        store_line(job, &place, columns, sums + i * line_stride,
                   image + along * extents[0].output_step);
    }
    return is_finite;
}

/* The planes are the groups of one product. */
static void multiply_planes(const rn_winograd *conv, column_range columns, rn_gemm_rows *rows,
                            float *sums)
{
    size_t k = conv->shape.in_channels;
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

static void run_task(void *context, size_t task, int thread)
{
    const winograd_job *job = context;
    const rn_winograd *conv = job->conv;
    workspace *space = workspace_of(job, thread);
    size_t block = task / job->ranges;

    const float *inputs[RN_GEMM_BLOCK_ROWS];
    rn_gemm_rows rows;
    rows.first = block_start(job, block);
    rows.count = block_start(job, block + 1) - rows.first;
    rows.segment_length = plane_stride(conv);
    rows.inputs = inputs;
    rows.residuals[0] = NULL;

    float *sums = space->floats;
    for (size_t row = 0; row < rows.count; row++, sums += conv->planes * rows.segment_length) {
        inputs[row] = sums;
        if (space->block != block) {
            spread_tile(job, rows.first + row, sums);
        }
    }
    space->block = block;

    size_t pieces = rn_size_pieces(conv->shape.out_channels, RN_WINOGRAD_COLUMNS);
    size_t range = task % job->ranges;
    for (size_t piece = pieces * range / job->ranges; piece < pieces * (range + 1) / job->ranges;
         piece++) {
        column_range columns = {.first = piece * RN_WINOGRAD_COLUMNS};
        columns.count = RN_MIN(conv->shape.out_channels - columns.first, RN_WINOGRAD_COLUMNS);
        columns.stride = rn_size_round_up(columns.count, conv->kernels->pack->panel_width);

        multiply_planes(conv, columns, &rows, sums);
        for (size_t row = 0; row < rows.count; row++) {
            space->is_finite &= gather_tile(job, rows.first + row, columns, rows.outputs[row]);
        }
    }
}

static void measure_axes(winograd_job *job)
{
    const rn_window_problem *problem = job->problem;
    int last = job->conv->shape.taps.rank - 1;
    job->tile_count = problem->batch;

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

bool rn_winograd_run(const rn_winograd *conv, rn_pool *pool, const rn_epilogue *epilogue,
                     const rn_window_problem *problem, void *scratch)
{
    winograd_job job = {conv, epilogue, problem, scratch, .ranges = 1};
    measure_axes(&job);
    job.blocks = rn_size_pieces(job.tile_count, most_tiles(conv));

    int threads = rn_pool_size(pool);
    cut_for_threads(&job, (size_t)threads);
    for (int thread = 0; thread < threads; thread++) {
        workspace_of(&job, thread)->block = SIZE_MAX;
        workspace_of(&job, thread)->is_finite = true;
    }

    rn_pool_run(pool, job.blocks * job.ranges, run_task, &job);

    bool is_finite = true;
    for (int thread = 0; thread < threads; thread++) {
        is_finite &= workspace_of(&job, thread)->is_finite;
    }
    return is_finite;
}
