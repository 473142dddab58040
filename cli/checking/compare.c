/* Compares two tensors, and says how they differ. */
#include "cli/checking/compare.h"

#include "cli/base/excerpt.h"
#include "cli/base/memory.h"
#include "pipeline/base/element.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool same_shape(const rn_tensor *left, const rn_tensor *right)
{
    TRY(rn_tensor_rank(left) == rn_tensor_rank(right));

    for (int axis = 0; axis < rn_tensor_rank(left); axis++) {
        TRY(rn_tensor_shape(left)[axis] == rn_tensor_shape(right)[axis]);
    }
    return true;
}

static double largest_finite(const rn_tensor *wide)
{
    long double largest = 0;

    for (size_t i = 0; i < rn_tensor_count(wide); i++) {
        long double magnitude = fabsl(rn_element_at(wide, i));
        if (isfinite(magnitude) && magnitude > largest) {
            largest = magnitude;
        }
    }
    return (double)largest;
}

/* How far `actual` lies outside the tolerance; zero or less when it passes. */
static long double excess_error(long double actual, long double expected, float_tolerance tolerance)
{
    if (actual == expected || (isnan(actual) && isnan(expected))) {
        return 0;
    }
    if (!isfinite(actual) || !isfinite(expected)) {
        return INFINITY;
    }
    return fabsl(actual - expected) - (tolerance.absolute + tolerance.relative * fabsl(expected));
}

static short_text index_text(const rn_tensor *tensor, size_t position)
{
    int rank = rn_tensor_rank(tensor);
    int64_t *index = allocate_array((size_t)rank, sizeof *index);
    for (int axis = rank - 1; axis >= 0; axis--) {
        size_t size = (size_t)rn_tensor_shape(tensor)[axis];
        index[axis] = (int64_t)(position % size);
        position /= size;
    }

    short_text text = rn_list_as_text(index, rank);
    free(index);
    return text;
}

/* The tensors are widened from `dtype`. */
static bool compare_elements(const rn_tensor *actual, const rn_tensor *expected, rn_dtype dtype,
                             float_tolerance allowed)
{
    if (rn_element_kind_of(dtype) != ELEMENT_FLOAT) {
        allowed = (float_tolerance){0};
    } else if (allowed.is_relative_to_largest) {
        allowed.absolute += allowed.relative * largest_finite(expected);
        allowed.relative = 0;
    }

    size_t count = rn_tensor_count(expected);
    size_t bad_count = 0;
    size_t worst = 0;
    long double worst_excess = 0;
    for (size_t i = 0; i < count; i++) {
        long double excess =
            excess_error(rn_element_at(actual, i), rn_element_at(expected, i), allowed);
        bad_count += excess > 0;
        if (excess > worst_excess) {
            worst = i;
            worst_excess = excess;
        }
    }

    int digits = dtype == RN_F64 ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG;
    return bad_count == 0 ||
           FAIL("%zu of %zu elements differ; the worst, at %s, is %s but should be %s", bad_count,
                count, index_text(expected, worst).text,
                excerpt_element(rn_element_at(actual, worst), dtype, digits).text,
                excerpt_element(rn_element_at(expected, worst), dtype, digits).text);
}

static bool same_string(rn_string left, rn_string right)
{
    return left.length == right.length &&
           (left.length == 0 || memcmp(left.bytes, right.bytes, left.length) == 0);
}

static bool compare_strings(const rn_tensor *actual, const rn_tensor *expected)
{
    const rn_string *given = rn_tensor_data(actual);
    const rn_string *wanted = rn_tensor_data(expected);

    for (size_t i = 0; i < rn_tensor_count(expected); i++) {
        TRY(same_string(given[i], wanted[i]) ||
            FAIL("the string at %s is %s but should be %s", index_text(expected, i).text,
                 excerpt_string(given[i]).text, excerpt_string(wanted[i]).text));
    }
    return true;
}

