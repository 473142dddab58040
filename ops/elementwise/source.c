/* Reads the inputs of elementwise nodes through broadcasting and widening. */
#include "ops/elementwise/source.h"

#include "runtime/base/integer.h"

#include <string.h>

/* From this length on, a call for each row costs less than copying rows together. */
enum {
    LONG_ROW = 256
};

static rn_status plan_rows(rn_block_source *source, rn_plan *ctx, const rn_tensor *input)
{
    const rn_tensor *output = ctx->outputs[0];
    rn_walk *walk = RN_PLAN_NEW(ctx, rn_walk, 1);
    if (walk == NULL) {
        return RN_FAIL_MEMORY();
    }

    /* With one operand, the merged axes take turns: it runs along one and stands on the next. */
    rn_walk_init(walk, output->shape, output->rank);
    rn_walk_add_broadcast(walk, input->shape, input->rank);
    rn_walk_merge(walk);

    size_t repeats = walk->strides[0][0] == 0 ? (size_t)walk->shape[0] : 1;
    source->period = rn_walk_count(walk) / repeats;
    source->is_row_dense = rn_walk_row_stride(walk, 0) != 0;
    source->row_length = (size_t)walk->shape[--walk->rank];
    source->rows = walk;

    source->layout = source->row_length < LONG_ROW ? RN_LAYOUT_SHORT_ROWS : RN_LAYOUT_LONG_ROWS;
    return RN_OK;
}

rn_status rn_block_source_plan(rn_block_source *source, rn_plan *ctx, const rn_tensor *input,
                               rn_dtype computed)
{
    if (input == NULL) {
        *source = (rn_block_source){.layout = RN_LAYOUT_ABSENT};
        return RN_OK;
    }

    size_t count = rn_tensor_count(input);
    *source = (rn_block_source){
        .layout = count == 1 ? RN_LAYOUT_UNIFORM : RN_LAYOUT_DENSE,
        .stored = input->dtype,
        .computed = computed,
        .element_size = rn_dtype_size(input->dtype),
    };

    bool has_rows = count != 1 && count != rn_tensor_count(ctx->outputs[0]);
    return has_rows ? plan_rows(source, ctx, input) : RN_OK;
}

/* Writes `size` bytes over and over, with copies that double in length. */
static void repeat_bytes(char *target, const char *bytes, size_t size, size_t times)
{
    memcpy(target, bytes, size);
    for (size_t done = size; done < size * times; done *= 2) {
        memcpy(target + done, target, RN_MIN(done, size * times - done));
    }
}

static inline void repeat_each_sized(char *restrict target, const char *restrict elements,
                                     size_t size, size_t count, size_t times)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < times; j++) {
            memcpy(target + (i * times + j) * size, elements + i * size, size);
        }
    }
}

static void repeat_each(char *target, const char *elements, size_t size, size_t count, size_t times)
{
    /* A size that the compiler can see turns the copies into vector stores. */
    if (size == sizeof(float)) {
        repeat_each_sized(target, elements, sizeof(float), count, times);
    } else if (size == 1) {
        repeat_each_sized(target, elements, 1, count, times);
    } else {
        repeat_each_sized(target, elements, size, count, times);
    }
}

static void spread_rows(const rn_block_source *source, const char *data, size_t position,
                        size_t count, char *target)
{
    size_t size = source->element_size;
    size_t length = source->row_length;

    rn_cursor rows;
    rn_cursor_start(&rows, source->rows, position / length, (position + count) / length);
    for (; rows.length > 0; rn_cursor_next(&rows)) {
        const char *first = data + (size_t)rows.offsets[0] * size;
        if (source->is_row_dense) {
            repeat_bytes(target, first, length * size, rows.length);
        } else {
            repeat_each(target, first, size, rows.length, length);
        }
        target += rows.length * length * size;
    }
}

static size_t row_offset(const rn_walk *rows, size_t index)
{
    /* A bias or a column has one axis of rows, and starting a cursor takes as long as a row. */
    if (rows->rank == 1) {
        return index * (size_t)rn_walk_row_stride(rows, 0);
    }

    rn_cursor row;
    rn_cursor_start(&row, rows, index, index + 1);
    return (size_t)row.offsets[0];
}

static rn_elements part_of_row(const rn_block_source *source, const char *data, size_t position)
{
    size_t along = source->is_row_dense ? position % source->row_length : 0;
    size_t offset = row_offset(source->rows, position / source->row_length) + along;
    return (rn_elements){data + offset * source->element_size, source->is_row_dense};
}

void rn_block_source_read(const rn_block_source *source, const char *data, size_t position,
                          size_t count, char *workspace, rn_block_view *view)
{
    switch (source->layout) {
    case RN_LAYOUT_ABSENT:
    case RN_LAYOUT_UNIFORM:
        view->operand = (rn_elements){data, 0};
        break;
    case RN_LAYOUT_DENSE:
        view->operand = (rn_elements){data + position * source->element_size, 1};
        break;
    case RN_LAYOUT_LONG_ROWS:
        view->operand = part_of_row(source, data, position);
        break;
    case RN_LAYOUT_SHORT_ROWS:
        if (count <= view->held_count && position % source->period == view->held_phase) {
            return;
        }
        spread_rows(source, data, position, count, workspace + source->spread_buffer);
        *view = (rn_block_view){
            .operand = {workspace + source->spread_buffer, 1},
            .held_phase = position % source->period,
            .held_count = count,
        };
        break;
    }

    if (source->stored != source->computed) {
        char *converted = workspace + source->converted_buffer;
        rn_convert(converted, source->computed, view->operand.data, source->stored,
                   view->operand.step ? count : 1);
        view->operand.data = converted;
    }
}
