/* Writes shapes, elements and containers as text. The library lays out arrays. */
#include "cli/base/excerpt.h"

#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "loaders/data/failure.h"
#include "pipeline/base/element.h"
#include "runnel/look.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ESCAPED_NUL "\\x00"

enum {
    PRINTED_DIGITS = 6,
    LONGEST_STRING = 120, /* bytes, each of which may be escaped as four */

    /* A container with more shows only so many at each end. */
    MAX_WHOLE_ENTRIES = 200,
    MAX_WHOLE_ITEMS = 10,
    EDGE_COUNT = 3,
};

short_text excerpt_element(long double value, rn_dtype dtype, int digits)
{
    short_text element;

    if (dtype == RN_BOOL) {
        snprintf(element.text, sizeof element.text, "%s", value != 0 ? "True" : "False");
    } else if (rn_element_kind_of(dtype) != ELEMENT_FLOAT) {
        snprintf(element.text, sizeof element.text, "%.0Lf", value);
    } else {
        /* A NaN's sign means nothing. */
        snprintf(element.text, sizeof element.text, "%.*Lg", digits, isnan(value) ? NAN : value);
    }
    return element;
}

short_text excerpt_string(rn_string string)
{
    size_t length = string.length < LONGEST_STRING ? string.length : LONGEST_STRING;
    char start[LONGEST_STRING * sizeof ESCAPED_NUL] = "";
    char *end = start;
    for (size_t i = 0; i < length; i++) {
        end = string.bytes[i] ? mempcpy(end, &string.bytes[i], 1) : stpcpy(end, ESCAPED_NUL);
    }

    short_text quoted;
    char *escaped = text_escape(start);
    snprintf(quoted.text, sizeof quoted.text, "\"%s\"%s", escaped,
             length < string.length ? "..." : "");
    free(escaped);
    return quoted;
}

/* The index to show after `index`, among `count` of which `most` can be shown whole. */
static size_t next_shown(size_t index, size_t count, size_t most)
{
    return count > most && index == EDGE_COUNT - 1 ? count - EDGE_COUNT : index + 1;
}

static short_text entry_text(const rn_tensor *wide, rn_dtype dtype, size_t index)
{
    return dtype == RN_STRING ? excerpt_string(((const rn_string *)rn_tensor_data(wide))[index])
                              : excerpt_element(rn_element_at(wide, index), dtype, PRINTED_DIGITS);
}

static bool print_map(const rn_tensor *map)
{
    const rn_tensor *keys = rn_tensor_item(map, RN_MAP_KEYS);
    const rn_tensor *values = rn_tensor_item(map, RN_MAP_VALUES);
    size_t count = rn_tensor_count(keys);

    rn_tensor *wide = NULL;
    TRY(succeeded(rn_elements_widen(values, &wide)));

    putchar('{');
    for (size_t i = 0, next = 0; i < count; i = next) {
        next = next_shown(i, count, MAX_WHOLE_ENTRIES);
        printf("%s: %s%s%s", entry_text(keys, rn_tensor_dtype(keys), i).text,
               entry_text(wide, rn_tensor_dtype(values), i).text, next > i + 1 ? ", ..." : "",
               next < count ? ", " : "");
    }
    puts("}");

    rn_tensor_free(wide);
    return true;
}

static bool print_items(const rn_tensor *container)
{
    size_t count = rn_tensor_count(container);

    for (size_t i = 0, next = 0; i < count; i = next) {
        const rn_tensor *item = rn_tensor_item(container, i);
        rn_dtype dtype = rn_tensor_dtype(item);

        printf("item %zu: ", i);
        if (dtype != RN_DTYPE_MAP) {
            printf("%s %s\n", rn_dtype_name(dtype), rn_shape_as_text(item).text);
        }
        TRY(excerpt_print(item));

        next = next_shown(i, count, MAX_WHOLE_ITEMS);
        if (next > i + 1) {
            puts("...");
        }
    }
    return true;
}

static bool print_array(const rn_tensor *array)
{
    rn_scope *scope = NULL;
    TRY(succeeded(rn_scope_create(NULL, &scope)));

    char *text = must_exist(strdup(rn_format(scope, array)));
    bool ok = succeeded(rn_scope_status(scope));

    /* The library leaves bytes that are not UTF-8 as they are, so each line is escaped. */
    for (char *rest = text; ok && rest;) {
        print_line(stdout, "%s", strsep(&rest, "\n"));
    }

    free(text);
    rn_scope_free(scope);
    return ok;
}

bool excerpt_print(const rn_tensor *tensor)
{
    rn_dtype dtype = rn_tensor_dtype(tensor);
    if (!dtype_is_container(dtype)) {
        return print_array(tensor);
    }
    if (rn_tensor_count(tensor) == 0) {
        puts("[]");
        return true;
    }
    return dtype == RN_DTYPE_MAP ? print_map(tensor) : print_items(tensor);
}
