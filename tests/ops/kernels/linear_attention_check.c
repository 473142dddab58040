/* A token of linear attention, against plain loops in double precision. */
#include "ops/kernels/linear_attention.h"
#include "tests/support/kernels.h"

static const double tolerance = 1e-4;

static void check_column(const rn_linear_step *step, size_t column)
{
    const float *before = step->before.data + column;
    double news = step->value[column];
    for (size_t i = 0; step->corrects && i < step->rows; i++) {
        news -= (double)step->key[i] * step->decays[i * step->decay_step] *
                before[i * step->before.stride];
    }

    double sum = 0;
    for (size_t i = 0; i < step->rows; i++) {
        double after =
            (double)step->decays[i * step->decay_step] * before[i * step->before.stride] +
            news * step->share * step->key[i];
        REQUIRE(test_is_close(step->after.data[i * step->after.stride + column], after, tolerance));
        sum += after * step->query[i];
    }
    REQUIRE(test_is_close(step->output[column], sum * step->scale, tolerance));
}

static void check_step(const rn_kernels *kernels, size_t rows, size_t columns)
{
    rn_linear_step step = {
        .rows = rows,
        .columns = columns,
        .before = {test_guarded_floats(rows * (columns + 1)), columns + 1},
        .after = {test_guarded_floats(rows * columns), columns},
        .key = test_guarded_floats(rows),
        .value = test_guarded_floats(columns),
        .decays = test_guarded_floats(rows),
        .decay_step = (size_t)test_random_int(0, 1),
        .corrects = test_random_int(0, 1) == 1,
        .share = 0.7f,
        .query = test_guarded_floats(rows),
        .scale = 0.3f,
        .output = test_guarded_floats(columns),
    };
    kernels->linear_attention->update(&step);
    for (size_t column = 0; column < columns; column++) {
        check_column(&step, column);
    }

    rn_linear_step again = step;
    again.output = test_guarded_floats(columns);
    kernels->linear_attention->read(&again);
    REQUIRE(test_same_bits(again.output, step.output, columns));

    again.columns = 1;
    kernels->linear_attention->update(&again);
    REQUIRE(test_same_bits(again.output, step.output, columns));
    test_release_guarded();
}

static void check_shapes(const rn_kernels *kernels)
{
    for (size_t rows = 0; rows < 20; rows++) {
        check_step(kernels, rows, RN_STRIP_VECTORS * kernels->lanes);
        check_step(kernels, rows,
                   (size_t)test_random_int(1, RN_STRIP_VECTORS * (int)kernels->lanes));
    }
}

static void each_column_is_right_and_the_same_in_any_strip(void)
{
    test_each_table(check_shapes);
}

const test_case linear_attention_checks[] = {
    TEST(each_column_is_right_and_the_same_in_any_strip),
    {0},
};
