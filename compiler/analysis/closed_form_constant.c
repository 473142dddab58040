/* Closed forms for constants: one number, evenly spaced positions, or a band of diagonals. */
#include "compiler/analysis/closed_form.h"

#include <string.h>

/* Whether the elements from `first` on are those from `second` on. */
static bool repeats(const rn_fact *fact, int64_t first, int64_t second, int64_t count)
{
    size_t size = rn_dtype_size(fact->dtype);
    const char *data = fact->data;
    return memcmp(data + (size_t)first * size, data + (size_t)second * size,
                  (size_t)count * size) == 0;
}

static bool find_positions(const rn_fact *fact, rn_closed_form *form)
{
    int64_t count = rn_fact_count(fact);
    int back = 0;
    while (back < fact->rank && !rn_dim_is(fact->shape[fact->rank - 1 - back], count)) {
        back++;
    }
    if (back == fact->rank || !rn_dtype_is_integer(fact->dtype)) {
        return false;
    }

    double start = rn_fact_real(fact, 0);
    double step = rn_fact_real(fact, 1) - start;
    for (int64_t i = 0; i < count; i++) {
        double element = rn_fact_real(fact, i);
        if (element != start + (double)i * step || element < INT32_MIN || element > INT32_MAX) {
            return false;
        }
    }

    *form = (rn_closed_form){true, 1, .terms = {{.constant = rn_dim_int((int64_t)start)}}};
    form->terms[0].slopes[back] = rn_dim_int((int64_t)step);
    return true;
}

/* Whether every matrix is the same, and has one value along each diagonal. */
static bool has_even_diagonals(const rn_fact *fact, int64_t rows, int64_t columns)
{
    bool holds = repeats(fact, 0, rows * columns, rn_fact_count(fact) - rows * columns);
    for (int64_t row = 1; holds && row < rows; row++) {
        holds = repeats(fact, (row - 1) * columns, row * columns + 1, columns - 1);
    }
    return holds;
}

/* Diagonal d, on which column - row is d, begins in the first row or the first column. */
static double diagonal_value(const rn_fact *fact, int64_t columns, int64_t diagonal)
{
    return rn_fact_real(fact, diagonal >= 0 ? diagonal : -diagonal * columns);
}

static bool find_band(const rn_fact *fact, rn_closed_form *form)
{
    int64_t rows = fact->rank >= 2 ? fact->shape[fact->rank - 2].constant : 1;
    int64_t columns = fact->shape[fact->rank - 1].constant;
    if (!has_even_diagonals(fact, rows, columns)) {
        return false;
    }

    *form = (rn_closed_form){.outside = diagonal_value(fact, columns, 1 - rows)};
    for (int64_t diagonal = 2 - rows; diagonal < columns; diagonal++) {
        double value = diagonal_value(fact, columns, diagonal);
        if (value == diagonal_value(fact, columns, diagonal - 1)) {
            continue;
        }

        if (form->count == 0) {
            form->inside = value;
            form->terms[0] = (rn_linear){rn_dim_int(-diagonal), {rn_dim_int(1), rn_dim_int(-1)}};
        } else if (form->count == 1 && value == form->outside) {
            form->terms[1] = (rn_linear){rn_dim_int(diagonal - 1), {rn_dim_int(-1), rn_dim_int(1)}};
        } else {
            return false;
        }
        form->count++;
    }

    for (int i = 0; fact->rank == 1 && i < form->count; i++) {
        form->terms[i].slopes[1] = rn_dim_int(0);
    }
    return form->count > 0;
}

bool rn_closed_form_of_constant(const rn_fact *fact, rn_closed_form *form)
{
    int64_t count = rn_fact_count(fact);
    if (count == 0) {
        return false;
    }

    if (repeats(fact, 0, 1, count - 1)) {
        *form = (rn_closed_form){.inside = rn_fact_real(fact, 0)};
        return true;
    }
    return find_positions(fact, form) || find_band(fact, form);
}
