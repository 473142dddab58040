/* What the gathers and scatters share: checking indices, and copying from where they point. */
#include "ops/movement/indexing.h"

#include "runtime/graph/graph.h"
#include <string.h>

static inline rn_status read_index(const rn_run *ctx, size_t element, int axis, size_t *place)
{
    const rn_tensor *indices = ctx->inputs[1];
    int64_t size = ctx->inputs[0]->shape[axis];
    int64_t index = indices->dtype == RN_I64 ? ((const int64_t *)indices->data)[element]
                                             : ((const int32_t *)indices->data)[element];
    if (index < -size || index >= size) {
        return RN_FAIL(RN_BAD_INPUT,
                       "the index %" PRId64 " is outside axis %d, which has %" PRId64 " elements",
                       index, axis, size);
    }

    *place = (size_t)(index < 0 ? index + size : index);
    return RN_OK;
}

/* Indices from `first` on, which point at start + i * step + index * axis_stride. */
typedef struct {
    size_t first;
    size_t count;
    size_t start;
    size_t step;
    size_t axis_stride;
} index_row;

static rn_status locate_row(const rn_run *ctx, int axis, index_row row, size_t *positions)
{
    const int64_t *indices = ctx->inputs[1]->data;
    size_t size = (size_t)ctx->inputs[0]->shape[axis];
    size_t i = 0;

    /* Nearly all indices have 64 bits, and count from the front. */
    if (ctx->inputs[1]->dtype == RN_I64) {
#pragma GCC unroll 4
        for (; i < row.count; i++, row.start += row.step) {
            size_t place = rn_size_of(indices[row.first + i]);
            if (place >= size) {
                break;
            }
            positions[i] = row.start + place * row.axis_stride;
        }
    }

    for (; i < row.count; i++, row.start += row.step) {
        size_t place = 0;
        RN_TRY(read_index(ctx, row.first + i, axis, &place));
        positions[i] = row.start + place * row.axis_stride;
    }
    return RN_OK;
}

rn_status rn_locate_along_axis(const rn_run *ctx, int axis, size_t *positions)
{
    index_row all = {.count = rn_tensor_count(ctx->inputs[1]), .axis_stride = 1};
    return locate_row(ctx, axis, all, positions);
}

/* Walks the indices through the data, without moving along `axis`, whose stride it returns. */
static size_t walk_elements(const rn_run *ctx, int axis, rn_walk *walk)
{
    const rn_tensor *indices = ctx->inputs[1];
    rn_layout layout = rn_layout_of(ctx->inputs[0]);
    size_t axis_stride = (size_t)layout.strides[axis];
    layout.strides[axis] = 0;

    rn_walk_init(walk, indices->shape, indices->rank);
    rn_walk_add(walk, layout.strides);
    rn_walk_merge(walk);
    return axis_stride;
}

rn_status rn_locate_elements(const rn_run *ctx, int axis, size_t begin, size_t end,
                             size_t *positions)
{
    rn_walk walk;
    size_t axis_stride = walk_elements(ctx, axis, &walk);
    size_t step = (size_t)rn_walk_row_stride(&walk, 0);

    rn_cursor row;
    for (rn_cursor_start(&row, &walk, begin, end); row.length > 0; rn_cursor_next(&row)) {
        index_row own = {row.position, row.length, (size_t)row.offsets[0], step, axis_stride};
        RN_TRY(locate_row(ctx, axis, own, positions + (row.position - begin)));
    }
    return RN_OK;
}

size_t rn_pick_plain_elements(const rn_run *ctx, int axis)
{
    const rn_tensor *data = ctx->inputs[0];
    if (ctx->inputs[1]->dtype != RN_I64 || rn_dtype_size(data->dtype) != sizeof(uint32_t)) {
        return 0;
    }

    rn_walk walk;
    size_t axis_stride = walk_elements(ctx, axis, &walk) * sizeof(uint32_t);
    size_t step = (size_t)rn_walk_row_stride(&walk, 0) * sizeof(uint32_t);
    size_t size = (size_t)data->shape[axis];
    const int64_t *indices = ctx->inputs[1]->data;
    uint32_t *target = ctx->outputs[0]->data;

    rn_cursor row;
    rn_cursor_start(&row, &walk, 0, rn_walk_count(&walk));
    for (; row.length > 0; rn_cursor_next(&row)) {
        const char *source = (const char *)data->data + (size_t)row.offsets[0] * sizeof(uint32_t);
        size_t end = row.position + row.length;
#pragma GCC unroll 4
        for (size_t i = row.position; i < end; i++, source += step) {
            if (rn_size_of(indices[i]) >= size) {
                return i;
            }
            memcpy(target + i, source + (size_t)indices[i] * axis_stride, sizeof(uint32_t));
        }
    }
    return rn_walk_count(&walk);
}

