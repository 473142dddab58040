/* The products of a matrix and a vector, against plain loops in double precision. */
#include "ops/kernels/matrix_vector.h"
#include "tests/support/kernels.h"

#include <float.h>
#include <math.h>

static void check_product(const rn_kernels *kernels, size_t count, size_t terms, bool is_along_rows)
{
    void (*multiply)(const rn_matrix_vector *, size_t, size_t) =
        is_along_rows ? kernels->matrix_vector->along_rows : kernels->matrix_vector->down_columns;
    rn_matrix_vector whole = {test_guarded_floats(count * terms), is_along_rows ? terms : count,
                              test_guarded_floats(terms), terms, test_guarded_floats(count)};
    multiply(&whole, 0, count);

    rn_matrix_vector alone = whole;
    alone.output = test_guarded_floats(count);
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        double size = 0;
        for (size_t k = 0; k < terms; k++) {
            double element = whole.matrix[is_along_rows ? i * terms + k : k * count + i];
            sum += element * whole.vector[k];
            size += fabs(element * whole.vector[k]);
        }
        REQUIRE(test_is_close(whole.output[i], sum, 4 * FLT_EPSILON * size));

        multiply(&alone, i, i + 1);
        REQUIRE(test_is_close(alone.output[i], whole.output[i], 0));
    }
    test_release_guarded();
}

static void check_shapes(const rn_kernels *kernels)
{
    for (int is_along_rows = 0; is_along_rows <= 1; is_along_rows++) {
        for (size_t terms = 0; terms < 36; terms++) {
            check_product(kernels, (size_t)test_random_int(1, 40), terms, is_along_rows);
        }
        check_product(kernels, 1030, 9, is_along_rows);
        check_product(kernels, 11, 2000, is_along_rows);
    }
}

static void each_output_is_right_and_the_same_beside_any_others(void)
{
    test_each_table(check_shapes);
}

static const uint64_t *random_integers(size_t count)
{
    uint64_t *integers = test_guarded(count * sizeof *integers);
    for (size_t i = 0; i < count; i++) {
        integers[i] = (uint64_t)test_random_int(INT32_MIN, INT32_MAX);
    }
    return integers;
}

static void check_words(const rn_kernels *kernels)
{
    for (size_t columns = 1; columns < 80; columns++) {
        size_t terms = (size_t)test_random_int(0, 9);
        rn_word_product product = {random_integers(terms * columns), columns,
                                   random_integers(terms), terms,
                                   test_guarded(columns * sizeof(uint64_t))};
        kernels->matrix_vector->down_words(&product);

        for (size_t i = 0; i < columns; i++) {
            uint64_t sum = 0;
            for (size_t k = 0; k < terms; k++) {
                sum += product.vector[k] * product.matrix[k * columns + i];
            }
            REQUIRE((uint32_t)product.output[i] == (uint32_t)sum);
        }
        test_release_guarded();
    }
}

static void a_product_of_integers_wraps_at_32_bits(void)
{
    test_each_table(check_words);
}

const test_case matrix_vector_checks[] = {
    TEST(each_output_is_right_and_the_same_beside_any_others),
    TEST(a_product_of_integers_wraps_at_32_bits),
    {0},
};
