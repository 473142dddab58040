/* Laying out a tensor's elements in brackets and lines, as NumPy prints an array. */
#include "eager/notation.h"
#include "eager/scope.h"
#include "runnel/look.h"
#include "runtime/os/float_mode.h"
#include "runtime/tensor/indirect.h"

enum {
    LINE_WIDTH = 75,
    MOST_IN_FULL = 1000,
    EDGE_ITEMS = 3, /* shown at each end of a long axis */
};

/* Whether the elements from `place` up to the last few of the axis are left out. */
static bool is_gap(const rn_tensor *tensor, int axis, int64_t place)
{
    return place == EDGE_ITEMS && tensor->shape[axis] > 2 * EDGE_ITEMS &&
           rn_tensor_count(tensor) > MOST_IN_FULL;
}

static int64_t next_place(const rn_tensor *tensor, int axis, int64_t place)
{
    return is_gap(tensor, axis, place) ? tensor->shape[axis] - EDGE_ITEMS : place + 1;
}

/* The index of a row or an element among all those of its axis, from that of its parent. */
static size_t child_index(const rn_tensor *tensor, int axis, size_t parent, int64_t place)
{
    return parent * (size_t)tensor->shape[axis] + (size_t)place;
}

static void visit_shown(rn_notation *notation, int axis, size_t index,
                        void (*visit)(rn_notation *notation, size_t index))
{
    const rn_tensor *tensor = notation->tensor;
    if (axis == tensor->rank) {
        visit(notation, index);
        return;
    }

    for (int64_t place = 0; place < tensor->shape[axis]; place = next_place(tensor, axis, place)) {
        if (!is_gap(tensor, axis, place)) {
            visit_shown(notation, axis + 1, child_index(tensor, axis, index, place), visit);
        }
    }
}

static void append_word(rn_text *text, const rn_notation *notation, size_t row, int64_t place)
{
    const rn_tensor *tensor = notation->tensor;
    if (is_gap(tensor, tensor->rank - 1, place)) {
        rn_text_append(text, "...");
    } else {
        rn_text_append_element(text, notation, child_index(tensor, tensor->rank - 1, row, place));
    }
}

static void break_line(rn_text *text, int indent)
{
    while (text->length > 0 && text->length < text->capacity &&
           text->buffer[text->length - 1] == ' ') {
        text->length--;
    }
    rn_text_append(text, "\n%*s", indent, "");
}

/* A line leaves room for every bracket that might close at its end. */
static void append_row(rn_text *text, const rn_notation *notation, size_t row)
{
    const rn_tensor *tensor = notation->tensor;
    int axis = tensor->rank - 1;
    size_t room = (size_t)(LINE_WIDTH - 2 * tensor->rank);
    size_t used = 0;

    for (int64_t place = 0; place < tensor->shape[axis]; place = next_place(tensor, axis, place)) {
        rn_text word = rn_text_over(NULL, 0);
        append_word(&word, notation, row, place);

        if (place > 0 && used + word.length > room) {
            break_line(text, tensor->rank);
            used = 0;
        }
        rn_text_append(text, "%s", used > 0 ? " " : "");
        append_word(text, notation, row, place);
        used += word.length + 1;
    }
}

static void append_block(rn_text *text, const rn_notation *notation, int axis, size_t index);

static void append_blocks(rn_text *text, const rn_notation *notation, int axis, size_t index)
{
    const rn_tensor *tensor = notation->tensor;

    for (int64_t place = 0; place < tensor->shape[axis]; place = next_place(tensor, axis, place)) {
        for (int inner = axis + 1; place > 0 && inner < tensor->rank; inner++) {
            rn_text_append(text, "\n%*s", inner == tensor->rank - 1 ? axis + 1 : 0, "");
        }

        if (is_gap(tensor, axis, place)) {
            rn_text_append(text, "...");
        } else {
            append_block(text, notation, axis + 1, child_index(tensor, axis, index, place));
        }
    }
}

static void append_block(rn_text *text, const rn_notation *notation, int axis, size_t index)
{
    rn_text_append(text, "[");
    if (axis == notation->tensor->rank - 1) {
        append_row(text, notation, index);
    } else {
        append_blocks(text, notation, axis, index);
    }
    rn_text_append(text, "]");
}

static void append_tensor(rn_text *text, const rn_tensor *tensor)
{
    if (rn_dtype_is_container(tensor->dtype)) {
        rn_text_append(text, "%s(", rn_dtype_name(tensor->dtype));
        for (size_t i = 0; i < rn_tensor_count(tensor); i++) {
            rn_text_append(text, "%s", i > 0 ? ",\n" : "");
            append_tensor(text, rn_tensor_item(tensor, i));
        }
        rn_text_append(text, ")");
        return;
    }
    if (rn_tensor_count(tensor) == 0) {
        rn_text_append(text, "[]");
        return;
    }

    rn_notation notation = {.tensor = tensor};
    visit_shown(&notation, 0, 0, rn_notation_survey);
    visit_shown(&notation, 0, 0, rn_notation_measure);

    if (tensor->rank == 0) {
        rn_text_append_element(text, &notation, 0);
    } else {
        append_block(text, &notation, 0, 0);
    }
}

const char *rn_format(rn_scope *scope, const rn_tensor *tensor)
{
    if (rn_scope_takes(scope, tensor) && rn_tensor_device(tensor) != NULL) {
        tensor = rn_to(scope, tensor, NULL, tensor->dtype);
    }
    if (!rn_scope_takes(scope, tensor) || !RN_SCOPE_TRY(scope, rn_tensor_check_deep(tensor))) {
        return "";
    }

    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);

    /* The measure counts spaces at the ends of lines too, which are then dropped. */
    rn_text text = rn_text_over(NULL, 0);
    append_tensor(&text, tensor);
    char *buffer = rn_scope_allocate(scope, text.length + 1, 1);
    if (buffer != NULL) {
        text = rn_text_over(buffer, text.length + 1);
        append_tensor(&text, tensor);
    }

    rn_float_mode_leave(hosts_mode);
    return buffer != NULL ? buffer : "";
}