rn_status rn_locate_slices(const rn_run *ctx, int batch_rank, size_t *positions)
{
    const rn_tensor *indices = ctx->inputs[1];
    int end_axis = batch_rank + (int)indices->shape[indices->rank - 1];
    size_t batch_count = rn_tensor_extent(indices, 0, batch_rank);
    size_t rows_per_batch = rn_tensor_extent(indices, batch_rank, indices->rank - 1);

    size_t element = 0;
    for (size_t batch = 0; batch < batch_count; batch++) {
        for (size_t row = 0; row < rows_per_batch; row++) {
            size_t position = batch;
            for (int axis = batch_rank; axis < end_axis; axis++) {
                size_t place = 0;
                RN_TRY(read_index(ctx, element++, axis, &place));
                position = position * (size_t)ctx->inputs[0]->shape[axis] + place;
            }
            *positions++ = position;
        }
    }
    return RN_OK;
}

typedef struct {
    const rn_fact *indices;
    int width;
    const int64_t *sizes; /* of the axes that the coordinates are for */
    const int64_t *strides;
} known_indices;

/* The element that an index points at, or -1 when it is out of range. */
static int64_t element_at(const known_indices *known, int64_t index)
{
    int64_t element = 0;
    for (int i = 0; i < known->width; i++) {
        int64_t size = known->sizes[i];
        int64_t place = rn_fact_int(known->indices, index * known->width + i);
        if (place < -size || place >= size) {
            return -1;
        }
        element += (place < 0 ? place + size : place) * known->strides[i];
    }
    return element;
}

static bool follows_layout(const known_indices *known, const int64_t *shape, int rank,
                           const rn_layout *layout)
{
    rn_walk walk;
    rn_walk_init(&walk, shape, rank);
    rn_walk_add(&walk, layout->strides);
    rn_walk_merge(&walk);
    int64_t stride = rn_walk_row_stride(&walk, 0);

    rn_cursor row;
    rn_cursor_start(&row, &walk, 0, rn_walk_count(&walk));
    for (; row.length > 0; rn_cursor_next(&row)) {
        for (int64_t i = 0; i < (int64_t)row.length; i++) {
            int64_t element = element_at(known, (int64_t)row.position + i);
            if (element < 0 || element != layout->offset + row.offsets[0] + i * stride) {
                return false;
            }
        }
    }
    return true;
}

bool rn_plan_finds_lattice(const rn_plan *ctx, int rank, int axis, int width, rn_layout *layout)
{
    const rn_tensor *indices = ctx->inputs[1];
    rn_layout data = rn_layout_of(ctx->inputs[0]);
    known_indices known = {ctx->infer->inputs[1], width, ctx->inputs[0]->shape + axis,
                           data.strides + axis};
    if (known.indices->data == NULL || rn_tensor_count(indices) == 0) {
        return false;
    }

    *layout = (rn_layout){.offset = element_at(&known, 0)};
    for (int i = 0; i < rank; i++) {
        if (indices->shape[i] > 1) {
            int64_t neighbour = (int64_t)rn_tensor_extent(indices, i + 1, rank);
            layout->strides[i] = element_at(&known, neighbour) - layout->offset;
        }
    }
    return follows_layout(&known, indices->shape, rank, layout);
}

rn_status rn_plan_positions(rn_plan *ctx)
{
    rn_plan_scratch(ctx, rn_tensor_count(ctx->inputs[1]) * sizeof(size_t));
    return RN_OK;
}

rn_status rn_infer_element_indices(rn_infer *ctx, int64_t axis)
{
    const rn_fact *data = ctx->inputs[0];
    const rn_fact *indices = ctx->inputs[1];

    int indexed_axis = 0;
    RN_TRY(rn_infer_axis(ctx, axis, data->rank, &indexed_axis));
    RN_REQUIRE(ctx, indices->rank == data->rank, "the indices have rank %d, but the data has %d",
               indices->rank, data->rank);

    for (int i = 0; i < data->rank; i++) {
        RN_REQUIRE(ctx,
                   i == indexed_axis ||
                       rn_infer_may_be_at_most(ctx, indices->shape[i], data->shape[i]),
                   "the indices are larger than the data along axis %d", i);
    }
    return RN_OK;
}

