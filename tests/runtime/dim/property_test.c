/* Random formulas, against the integers that they stand for at many sizes. */
#include "runtime/base/integer.h"
#include "runtime/dim/dim.h"
#include "tests/support/harness.h"

#include <math.h>

enum {
    SYMBOL_COUNT = 3,
    POINT_COUNT = 24,
    ROUNDS = 3000,
    DEPTH = 3,
};

typedef enum {
    ADD,
    SUB,
    MUL,
    FLOOR_DIV,
    CEIL_DIV,
    MOD,
    MIN,
    MAX,
    OPERATION_COUNT
} operation;

/* A formula, and its value at each point as plain arithmetic has it; NaN where it has none. */
typedef struct {
    rn_dim dim;
    double values[POINT_COUNT];
} sample;

static const char *const names[SYMBOL_COUNT] = {"a", "b", "c"};
static int64_t points[POINT_COUNT][SYMBOL_COUNT];

static rn_dims *begin(void)
{
    for (int i = 0; i < POINT_COUNT; i++) {
        for (int j = 0; j < SYMBOL_COUNT; j++) {
            points[i][j] = test_random_int(0, i < POINT_COUNT / 2 ? 3 : 40);
        }
    }

    rn_dims *dims = NULL;
    REQUIRE_OK(rn_dims_create(&dims));
    return dims;
}

static double calculate(operation kind, double left, double right)
{
    if (isnan(left) || isnan(right) || (right == 0 && kind >= FLOOR_DIV && kind <= MOD)) {
        return NAN;
    }

    const double results[OPERATION_COUNT] = {
        [ADD] = left + right,
        [SUB] = left - right,
        [MUL] = left * right,
        [FLOOR_DIV] = floor(left / right),
        [CEIL_DIV] = ceil(left / right),
        [MOD] = left - right * floor(left / right),
        [MIN] = fmin(left, right),
        [MAX] = fmax(left, right),
    };
    return results[kind];
}

static sample random_leaf(rn_dims *dims)
{
    int64_t symbol = test_random_int(-2, SYMBOL_COUNT - 1);
    int64_t number = test_random_int(-4, 9);

    sample leaf = {.dim = symbol >= 0 ? rn_dim_symbol(dims, names[symbol]) : rn_dim_int(number)};
    for (int i = 0; i < POINT_COUNT; i++) {
        leaf.values[i] = (double)(symbol >= 0 ? points[i][symbol] : number);
    }
    return leaf;
}

/* Never opaque, and never the result of a failure. */
static sample random_formula(rn_dims *dims, int depth)
{
    static rn_dim (*const builders[OPERATION_COUNT])(rn_dims *, rn_dim, rn_dim) = {
        rn_dim_add,      rn_dim_sub, rn_dim_mul, rn_dim_floor_div,
        rn_dim_ceil_div, rn_dim_mod, rn_dim_min, rn_dim_max,
    };

    if (depth == 0) {
        return random_leaf(dims);
    }

    operation kind = (operation)test_random_int(0, OPERATION_COUNT - 1);
    sample left = random_formula(dims, depth - 1);
    sample right = random_formula(dims, (int)test_random_int(0, depth - 1));

    sample result = {.dim = builders[kind](dims, left.dim, right.dim)};
    for (int i = 0; i < POINT_COUNT; i++) {
        result.values[i] = calculate(kind, left.values[i], right.values[i]);
    }
    return rn_dims_status(dims) == RN_OK && !rn_dim_is_opaque(result.dim) ? result : left;
}

static double value_at(rn_dim dim, const int64_t *point)
{
    int64_t value = 0;
    return rn_dim_evaluate(dim, names, point, SYMBOL_COUNT, &value) == RN_OK ? (double)value : NAN;
}

static void formulas_have_their_integer_values_within_their_bounds(void)
{
    rn_dims *dims = begin();

    for (int round = 0; round < ROUNDS; round++) {
        sample formula = random_formula(dims, DEPTH);
        double lowest = (double)rn_dim_lowest(formula.dim);
        double highest = (double)rn_dim_highest(formula.dim);

        for (int i = 0; i < POINT_COUNT; i++) {
            double expected = formula.values[i];
            REQUIRE(isnan(expected) || value_at(formula.dim, points[i]) == expected);
            REQUIRE(isnan(expected) || (lowest <= expected && expected <= highest));
        }
    }
    rn_dims_free(dims);
}

