/* Reads a constant at an index of formulas, if it is evenly spaced or a pattern of diagonals. */
#include "compiler/analysis/element_parts.h"

#include <math.h>
#include <string.h>

/* Whether the elements from `first` on are those from `second` on. */
static bool repeats(const rn_fact *fact, int64_t first, int64_t second, int64_t count)
{
    size_t size = rn_dtype_size(fact->dtype);
    const char *data = fact->data;
    return memcmp(data + (size_t)first * size, data + (size_t)second * size,
                  (size_t)count * size) == 0;
}

static bool is_position(double number)
{
    return number == floor(number) && fabs(number) <= INT32_MAX;
}

/* Whether each step along an axis adds the same whole number. */
static bool follow_slopes(rn_prover *prover, const rn_fact *fact, const rn_index *index,
                          rn_element *element)
{
    double origin = rn_fact_real(fact, 0);
    if (!is_position(origin)) {
        return false;
    }

    rn_dim formula = rn_dim_int((int64_t)origin);
    int64_t stride = 1;
    for (int axis = fact->rank - 1; axis >= 0; axis--) {
        int64_t end = stride * fact->shape[axis].constant;
        double slope = end > stride ? rn_fact_real(fact, stride) - origin : 0;

        for (int64_t i = stride; i < end; i++) {
            double number = rn_fact_real(fact, i);
            if (!is_position(number) || number != rn_fact_real(fact, i - stride) + slope) {
                return false;
            }
        }

        rn_dim rise = rn_dim_affine(&prover->dims, index->at[axis], (int64_t)slope, 0);
        formula = rn_dim_add(&prover->dims, formula, rise);
        stride = end;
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
    *place = 0;
    for (int axis = 0; axis < fact->rank; axis++) {
        int64_t size = fact->shape[axis].constant;
        rn_dim at = size > 1 ? index->at[axis] : rn_dim_int(0);
        if (!rn_dim_is_int(at) || at.constant < 0 || at.constant >= size) {
            return false;
        }
        *place = *place * size + at.constant;
    }
    return true;
}

/* The same as follow_slopes for a few formulas, such as where each row of a batch starts. */
static rn_element follow_formulas(rn_prover *prover, const rn_fact *fact, const rn_index *index)
{
    rn_dims *dims = &prover->dims;
    rn_dim origin = rn_prover_dim(prover, fact->values[0]);
    rn_dim formula = origin;

    int64_t stride = 1;
    for (int axis = fact->rank - 1; axis >= 0; axis--) {
        int64_t end = stride * fact->shape[axis].constant;
        rn_dim next = end > stride ? rn_prover_dim(prover, fact->values[stride]) : origin;
        rn_dim slope = rn_dim_sub(dims, next, origin);

        for (int64_t i = stride; i < end; i++) {
            rn_dim earlier = rn_prover_dim(prover, fact->values[i - stride]);
            if (!rn_dim_same(rn_prover_dim(prover, fact->values[i]),
                             rn_dim_add(dims, earlier, slope))) {
                return rn_element_data();
            }
        }

        formula = rn_dim_add(dims, formula, rn_dim_mul(dims, slope, index->at[axis]));
        stride = end;
    }
    return rn_element_fraction(formula, 1);
}

rn_element rn_element_of_constant(rn_prover *prover, const rn_fact *fact, const rn_index *index)
{
    int64_t count = rn_fact_count(fact);
    int64_t place = 0;
    bool is_located = locate(fact, index, &place);

    if (count == 0) {
        return rn_element_data();
    }
    if (fact->data == NULL) {
        return is_located ? rn_element_fraction(rn_prover_dim(prover, fact->values[place]), 1)
                          : follow_formulas(prover, fact, index);
    }
    if (is_located || repeats(fact, 0, 1, count - 1)) {
        return rn_element_number(rn_fact_real(fact, is_located ? place : 0));
    }

    rn_element element;
    return follow_slopes(prover, fact, index, &element) ? element
                                                        : follow_diagonals(prover, fact, index);
}