typedef struct {
    const rn_tensor *keys;
    size_t index;
} map_entry;

static int by_key(const void *left, const void *right)
{
    const rn_tensor *keys = ((const map_entry *)left)->keys;
    size_t one = ((const map_entry *)left)->index;
    size_t other = ((const map_entry *)right)->index;
    if (rn_tensor_dtype(keys) == RN_STRING) {
        const rn_string *strings = rn_tensor_data(keys);
        return strcmp(strings[one].bytes, strings[other].bytes);
    }
    return (rn_element_at(keys, one) > rn_element_at(keys, other)) -
           (rn_element_at(keys, one) < rn_element_at(keys, other));
}

/* Copies a map, with its entries in the order of their keys. */
static bool sort_map(const rn_tensor *map, rn_tensor **sorted)
{
    TRY(succeeded(rn_tensor_clone(map, sorted)));

    rn_tensor *const *lists = rn_tensor_mutable_data(*sorted);
    size_t count = rn_tensor_count(lists[RN_MAP_KEYS]);
    map_entry *order = allocate_array(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        order[i] = (map_entry){lists[RN_MAP_KEYS], i};
    }
    qsort(order, count, sizeof *order, by_key);

    for (size_t list = RN_MAP_KEYS; list <= RN_MAP_VALUES; list++) {
        size_t size = rn_dtype_size(rn_tensor_dtype(lists[list]));
        const char *source = rn_tensor_data(rn_tensor_item(map, list));
        char *target = rn_tensor_mutable_data(lists[list]);
        for (size_t i = 0; i < count; i++) {
            memcpy(target + i * size, source + order[i].index * size, size);
        }
    }

    free(order);
    return true;
}

static bool compare_items(const rn_tensor *actual, const rn_tensor *expected,
                          float_tolerance tolerance)
{
    for (size_t i = 0; i < rn_tensor_count(expected); i++) {
        TRY(compare_tensors(rn_tensor_item(actual, i), rn_tensor_item(expected, i), tolerance) ||
            FAIL_WITHIN("item %zu", i));
    }
    return true;
}

static bool compare_maps(const rn_tensor *actual, const rn_tensor *expected,
                         float_tolerance tolerance)
{
    rn_tensor *sorted_actual = NULL;
    rn_tensor *sorted_expected = NULL;
    bool ok = sort_map(actual, &sorted_actual) && sort_map(expected, &sorted_expected) &&
              compare_items(sorted_actual, sorted_expected, tolerance);

    rn_tensor_free(sorted_actual);
    rn_tensor_free(sorted_expected);
    return ok;
}

bool compare_tensors(const rn_tensor *actual, const rn_tensor *expected, float_tolerance tolerance)
{
    rn_dtype dtype = rn_tensor_dtype(expected);
    if (rn_tensor_dtype(actual) != dtype) {
        return FAIL("the dtype is %s but should be %s", rn_dtype_name(rn_tensor_dtype(actual)),
                    rn_dtype_name(dtype));
    }
    if (!same_shape(actual, expected)) {
        return FAIL("the shape is %s but should be %s", rn_shape_as_text(actual).text,
                    rn_shape_as_text(expected).text);
    }

    if (dtype == RN_STRING) {
        return compare_strings(actual, expected);
    }
    if (dtype_is_container(dtype)) {
        return dtype == RN_DTYPE_MAP ? compare_maps(actual, expected, tolerance)
                                     : compare_items(actual, expected, tolerance);
    }

    rn_tensor *wide_actual = NULL;
    rn_tensor *wide_expected = NULL;
    bool ok = succeeded(rn_elements_widen(actual, &wide_actual)) &&
              succeeded(rn_elements_widen(expected, &wide_expected)) &&
              compare_elements(wide_actual, wide_expected, dtype, tolerance);

    rn_tensor_free(wide_actual);
    rn_tensor_free(wide_expected);
    return ok;
}
