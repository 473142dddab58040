/* Chooses Winograd's method for a convolution of bytes, and shares its tiles among threads. */
#include "ops/kernels/integer_winograd.h"

#include <stdatomic.h>
#include <string.h>

enum {
    /* With fewer, the transforms cost more than the products that they save. */
    FEWEST_CHANNELS = 16,

    /* With more, the sums of trained weights come near the limit of what can be exact. */
    MOST_CHANNELS = 512,

    /* Weights of this size stay in the L2 cache, so a block can be small enough for the L1. */
    CACHED_WEIGHT_BYTES = 320 * 1024,
    SMALL_BLOCK_TILES = 8,

    /* Larger weights are fetched for each block, and must serve enough tiles to be worth it. */
    LARGE_BLOCK_TILES = 28,
    FEWEST_TILES = 9,

    /* Blocks are cut on multiples of the tiles that are multiplied together. */
    BLOCK_UNIT = 4,
};

static size_t padded_channels(const rn_kernels *kernels, const rn_conv_shape *shape)
{
    return rn_size_round_up(shape->in_channels, RN_MAX(kernels->pack->panel_width, RN_WORD_BYTES));
}

static size_t panel_count(const rn_kernels *kernels, const rn_conv_shape *shape)
{
    return rn_size_pieces(shape->out_channels, kernels->pack->panel_width);
}

/* In bytes, for one tile or one column. */
static size_t points_size(const rn_kernels *kernels, const rn_conv_shape *shape)
{
    return padded_channels(kernels, shape) * RN_BYTE_TILE_POINTS * sizeof(int16_t);
}

size_t rn_integer_winograd_packed_size(const rn_kernels *kernels, const rn_conv_shape *shape)
{
    return rn_size_mul(points_size(kernels, shape) * kernels->pack->panel_width,
                       panel_count(kernels, shape));
}

static bool has_small_weights(const rn_kernels *kernels, const rn_conv_shape *shape)
{
    return rn_integer_winograd_packed_size(kernels, shape) <= CACHED_WEIGHT_BYTES;
}

bool rn_integer_winograd_pays(const rn_kernels *kernels, const rn_conv_shape *shape,
                              const int64_t *output_size)
{
    const rn_taps *taps = &shape->taps;
    bool fits = taps->rank == 2 && shape->groups == 1 && shape->in_channels >= FEWEST_CHANNELS &&
                shape->in_channels <= MOST_CHANNELS && shape->out_channels >= FEWEST_CHANNELS &&
                !kernels->integer_gemm->has_dot_instruction;

    size_t tiles = 1;
    for (int axis = 0; fits && axis < taps->rank; axis++) {
        fits = taps->kernel[axis] == RN_BYTE_TILE_TAPS && taps->strides[axis] == 1 &&
               taps->dilations[axis] == 1 && output_size[axis] >= RN_BYTE_TILE_OUTPUTS;
        tiles = rn_size_mul(tiles, rn_size_pieces((size_t)output_size[axis], RN_BYTE_TILE_OUTPUTS));
    }
    return fits && (tiles >= FEWEST_TILES || has_small_weights(kernels, shape));
}

typedef struct {
    const rn_integer_conv *conv;
    int32_t *weights;
    atomic_bool is_exact;
} pack_job;

static void pack_panel(void *context, size_t panel, int thread)
{
    (void)thread;
    pack_job *job = context;
    const rn_kernels *kernels = job->conv->kernels;
    const rn_conv_shape *shape = &job->conv->shape;
    size_t words = points_size(kernels, shape) / RN_WORD_BYTES * kernels->pack->panel_width;

    if (!kernels->integer_winograd->transform_weights(
            job->conv, panel, padded_channels(kernels, shape), job->weights + panel * words)) {
        job->is_exact = false;
    }
}

bool rn_integer_winograd_pack(const rn_integer_conv *conv, rn_workers *workers, void *memory)
{
    pack_job job = {conv, memory, true};
    rn_workers_run(workers, panel_count(conv->kernels, &conv->shape), pack_panel, &job);
    return job.is_exact;
}