rn_status rn_infer_slices(rn_infer *ctx, int64_t batch_rank, int least_width, rn_fact *slices)
{
    const rn_fact *data = ctx->inputs[0];
    const rn_fact *indices = ctx->inputs[1];

    RN_REQUIRE(ctx, indices->rank > 0 && data->rank > 0, "the data or the indices are a scalar");
    RN_REQUIRE(ctx, batch_rank >= 0 && batch_rank < RN_MIN(data->rank, indices->rank),
               "batch_dims is %" PRId64 ", but must be below both ranks", batch_rank);
    for (int axis = 0; axis < batch_rank; axis++) {
        RN_REQUIRE(ctx, rn_infer_may_equal(ctx, data->shape[axis], indices->shape[axis]),
                   "the data and the indices differ along batch axis %d", axis);
    }

    *slices = (rn_fact){.dtype = data->dtype, .rank = RN_RANK_UNKNOWN};
    rn_dim width = indices->shape[indices->rank - 1];
    if (!rn_dim_is_int(width)) {
        return RN_OK;
    }

    RN_REQUIRE(ctx, width.constant >= least_width && width.constant <= data->rank - batch_rank,
               "an index has %" PRId64 " coordinates, but must have from %d to %" PRId64,
               width.constant, least_width, data->rank - batch_rank);
    int first_free = (int)(batch_rank + width.constant);
    int row_rank = indices->rank - 1;
    slices->rank = row_rank + data->rank - first_free;
    if (slices->rank > RN_MAX_RANK) {
        return RN_FAIL(RN_LIMIT, "the slices have rank %d, but the limit is %d", slices->rank,
                       RN_MAX_RANK);
    }

    for (int axis = 0; axis < slices->rank; axis++) {
        slices->shape[axis] =
            axis < row_rank ? indices->shape[axis] : data->shape[first_free + axis - row_rank];
    }
    return RN_OK;
}

/* Inlined for each small `size`, which turns its memcpy into a move. */
static inline __attribute__((always_inline)) void pick_blocks(rn_picking job, size_t begin,
                                                              size_t end, size_t size)
{
    char *target = (char *)job.target + begin * size;
    size_t group = begin / job.position_count;
    size_t first = begin % job.position_count;

    for (size_t left = end - begin; left > 0; group++) {
        const char *source = (const char *)job.source + group * job.source_group_blocks * size;
        size_t count = RN_MIN(job.position_count - first, left);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            memcpy(target + i * size, source + job.positions[first + i] * size, size);
        }

        target += count * size;
        left -= count;
        first = 0;
    }
}

static void pick_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_picking *job = context;

    switch (job->block_size) {
    case sizeof(uint8_t):
        pick_blocks(*job, begin, end, sizeof(uint8_t));
        break;
    case sizeof(uint32_t):
        pick_blocks(*job, begin, end, sizeof(uint32_t));
        break;
    case sizeof(uint64_t):
        pick_blocks(*job, begin, end, sizeof(uint64_t));
        break;
    default:
        pick_blocks(*job, begin, end, job->block_size);
    }
}

void rn_pick(rn_workers *workers, const rn_picking *picking)
{
    rn_picking job = *picking;
    rn_workers_for(workers, job.group_count * job.position_count,
                   RN_COPY_GRAIN_BYTES / job.block_size, pick_range, &job);
}

/* Whether the elements of a graph's input go into `value`. A long search gives up, and says no. */
static bool comes_from_data(const rn_value *value, int *visits_left)
{
    if (value == NULL || value->fact.data != NULL || value->fact.values != NULL ||
        --*visits_left < 0) {
        return false;
    }

    const rn_node *node = value->producer;
    for (int i = 0; node != NULL && i < node->input_count; i++) {
        if (comes_from_data(node->inputs[i], visits_left)) {
            return true;
        }
    }
    return value->is_graph_input;
}

rn_status rn_refuse_indices_along_time(const rn_timing *ctx)
{
    enum {
        MOST_VISITS = 256
    };

    if (comes_from_data(ctx->infer->node->inputs[1], &(int){MOST_VISITS})) {
        return RN_CANNOT_STREAM(
            "its indices come from data. If the data picks frames, it needs all "
            "of time: take a window of frames first, and index into that. For "
            "any other axis, use torch.gather or torch.scatter along it alone");
    }
    return RN_CANNOT_STREAM("Runnel has a rule only for indices that advance evenly with time, as "
                            "a slice's or a sliding window's do: compute them from arange, with "
                            "integers. If they run backwards or wrap round, it needs all of time");
}
