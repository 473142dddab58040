/* Reads a constant at an index of formulas, if it is evenly spaced or a pattern of diagonals. */
#include "compiler/analysis/element_parts.h"

#include <string.h>

/* Whether the elements from `first` on are those from `second` on. */
static bool repeats(const rn_fact *fact, int64_t first, int64_t second, int64_t count)
{
    size_t size = rn_dtype_size(fact->dtype);
    const char *data = fact->data;
    return memcmp(data + (size_t)first * size, data + (size_t)second * size,
                  (size_t)count * size) == 0;
}

/* An element as a formula, if it is one or else a whole number that can be a position. */
static bool read_position(rn_prover *prover, const rn_fact *fact, int64_t place, rn_dim *position)
{
    if (!rn_fact_value(fact, place, position)) {
        return false;
    }

    *position = rn_prover_dim(prover, *position);
    return fact->data == NULL ||
           (position->constant >= -INT32_MAX && position->constant <= INT32_MAX);
}

/* Whether each step along one axis adds `slope`, wherever the index may be on the later axes. */
static bool rises_evenly(rn_prover *prover, const rn_fact *fact, const rn_index *index, int axis,
                         int64_t start, rn_dim slope)
{
    int64_t count = 1;
    for (int later = axis; later < fact->rank; later++) {
        count *= rn_dim_is_int(index->at[later]) ? 1 : fact->shape[later].constant;
    }

    for (int64_t i = count / fact->shape[axis].constant; i < count; i++) {
        int64_t place = start;
        int64_t stride = 1;
        int64_t rest = i;
        for (int later = fact->rank - 1; later > axis; later--) {
            int64_t size = rn_dim_is_int(index->at[later]) ? 1 : fact->shape[later].constant;
            place += rest % size * stride;
            rest /= size;
            stride *= fact->shape[later].constant;
        }

        rn_dim here;
        rn_dim before;
        if (!read_position(prover, fact, place + rest * stride, &here) ||
            !read_position(prover, fact, place + (rest - 1) * stride, &before) ||
            !rn_dim_same(here, rn_dim_add(&prover->dims, before, slope))) {
            return false;
        }
    }
    return true;
}

/* Where the axes along which the index is an integer lead. False if that is outside the constant.
 */
static bool locate_start(const rn_fact *fact, const rn_index *index, int64_t *start)
{
    *start = 0;
    for (int axis = 0; axis < fact->rank; axis++) {
        int64_t size = fact->shape[axis].constant;
        int64_t at = size > 1 && rn_dim_is_int(index->at[axis]) ? index->at[axis].constant : 0;
        if (at < 0 || at >= size) {
            return false;
        }
        *start = *start * size + at;
    }
    return true;
}

/* Whether each step along an axis on which the index varies adds the same whole number. */
static bool follow_slopes(rn_prover *prover, const rn_fact *fact, const rn_index *index,
                          rn_element *element)
{
    rn_dims *dims = &prover->dims;
    int64_t start = 0;
    rn_dim origin;
    if (!locate_start(fact, index, &start) || !read_position(prover, fact, start, &origin)) {
        return false;
    }

    rn_dim formula = origin;
    int64_t stride = 1;
    for (int axis = fact->rank - 1; axis >= 0; stride *= fact->shape[axis--].constant) {
        rn_dim next;
        if (rn_dim_is_int(index->at[axis]) || fact->shape[axis].constant == 1) {
            continue;
        }
        if (!read_position(prover, fact, start + stride, &next)) {
            return false;
        }

        rn_dim slope = rn_dim_sub(dims, next, origin);
        if (!rises_evenly(prover, fact, index, axis, start, slope)) {
            return false;
        }
        formula = rn_dim_add(dims, formula, rn_dim_mul(dims, slope, index->at[axis]));
    }

    *element = rn_element_fraction(formula, 1);
    return true;
}

/* The last two axes of a constant, as square blocks. */
typedef struct {
    const rn_fact *fact;
    int64_t rows;
    int64_t columns;
    int64_t block;
} matrix;

