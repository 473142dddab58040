/* The transposition against a plain loop, on arbitrary bits. */
#include "ops/kernels/transpose.h"
#include "tests/support/kernels.h"

#include <string.h>

static void check_shape(const rn_kernels *kernels, ptrdiff_t rows, ptrdiff_t columns)
{
    ptrdiff_t target_stride = columns + test_random_int(0, 2);
    ptrdiff_t source_stride = rows + test_random_int(0, 2);
    size_t target_count = (size_t)((rows - 1) * target_stride + columns);
    size_t source_count = (size_t)((columns - 1) * source_stride + rows);

    /* Some of them are signalling NaNs, which arithmetic would change. */
    uint32_t *source = test_guarded(source_count * sizeof *source);
    for (size_t i = 0; i < source_count; i++) {
        source[i] = (uint32_t)test_random_int(0, UINT32_MAX);
    }

    uint32_t *expected = test_guarded(target_count * sizeof *expected);
    for (ptrdiff_t row = 0; row < rows; row++) {
        for (ptrdiff_t column = 0; column < columns; column++) {
            expected[row * target_stride + column] = source[column * source_stride + row];
        }
    }

    void *target = test_guarded(target_count * sizeof *expected);
    kernels->transpose->transpose(target, target_stride, (const void *)source, source_stride, rows,
                                  columns);
    REQUIRE(memcmp(target, expected, target_count * sizeof *expected) == 0);
    test_release_guarded();
}

static void check_shapes(const rn_kernels *kernels)
{
    for (ptrdiff_t side = 1; side < 50; side++) {
        check_shape(kernels, side, side);
        check_shape(kernels, side, test_random_int(1, 50));
        check_shape(kernels, test_random_int(1, 50), side);
    }
}

static void a_transposition_moves_every_bit_and_leaves_the_gaps(void)
{
    test_each_table(check_shapes);
}

static void check_zips(const rn_kernels *kernels)
{
    for (size_t count = 1; count < 50; count++) {
        uint32_t *sides[] = {test_guarded(count * sizeof(uint32_t)),
                             test_guarded(count * sizeof(uint32_t))};
        for (size_t i = 0; i < 2 * count; i++) {
            sides[i % 2][i / 2] = (uint32_t)test_random_int(0, UINT32_MAX);
        }

        uint32_t *target = test_guarded(2 * count * sizeof *target);
        kernels->transpose->zip((void *)target, (void *)sides[0], (void *)sides[1], count);
        for (size_t i = 0; i < 2 * count; i++) {
            REQUIRE(target[i] == sides[i % 2][i / 2]);
        }
        test_release_guarded();
    }
}

static void a_zip_takes_from_each_side_in_turn(void)
{
    test_each_table(check_zips);
}

const test_case transpose_checks[] = {
    TEST(a_zip_takes_from_each_side_in_turn),
    TEST(a_transposition_moves_every_bit_and_leaves_the_gaps),
    {0},
};
