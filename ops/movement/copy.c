/*
 * Reduces any strided copy to tiles of a matrix. The matrix's columns are the target's innermost
 * axis and its rows the source's, so that a tile is read and written in runs.
 */
#include "ops/movement/copy.h"

#include "ops/kernels/quantization.h"
#include "ops/kernels/transpose.h"
#include "runtime/base/integer.h"

#include <string.h>

enum {
    TILE_BYTES = 16 * 1024,
    TRANSPOSED_TILE_COLUMNS = 64,

    /* A contiguous run up to this size is moved as if it were one element. */
    LARGEST_BLOCK = 1024,

    /* A smaller tile costs more to find than to copy, so its rows are the target's next axis. */
    FEWEST_TILE_BLOCKS = 32,

    /* With fewer columns than this, a tile is better copied column by column. */
    SHORT_ROW = 6,

    /* A block of up to twice this size is copied as two pieces, which is quicker than a call. */
    PIECE = 32,
};

/* Strides and offsets count bytes. */
typedef struct {
    int64_t size;
    int64_t source_stride;
    int64_t target_stride;
} copy_axis;

struct rn_copies {
    rn_copies *next;

    int64_t source_offset;
    int64_t target_offset;
    int64_t block_size;
    bool suits_kernel;

    copy_axis rows;
    copy_axis columns;
    int64_t tile_rows;
    int64_t tile_columns;
    size_t tile_count;
    size_t grain;

    int outer_rank;
    copy_axis outer[RN_WALK_MAX_RANK];
};

rn_layout rn_layout_of(const rn_tensor *tensor)
{
    rn_layout layout = {0};
    rn_dense_strides(tensor->shape, tensor->rank, layout.strides);
    return layout;
}

rn_region rn_region_of(const rn_tensor *tensor)
{
    rn_region region = {.rank = tensor->rank, .target = rn_layout_of(tensor)};
    memcpy(region.shape, tensor->shape, (size_t)tensor->rank * sizeof(int64_t));
    return region;
}

static copy_axis take_axis(rn_copies *copy, int index)
{
    if (index < 0) {
        return (copy_axis){1, copy->block_size, copy->block_size};
    }

    copy_axis taken = copy->outer[index];
    copy->outer_rank--;
    memmove(&copy->outer[index], &copy->outer[index + 1],
            (size_t)(copy->outer_rank - index) * sizeof taken);
    return taken;
}

static bool is_contiguous(copy_axis axis, int64_t block_size)
{
    return axis.source_stride == block_size && axis.target_stride == block_size;
}

static void choose_matrix(rn_copies *copy)
{
    copy->columns = take_axis(copy, copy->outer_rank - 1);
    if (is_contiguous(copy->columns, copy->block_size) && copy->outer_rank > 0 &&
        copy->columns.size * copy->block_size <= LARGEST_BLOCK) {
        copy->block_size *= copy->columns.size;
        copy->columns = take_axis(copy, copy->outer_rank - 1);
    }

    int across = copy->outer_rank - 1;
    for (int axis = 0; axis < copy->outer_rank; axis++) {
        if (copy->outer[axis].source_stride == copy->block_size) {
            across = axis;
        }
    }

    int next = copy->outer_rank - 1;
    if (across >= 0 && copy->outer[across].size * copy->columns.size < FEWEST_TILE_BLOCKS &&
        copy->outer[next].size > copy->outer[across].size) {
        across = next;
    }
    copy->rows = take_axis(copy, across);
}

static void choose_tiles(rn_copies *copy, int64_t element_size)
{
    int64_t block_size = copy->block_size;
    bool transposes =
        copy->rows.source_stride == block_size && copy->columns.source_stride > block_size;
    copy->suits_kernel = transposes && (block_size == sizeof(float) || block_size == 1) &&
                         element_size == block_size && copy->columns.target_stride == block_size;

    int64_t blocks = TILE_BYTES / block_size;
    int64_t widest =
        transposes ? RN_MAX(TRANSPOSED_TILE_COLUMNS, blocks / copy->rows.size) : blocks;
    copy->tile_columns = RN_MIN(copy->columns.size, widest);
    copy->tile_rows = rn_clamp(blocks / copy->tile_columns, 1, copy->rows.size);

    copy->tile_count = (size_t)(rn_ceil_div(copy->rows.size, copy->tile_rows) *
                                rn_ceil_div(copy->columns.size, copy->tile_columns));
    for (int axis = 0; axis < copy->outer_rank; axis++) {
        copy->tile_count *= (size_t)copy->outer[axis].size;
    }

    /* A copy that is worth sharing at all is cut finely, so that the shares come out even. */
    size_t tile_bytes = (size_t)(copy->tile_rows * copy->tile_columns * block_size);
    bool is_shared = copy->tile_count * tile_bytes > RN_COPY_GRAIN_BYTES;
    copy->grain = is_shared ? TILE_BYTES / tile_bytes : copy->tile_count;
}

