/* Writes shapes and elements as text, and prints tensors in NumPy's manner. */
#include "cli/excerpt.h"

#include "cli/text.h"
#include "loaders/data/element.h"
#include "loaders/data/failure.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_WHOLE_COUNT = 200, /* a tensor with more elements shows only its edges */
    EDGE_COUNT = 3,
    PRINTED_DIGITS = 6,
    LINE_WIDTH = 80,
    LONGEST_STRING = 120, /* bytes, each of which may be escaped as four */
    MAX_WHOLE_ITEMS = 10,
};

short_text excerpt_list(const int64_t *numbers, int count)
{
    short_text list = {"["};
    size_t length = 1;

    for (int i = 0; i < count && length + sizeof ", -9223372036854775808]" < sizeof list.text;
         i++) {
        length += (size_t)sprintf(list.text + length, "%s%" PRId64, i > 0 ? ", " : "", numbers[i]);
    }
    list.text[length] = ']';
    return list;
}

short_text excerpt_shape(const rn_tensor *tensor)
{
    return excerpt_list(rn_tensor_shape(tensor), rn_tensor_rank(tensor));
}

short_text excerpt_element(long double value, rn_dtype dtype, int digits)
{
    short_text element;

    if (dtype == RN_BOOL) {
        snprintf(element.text, sizeof element.text, "%s", value != 0 ? "True" : "False");
    } else if (element_kind_of(dtype) != ELEMENT_FLOAT) {
        snprintf(element.text, sizeof element.text, "%.0Lf", value);
    } else {
        /* A NaN's sign means nothing. */
        snprintf(element.text, sizeof element.text, "%.*Lg", digits, isnan(value) ? NAN : value);
    }
    return element;
}

short_text excerpt_string(rn_string string)
{
    char start[LONGEST_STRING + 1] = "";
    if (string.length > 0) {
        memcpy(start, string.bytes,
               string.length < LONGEST_STRING ? string.length : LONGEST_STRING);
    }

    short_text quoted;
    char *escaped = text_escape(start);
    snprintf(quoted.text, sizeof quoted.text, "\"%s\"%s", escaped,
             strlen(start) < string.length ? "..." : "");
    free(escaped);
    return quoted;
}

typedef struct {
    const rn_tensor *wide;
    rn_dtype dtype;
    int rank;
    bool shows_edges_only;
    int width; /* of the widest element that is shown */
} excerpt_layout;

/* The index to show after `index` on an axis of this size. */
static int64_t next_shown(const excerpt_layout *excerpt, int64_t index, int64_t size)
{
    bool skips = excerpt->shows_edges_only && index == EDGE_COUNT - 1 && size > 2 * EDGE_COUNT;
    return skips ? size - EDGE_COUNT : index + 1;
}

static short_text element_text(const excerpt_layout *excerpt, int64_t position)
{
    if (excerpt->dtype == RN_STRING) {
        return excerpt_string(((const rn_string *)rn_tensor_data(excerpt->wide))[position]);
    }
    return excerpt_element(element_at(excerpt->wide, (size_t)position), excerpt->dtype,
                           PRINTED_DIGITS);
}

/* A block is what lies under fixed indices on the axes before `axis`, numbered row-major. */
static void measure_block(excerpt_layout *excerpt, int axis, int64_t block)
{
    if (axis == excerpt->rank) {
        int width = (int)strlen(element_text(excerpt, block).text);
        excerpt->width = width > excerpt->width ? width : excerpt->width;
        return;
    }

    int64_t size = rn_tensor_shape(excerpt->wide)[axis];
    for (int64_t i = 0; i < size; i = next_shown(excerpt, i, size)) {
        measure_block(excerpt, axis + 1, block * size + i);
    }
}