/* A mask that goes by chunks has a run of equal rows for each. */
static int64_t count_equal_rows(const matrix *table)
{
    int64_t count = 1;
    while (count < table->rows && repeats(table->fact, 0, count * table->columns, table->columns)) {
        count++;
    }
    return count < table->rows ? count : 1;
}

/* Whether every matrix is the same, and has one number in each diagonal of blocks. */
static bool has_even_diagonals(const matrix *table)
{
    const rn_fact *fact = table->fact;
    int64_t columns = table->columns;
    int64_t block = table->block;
    int64_t area = table->rows * columns;

    bool holds = block <= columns && repeats(fact, 0, area, rn_fact_count(fact) - area);
    for (int64_t column = 0; holds && column < columns; column += block) {
        holds = repeats(fact, column, column + 1, RN_MIN(block, columns - column) - 1);
    }
    for (int64_t row = 1; holds && row < table->rows; row++) {
        int64_t start = row * columns;
        holds = row % block != 0 ? repeats(fact, start - columns, start, columns)
                                 : repeats(fact, start - columns, start + block, columns - block) &&
                                       repeats(fact, start, start + 1, block - 1);
    }
    return holds;
}

/* Diagonal d, on which column - row is d, begins in the first row or the first column. */
static double diagonal_value(const matrix *table, int64_t diagonal)
{
    int64_t place = diagonal >= 0 ? diagonal : -diagonal * table->columns;
    return rn_fact_real(table->fact, place * table->block);
}

static rn_element follow_diagonals(rn_prover *prover, const rn_fact *fact, const rn_index *index)
{
    rn_dims *dims = &prover->dims;
    int last = fact->rank - 1;

    matrix table = {fact, last > 0 ? fact->shape[last - 1].constant : 1, fact->shape[last].constant,
                    1};
    if (!has_even_diagonals(&table)) {
        table.block = count_equal_rows(&table);
        if (!has_even_diagonals(&table)) {
            return rn_element_data();
        }
    }

    rn_dim block = rn_dim_int(table.block);
    rn_dim row = table.rows > 1 ? index->at[last - 1] : rn_dim_int(0);
    rn_dim diagonal = rn_dim_sub(dims, rn_dim_floor_div(dims, index->at[last], block),
                                 rn_dim_floor_div(dims, row, block));
    rn_prover_note_divisor(prover, block);

    int64_t lowest = -((table.rows - 1) / table.block);
    int64_t highest = (table.columns - 1) / table.block;
    int64_t first = rn_clamp(rn_dim_lowest(diagonal), lowest, highest);
    int64_t final = rn_clamp(rn_dim_highest(diagonal), first, highest);

    double number = diagonal_value(&table, first);
    for (int64_t i = first + 1; i <= final; i++) {
        if (diagonal_value(&table, i) != number) {
            return rn_element_data();
        }
    }
    return rn_element_number(number);
}

/* False unless the index is plain integers, within the constant. */
static bool locate(const rn_fact *fact, const rn_index *index, int64_t *place)
{
    for (int axis = 0; axis < fact->rank; axis++) {
        if (fact->shape[axis].constant > 1 && !rn_dim_is_int(index->at[axis])) {
            return false;
        }
    }
    return locate_start(fact, index, place);
}

rn_element rn_element_of_constant(rn_prover *prover, const rn_fact *fact, const rn_index *index)
{
    int64_t count = rn_fact_count(fact);
    if (count == 0) {
        return rn_element_data();
    }

    int64_t place = 0;
    bool is_located = locate(fact, index, &place);
    if (fact->data != NULL && (is_located || repeats(fact, 0, 1, count - 1))) {
        return rn_element_number(rn_fact_real(fact, is_located ? place : 0));
    }

    rn_element element;
    if (follow_slopes(prover, fact, index, &element)) {
        return element;
    }
    return fact->data != NULL ? follow_diagonals(prover, fact, index) : rn_element_data();
}