rn_status rn_copies_add(rn_copies **copies, rn_plan *ctx, const rn_region *region, rn_dtype dtype)
{
    rn_walk walk;
    rn_walk_init(&walk, region->shape, region->rank);
    if (rn_walk_count(&walk) == 0) {
        return RN_OK;
    }
    rn_walk_add(&walk, region->source.strides);
    rn_walk_add(&walk, region->target.strides);
    rn_walk_merge(&walk);

    rn_copies *copy = RN_PLAN_NEW(ctx, rn_copies, 1);
    if (copy == NULL) {
        return RN_FAIL_MEMORY();
    }

    int64_t size = (int64_t)rn_dtype_size(dtype);
    copy->block_size = size;
    copy->source_offset = region->source.offset * size;
    copy->target_offset = region->target.offset * size;
    copy->outer_rank = walk.rank;
    for (int axis = 0; axis < walk.rank; axis++) {
        copy->outer[axis] = (copy_axis){
            .size = walk.shape[axis],
            .source_stride = walk.strides[0][axis] * size,
            .target_stride = walk.strides[1][axis] * size,
        };
    }
    choose_matrix(copy);
    choose_tiles(copy, size);

    while (*copies != NULL) {
        copies = &(*copies)->next;
    }
    *copies = copy;
    return RN_OK;
}

/* Inlined for each small `size`, which turns its memcpy into a move and its fill into vectors. */
static inline __attribute__((always_inline)) void
copy_blocks(char *restrict target, const char *restrict source, copy_axis line, int64_t size)
{
    if (line.source_stride == 0 && line.target_stride == size) {
        for (int64_t i = 0; i < line.size; i++) {
            memcpy(target + i * size, source, (size_t)size);
        }
        return;
    }

#pragma GCC unroll 4
    for (int64_t i = 0; i < line.size; i++) {
        memcpy(target + i * line.target_stride, source + i * line.source_stride, (size_t)size);
    }
}

/* The pieces may overlap. */
static inline __attribute__((always_inline)) void
copy_in_two_pieces(char *target, const char *source, copy_axis line, int64_t size, int64_t piece)
{
    for (int64_t i = 0; i < line.size; i++) {
        char *to = target + i * line.target_stride;
        const char *from = source + i * line.source_stride;
        memcpy(to, from, (size_t)piece);
        memcpy(to + size - piece, from + size - piece, (size_t)piece);
    }
}

static void copy_line(char *target, const char *source, copy_axis line, int64_t block_size)
{
    if (is_contiguous(line, block_size)) {
        memcpy(target, source, (size_t)(line.size * block_size));
        return;
    }

    switch (block_size) {
    case sizeof(uint8_t):
        copy_blocks(target, source, line, sizeof(uint8_t));
        break;
    case sizeof(uint16_t):
        copy_blocks(target, source, line, sizeof(uint16_t));
        break;
    case sizeof(uint32_t):
        copy_blocks(target, source, line, sizeof(uint32_t));
        break;
    case sizeof(uint64_t):
        copy_blocks(target, source, line, sizeof(uint64_t));
        break;
    default:
        if (block_size < PIECE / 4 || block_size > 2 * PIECE) {
            copy_blocks(target, source, line, block_size);
        } else if (block_size < PIECE / 2) {
            copy_in_two_pieces(target, source, line, block_size, PIECE / 4);
        } else if (block_size <= PIECE) {
            copy_in_two_pieces(target, source, line, block_size, PIECE / 2);
        } else {
            copy_in_two_pieces(target, source, line, block_size, PIECE);
        }
    }
}

typedef struct {
    const rn_copies *copy;
    const rn_kernels *kernels;
    char *target;
    const char *source;
} copy_job;