/* In bytes. The scratch has each thread's points and sums, then the padding, then the input. */
typedef struct {
    size_t block_tiles;
    size_t sums;
    size_t per_thread;
    size_t padding;
    size_t input;
} scratch_layout;

static scratch_layout lay_out(const rn_kernels *kernels, const rn_conv_shape *shape, int threads)
{
    size_t tiles = has_small_weights(kernels, shape) ? SMALL_BLOCK_TILES : LARGE_BLOCK_TILES;
    size_t sums_size = RN_BYTE_TILE_POINTS * kernels->pack->panel_width * sizeof(int32_t);

    scratch_layout layout = {.block_tiles = tiles};
    layout.sums = rn_size_round_up(tiles * points_size(kernels, shape), RN_ALIGNMENT);
    layout.per_thread = layout.sums + rn_size_round_up(tiles * sums_size, RN_ALIGNMENT);
    layout.padding = layout.per_thread * (size_t)threads;
    layout.input = layout.padding + rn_size_round_up(padded_channels(kernels, shape), RN_ALIGNMENT);
    return layout;
}

size_t rn_integer_winograd_scratch_size(const rn_kernels *kernels, const rn_conv_shape *shape,
                                        const rn_window_problem *window, int threads)
{
    size_t positions = rn_size_mul(window->batch, rn_box_volume(window->input_size, 2));
    return rn_size_add(lay_out(kernels, shape, threads).input,
                       rn_size_mul(positions, padded_channels(kernels, shape)));
}

/* A task is one block of tiles by one piece of the panels. */
typedef struct {
    rn_byte_tiles all;
    size_t blocks;
    size_t panels;
    size_t pieces;
    scratch_layout layout;
    char *scratch;
} run_job;

static size_t block_start(const run_job *job, size_t block)
{
    size_t units = rn_size_pieces(job->all.count, BLOCK_UNIT);
    return RN_MIN(units * block / job->blocks * BLOCK_UNIT, job->all.count);
}

static void run_task(void *context, size_t task, int thread)
{
    const run_job *job = context;
    size_t block = task % job->blocks;
    size_t piece = task / job->blocks;
    char *own = job->scratch + (size_t)thread * job->layout.per_thread;

    rn_byte_tiles tiles = job->all;
    tiles.first = block_start(job, block);
    tiles.count = block_start(job, block + 1) - tiles.first;
    tiles.points = (int32_t *)own;
    tiles.sums = (int32_t *)(own + job->layout.sums);

    tiles.operands->conv->kernels->integer_winograd->convolve(
        &tiles, job->panels * piece / job->pieces, job->panels * (piece + 1) / job->pieces);
}

void rn_integer_winograd_run(const rn_integer_conv *conv, const void *weights, rn_workers *workers,
                             const rn_integer_epilogue *epilogue, const rn_integer_problem *problem,
                             void *scratch)
{
    rn_integer_operands operands = rn_integer_operands_of(conv, epilogue, problem);
    size_t channels = padded_channels(conv->kernels, &conv->shape);
    int threads = rn_workers_count(workers);

    run_job job = {
        .all = {&operands, weights, channels},
        .panels = panel_count(conv->kernels, &conv->shape),
        .layout = lay_out(conv->kernels, &conv->shape, threads),
        .scratch = scratch,
    };
    job.all.padding = memset(job.scratch + job.layout.padding, operands.input_zero_point, channels);
    job.all.input = rn_integer_padded_input(&operands, workers, channels,
                                            (uint8_t *)scratch + job.layout.input);

    for (int axis = 0; axis < 2; axis++) {
        job.all.grid[axis] = rn_ceil_div(problem->window.output_size[axis], RN_BYTE_TILE_OUTPUTS);
    }
    job.all.count = problem->window.batch * rn_box_volume(job.all.grid, 2);
    job.blocks = rn_size_pieces(job.all.count, job.layout.block_tiles);

    /* Each piece transforms the inputs again, so there is only one while there are many blocks. */
    bool are_enough = job.blocks % (size_t)threads == 0 || job.blocks >= 3 * (size_t)threads;
    job.pieces = are_enough ? 1 : RN_MIN((size_t)threads, job.panels);
    rn_workers_run(workers, job.blocks * job.pieces, run_task, &job);
}