/* Parts the blocks along `axis`, of which `shown` have been printed. */
static void print_separator(const excerpt_layout *excerpt, int axis, int shown)
{
    int inner_axes = excerpt->rank - 1 - axis;
    int per_line = (LINE_WIDTH - 2 * excerpt->rank) / (excerpt->width + 1);

    if (inner_axes == 0 && (excerpt->shows_edges_only || per_line < 1 || shown % per_line != 0)) {
        putchar(' ');
    } else {
        printf("%s%*s", inner_axes > 1 ? "\n\n" : "\n", axis + 1, "");
    }
}

static void print_block(const excerpt_layout *excerpt, int axis, int64_t block)
{
    if (axis == excerpt->rank) {
        printf("%*s", excerpt->width, element_text(excerpt, block).text);
        return;
    }

    int64_t size = rn_tensor_shape(excerpt->wide)[axis];
    int shown = 0;

    putchar('[');
    for (int64_t i = 0, next = 0; i < size; i = next) {
        print_block(excerpt, axis + 1, block * size + i);
        shown++;

        next = next_shown(excerpt, i, size);
        if (next > i + 1) {
            print_separator(excerpt, axis, shown);
            fputs("...", stdout);
        }
        if (next < size) {
            print_separator(excerpt, axis, shown);
        }
    }
    putchar(']');
}

static bool print_map(const rn_tensor *map)
{
    const rn_tensor *keys = rn_tensor_item(map, RN_MAP_KEYS);
    const rn_tensor *values = rn_tensor_item(map, RN_MAP_VALUES);
    int64_t count = (int64_t)rn_tensor_count(keys);

    rn_tensor *wide = NULL;
    TRY(elements_widen(values, &wide));
    excerpt_layout key_layout = {keys, rn_tensor_dtype(keys),
                                 .shows_edges_only = count > MAX_WHOLE_COUNT};
    excerpt_layout value_layout = {.wide = wide, .dtype = rn_tensor_dtype(values)};

    putchar('{');
    for (int64_t i = 0, next = 0; i < count; i = next) {
        next = next_shown(&key_layout, i, count);
        printf("%s: %s%s%s", element_text(&key_layout, i).text, element_text(&value_layout, i).text,
               next > i + 1 ? ", ..." : "", next < count ? ", " : "");
    }
    puts("}");

    rn_tensor_free(wide);
    return true;
}

static bool print_items(const rn_tensor *container)
{
    int64_t count = (int64_t)rn_tensor_count(container);
    const excerpt_layout layout = {.shows_edges_only = count > MAX_WHOLE_ITEMS};

    for (int64_t i = 0, next = 0; i < count; i = next) {
        const rn_tensor *item = rn_tensor_item(container, (size_t)i);
        rn_dtype dtype = rn_tensor_dtype(item);

        printf("item %" PRId64 ": ", i);
        if (dtype != RN_DTYPE_MAP) {
            printf("%s %s\n", rn_dtype_name(dtype), excerpt_shape(item).text);
        }
        TRY(excerpt_print(item));

        next = next_shown(&layout, i, count);
        if (next > i + 1) {
            puts("...");
        }
    }
    return true;
}

bool excerpt_print(const rn_tensor *tensor)
{
    if (rn_tensor_count(tensor) == 0) {
        puts("[]");
        return true;
    }
    if (element_is_item(rn_tensor_dtype(tensor))) {
        return rn_tensor_dtype(tensor) == RN_DTYPE_MAP ? print_map(tensor) : print_items(tensor);
    }

    rn_tensor *wide = NULL;
    TRY(elements_widen(tensor, &wide));

    excerpt_layout excerpt = {
        .wide = wide,
        .dtype = rn_tensor_dtype(tensor),
        .rank = rn_tensor_rank(tensor),
        .shows_edges_only = rn_tensor_count(tensor) > MAX_WHOLE_COUNT,
    };
    measure_block(&excerpt, 0, 0);
    print_block(&excerpt, 0, 0);
    putchar('\n');

    rn_tensor_free(wide);
    return true;
}