/* The job's pointers stand at the tile's first block. */
static void copy_tile(const copy_job *job, copy_axis rows, copy_axis columns)
{
    int64_t size = job->copy->block_size;
    bool rows_adjoin = rows.target_stride == columns.size * size;

    /* A build of chosen operators may lack the kernels for bytes. */
    const struct rn_quantization_kernels *for_bytes = job->kernels->quantization;
    if (job->copy->suits_kernel && size == 1 && for_bytes != NULL &&
        (columns.size >= SHORT_ROW || rows_adjoin)) {
        for_bytes->transpose((uint8_t *)job->target, rows.target_stride,
                             (const uint8_t *)job->source, columns.source_stride, rows.size,
                             columns.size);
        return;
    }

    bool separates = rows.size > 2 && columns.size >= TRANSPOSED_TILE_COLUMNS &&
                     columns.source_stride == rows.size * size;
    bool fills_squares = rows.size >= SHORT_ROW && (columns.size >= SHORT_ROW || rows_adjoin);

    if (job->copy->suits_kernel && size > 1 && (fills_squares || separates)) {
        job->kernels->transpose->transpose((float *)job->target, rows.target_stride / size,
                                           (const float *)job->source, columns.source_stride / size,
                                           rows.size, columns.size);
        return;
    }

    bool goes_by_column = columns.size < SHORT_ROW && rows.size > columns.size;
    copy_axis line = goes_by_column ? rows : columns;
    copy_axis lines = goes_by_column ? columns : rows;
    for (int64_t i = 0; i < lines.size; i++) {
        copy_line(job->target + i * lines.target_stride, job->source + i * lines.source_stride,
                  line, size);
    }
}

/* Takes one axis's share out of a tile's number, moves there, and returns the part to copy. */
static copy_axis enter_axis(copy_job *job, int64_t *tile, copy_axis axis, int64_t tile_size)
{
    if (axis.size == tile_size) {
        return axis;
    }

    int64_t count = rn_ceil_div(axis.size, tile_size);
    int64_t first = *tile % count * tile_size;
    *tile /= count;

    job->source += first * axis.source_stride;
    job->target += first * axis.target_stride;
    axis.size = RN_MIN(tile_size, axis.size - first);
    return axis;
}

static void copy_tiles(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    for (size_t i = begin; i < end; i++) {
        copy_job job = *(const copy_job *)context;
        const rn_copies *copy = job.copy;

        int64_t tile = (int64_t)i;
        copy_axis columns = enter_axis(&job, &tile, copy->columns, copy->tile_columns);
        copy_axis rows = enter_axis(&job, &tile, copy->rows, copy->tile_rows);
        for (int axis = copy->outer_rank - 1; axis >= 0; axis--) {
            enter_axis(&job, &tile, copy->outer[axis], 1);
        }
        copy_tile(&job, rows, columns);
    }
}

void rn_copies_run(const rn_copies *copies, const rn_machine *machine, void *target,
                   const void *source)
{
    for (const rn_copies *copy = copies; copy != NULL; copy = copy->next) {
        copy_job job = {
            .copy = copy,
            .kernels = machine->kernels,
            .target = (char *)target + copy->target_offset,
            .source = (const char *)source + copy->source_offset,
        };
        rn_workers_for(machine->workers, copy->tile_count, copy->grain, copy_tiles, &job);
    }
}

void rn_plan_view_if_contiguous(rn_plan *ctx, const rn_region *region)
{
    for (int axis = 0; axis < region->rank; axis++) {
        if (region->shape[axis] > 1 &&
            region->source.strides[axis] != region->target.strides[axis]) {
            return;
        }
    }

    ctx->is_view = true;
    ctx->view_offset = (size_t)region->source.offset * rn_dtype_size(ctx->inputs[0]->dtype);
}

rn_status rn_plan_rearrangement(rn_plan *ctx, const rn_region *region)
{
    rn_region listed = *region;
    listed.target.offset = 0;
    rn_dense_strides(listed.shape, listed.rank, listed.target.strides);
    rn_plan_view_if_contiguous(ctx, &listed);

    rn_copies *copies = NULL;
    RN_TRY(rn_copies_add(&copies, ctx, &listed, ctx->inputs[0]->dtype));
    ctx->plan = copies;
    return RN_OK;
}

rn_status rn_run_rearrangement(const rn_run *ctx)
{
    rn_copies_run(ctx->plan, ctx->machine, ctx->outputs[0]->data, ctx->inputs[0]->data);
    return RN_OK;
}