static void proved_comparisons_hold_at_every_size(void)
{
    rn_dims *dims = begin();
    int proofs = 0;

    for (int round = 0; round < ROUNDS; round++) {
        sample left = random_formula(dims, DEPTH - round % 2);
        sample right = random_formula(dims, DEPTH - 1);
        rn_answer at_most = rn_dim_less_equal(dims, left.dim, right.dim);
        rn_answer equal = rn_dim_equal(dims, left.dim, right.dim);
        proofs += at_most != RN_UNKNOWN;

        for (int i = 0; i < POINT_COUNT; i++) {
            double gap = right.values[i] - left.values[i];
            REQUIRE(isnan(gap) || at_most != (gap >= 0 ? RN_NO : RN_YES));
            REQUIRE(isnan(gap) || equal != (gap == 0 ? RN_NO : RN_YES));
        }
    }

    CU_ASSERT(proofs > ROUNDS / 10);
    rn_dims_free(dims);
}

static void a_product_divides_exactly_by_its_factor(void)
{
    rn_dims *dims = begin();

    for (int round = 0; round < ROUNDS; round++) {
        sample wanted = random_formula(dims, 2);
        sample factor = random_formula(dims, 1);
        int64_t extra = test_random_int(1, 6);
        if (rn_dim_is(factor.dim, 0)) {
            continue;
        }

        rn_dim quotient;
        int64_t denominator = 0;
        REQUIRE(rn_dim_divide(dims, rn_dim_mul(dims, wanted.dim, factor.dim),
                              rn_dim_affine(dims, factor.dim, extra, 0), &quotient, &denominator));
        REQUIRE(denominator > 0 && extra % denominator == 0);
        REQUIRE(rn_dim_same(rn_dim_affine(dims, quotient, extra / denominator, 0), wanted.dim));
    }
    rn_dims_free(dims);
}

static void substituting_then_evaluating_is_evaluating_twice(void)
{
    rn_dims *dims = begin();

    for (int round = 0; round < ROUNDS; round++) {
        sample outer = random_formula(dims, 2);
        sample inner = random_formula(dims, 1);
        rn_dim both = rn_dim_substitute(dims, outer.dim, names[0], inner.dim);
        if (rn_dims_status(dims) != RN_OK || rn_dim_is_opaque(both)) {
            continue;
        }

        /* A symbol stands for a size, so only a size can take its place. */
        for (int i = 0; i < POINT_COUNT; i++) {
            if (inner.values[i] >= 0) {
                int64_t point[SYMBOL_COUNT] = {(int64_t)inner.values[i], points[i][1],
                                               points[i][2]};
                double expected = value_at(outer.dim, point);
                REQUIRE(isnan(expected) || value_at(both, points[i]) == expected);
            }
        }
    }
    rn_dims_free(dims);
}

static void a_broadcast_is_the_size_that_is_not_one(void)
{
    rn_dims *dims = begin();

    for (int round = 0; round < ROUNDS; round++) {
        sample left = random_formula(dims, round % 3);
        sample right = random_formula(dims, round % 2);
        rn_dim joined;
        bool may_fit = rn_dim_broadcast(dims, left.dim, right.dim, &joined);

        for (int i = 0; i < POINT_COUNT; i++) {
            double one = left.values[i];
            double other = right.values[i];
            if (one >= 0 && other >= 0 && (one == other || one == 1 || other == 1)) {
                double expected = one == 1 ? other : one;
                REQUIRE(may_fit && value_at(joined, points[i]) == expected);
                REQUIRE(rn_dim_lowest(joined) <= expected && expected <= rn_dim_highest(joined));
            }
        }
    }
    rn_dims_free(dims);
}

const test_case test_cases[] = {
    TEST(formulas_have_their_integer_values_within_their_bounds),
    TEST(proved_comparisons_hold_at_every_size),
    TEST(a_product_divides_exactly_by_its_factor),
    TEST(substituting_then_evaluating_is_evaluating_twice),
    TEST(a_broadcast_is_the_size_that_is_not_one),
    {0},
};
