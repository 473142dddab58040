/* Edits of the numbers in a model: attributes, shapes, dtypes and elements. */
#include "tests/fuzz/edit.h"

#include "runtime/base/integer.h"
#include "runtime/tensor/tensor.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_TENSOR_BYTES = 16 * 1024
};

size_t edit_draw(editor *edit, size_t count)
{
    return (size_t)rand_r(&edit->seed) % count;
}

int64_t edit_draw_integer(editor *edit)
{
    static const int edge_bits[] = {4, 5, 6, 7, 8, 10, 12, 16, 20, 24, 31, 32, 40, 60, 62, 63};

    if (edit_draw(edit, 3) > 0) {
        return (int64_t)edit_draw(edit, 12) - 3;
    }
    uint64_t edge = (uint64_t)1 << edge_bits[edit_draw(edit, RN_COUNT_OF(edge_bits))];
    edge += edit_draw(edit, 3) - 1;
    return (int64_t)(edit_draw(edit, 4) > 0 ? edge : -edge);
}

float edit_draw_float(editor *edit)
{
    static const float edges[] = {NAN, INFINITY, -INFINITY, FLT_MAX, FLT_MIN, 1e-9F, 0.5F, -0.0F};

    return edit_draw(edit, 2) > 0 ? edges[edit_draw(edit, RN_COUNT_OF(edges))]
                                  : (float)edit_draw_integer(edit);
}

field *edit_pick(editor *edit, const char *owner, const char *name)
{
    field *chosen = NULL;
    size_t count = 0;
    for (field *value = edit->model; value != NULL; value = field_after(value)) {
        if (field_is(value, owner, name) && edit_draw(edit, ++count) == 0) {
            chosen = value;
        }
    }
    return chosen;
}

static void redraw(editor *edit, field *value)
{
    if (value == NULL || !field_is_number(value)) {
        return;
    }

    if (value->kind->type == PROTOBUF_C_TYPE_FLOAT) {
        float real = edit_draw_float(edit);
        memcpy(&value->number, &real, sizeof real);
    } else if (edit_draw(edit, 4) == 0) {
        value->number += edit_draw(edit, 2) > 0 ? 1 : UINT64_MAX;
    } else {
        value->number = (uint64_t)edit_draw_integer(edit);
    }
}

void edit_number(editor *edit)
{
    static const char *const names[] = {"dims", "dim_value", "version", NULL};
    redraw(edit, edit_pick(edit, NULL, names[edit_draw(edit, RN_COUNT_OF(names))]));
}

void edit_attribute_value(editor *edit)
{
    static const char *const names[] = {"i", "ints", "ints", "f", "floats"};
    redraw(edit, edit_pick(edit, "Attribute", names[edit_draw(edit, RN_COUNT_OF(names))]));
}

/* Changing equal numbers together keeps operands in agreement, and so reaches the kernels. */
static void replace_everywhere(editor *edit, const char *name, const char *twin, uint64_t number)
{
    const field *chosen = edit_pick(edit, NULL, edit_draw(edit, 2) > 0 ? name : twin);
    if (chosen == NULL) {
        return;
    }

    uint64_t old = chosen->number;
    for (field *value = edit->model; value != NULL; value = field_after(value)) {
        if ((field_is(value, NULL, name) || field_is(value, NULL, twin)) && value->number == old) {
            value->number = number;
        }
    }
}

void edit_every_size(editor *edit)
{
    replace_everywhere(edit, "dims", "dim_value", (uint64_t)edit_draw_integer(edit) & INT64_MAX);
}

void edit_every_dtype(editor *edit)
{
    replace_everywhere(edit, "data_type", "elem_type", edit_draw(edit, RN_DTYPE_LIMIT));
}

/* An input's axis becomes a symbol, or the input loses its whole shape. */
void edit_one_axis(editor *edit)
{
    static const char *const symbols[] = {"", "batch", "time", "time"};

    field *axis = edit_pick(edit, "Shape", "dim");
    if (axis == NULL) {
        return;
    }
    if (edit_draw(edit, 8) == 0) {
        field_remove(axis->parent);
        return;
    }

    axis->children = NULL;
    field_set_text(&edit->arena, field_add(&edit->arena, axis, "dim_param"),
                   symbols[edit_draw(edit, RN_COUNT_OF(symbols))]);
}

static rn_dtype dtype_of(const field *tensor)
{
    const field *type = field_child(tensor, "data_type");
    bool is_valid = type != NULL && type->number < RN_DTYPE_LIMIT;
    return is_valid ? (rn_dtype)type->number : RN_DTYPE_UNKNOWN;
}

void edit_element(editor *edit)
{
    field *data = edit_pick(edit, "Tensor", "raw_data");
    rn_dtype dtype = data != NULL ? dtype_of(data->parent) : RN_DTYPE_UNKNOWN;
    size_t size = rn_dtype_size(dtype);
    if (data == NULL || rn_dtype_wide(dtype) == RN_DTYPE_UNKNOWN || data->size < size) {
        return;
    }

    char *element = data->bytes + edit_draw(edit, data->size / size) * size;
    if (rn_dtype_is_float(dtype)) {
        rn_convert(element, dtype, &(float){edit_draw_float(edit)}, RN_F32, 1);
    } else {
        rn_convert(element, dtype, &(int64_t){edit_draw_integer(edit)}, RN_I64, 1);
    }
}

/* Replaces one of the numbers that tests/fuzz/feeds.h reads from a model's metadata. */
void edit_feed(editor *edit)
{
    field *text = edit_pick(edit, "Entry", "value");
    if (text == NULL) {
        return;
    }

    size_t start = edit_draw(edit, text->size + 1);
    while (start > 0 && text->bytes[start - 1] != ' ') {
        start--;
    }
    const char *rest = text->bytes + start + strcspn(text->bytes + start, " ");

    char number[32];
    if (edit_draw(edit, 4) > 0) {
        snprintf(number, sizeof number, "%" PRId64, edit_draw_integer(edit));
    } else {
        snprintf(number, sizeof number, "%g", edit_draw_float(edit));
    }

    size_t capacity = text->size + sizeof number;
    char *edited = RN_ARENA_NEW(&edit->arena, char, capacity);
    snprintf(edited, capacity, "%.*s%s%s", (int)start, text->bytes, number, rest);
    field_set_text(&edit->arena, text, edited);
}

static void refit(editor *edit, field *data)
{
    size_t count = 1;
    for (const field *size = data->parent->children; size != NULL; size = size->next) {
        count = field_is(size, NULL, "dims") ? rn_size_mul(count, size->number) : count;
    }

    rn_dtype dtype = dtype_of(data->parent);
    size_t bits = rn_dtype_size(dtype) > 0 ? (size_t)rn_dtype_bits(dtype) : 0;
    size_t size = rn_size_pieces(rn_size_mul(count, bits), CHAR_BIT);
    if (size == data->size || size > MOST_TENSOR_BYTES) {
        return;
    }

    char *bytes = RN_ARENA_NEW(&edit->arena, char, size);
    for (size_t i = 0; i < size && data->size > 0; i++) {
        bytes[i] = data->bytes[i % data->size];
    }
    field_set_bytes(&edit->arena, data, bytes, size);
}

void edit_refit_tensors(editor *edit)
{
    for (field *value = edit->model; value != NULL; value = field_after(value)) {
        if (field_is(value, "Tensor", "raw_data")) {
            refit(edit, value);
        }
    }
}
