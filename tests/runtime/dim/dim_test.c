/* The dimension algebra on chosen examples: division, comparison, printing and failure. */
#include "runtime/dim/dim.h"
#include "tests/support/harness.h"

#include <stdio.h>
#include <string.h>

/* The store that the short names below build in. */
static rn_dims *dims;

#define INT(value) rn_dim_int(value)
#define SYMBOL(name) rn_dim_symbol(dims, #name)
#define ADD(left, right) rn_dim_add(dims, left, right)
#define SUB(left, right) rn_dim_sub(dims, left, right)
#define MUL(left, right) rn_dim_mul(dims, left, right)
#define FLOOR(left, right) rn_dim_floor_div(dims, left, right)
#define CEIL(left, right) rn_dim_ceil_div(dims, left, right)
#define MOD(left, right) rn_dim_mod(dims, left, right)
#define MIN(left, right) rn_dim_min(dims, left, right)
#define MAX(left, right) rn_dim_max(dims, left, right)

#define S SYMBOL(S)
#define P SYMBOL(P)
#define B SYMBOL(B)

static void begin(void)
{
    REQUIRE_OK(rn_dims_create(&dims));
}

static void end(void)
{
    REQUIRE_OK(rn_dims_status(dims));
    rn_dims_free(dims);
}

static bool prints_as(rn_dim dim, const char *expected)
{
    char text[256];
    return rn_dim_print(dim, text, sizeof text) == strlen(expected) && strcmp(text, expected) == 0;
}

static bool divides_to(rn_dim dividend, rn_dim divisor, rn_dim expected, int64_t over)
{
    rn_dim quotient;
    int64_t denominator = 0;
    return rn_dim_divide(dims, dividend, divisor, &quotient, &denominator) &&
           rn_dim_same(quotient, expected) && denominator == over;
}

static void exact_division_gives_a_quotient_and_a_denominator(void)
{
    begin();
    rn_dim tokens = MUL(B, ADD(P, S));

    CU_ASSERT(divides_to(INT(12), INT(4), INT(3), 1));
    CU_ASSERT(divides_to(MUL(INT(12), S), INT(4), MUL(INT(3), S), 1));
    CU_ASSERT(divides_to(MUL(INT(12), S), MUL(INT(4), S), INT(3), 1));
    CU_ASSERT(divides_to(MUL(INT(13), S), MUL(INT(4), S), INT(13), 4));
    CU_ASSERT(divides_to(MUL(tokens, INT(768)), tokens, INT(768), 1));
    CU_ASSERT(divides_to(INT(0), S, INT(0), 1));
    CU_ASSERT(divides_to(MUL(INT(6), S), INT(-4), MUL(INT(-3), S), 2));
    CU_ASSERT(divides_to(SUB(MUL(S, S), INT(1)), ADD(S, INT(1)), SUB(S, INT(1)), 1));

    rn_dim quotient;
    int64_t denominator = 0;
    CU_ASSERT(!rn_dim_divide(dims, ADD(S, INT(1)), MUL(INT(4), S), &quotient, &denominator));
    end();
}

static void dividing_by_zero_is_a_failure_that_is_reported_once(void)
{
    begin();
    rn_dim quotient;
    int64_t denominator = 0;

    CU_ASSERT(!rn_dim_divide(dims, S, SUB(S, S), &quotient, &denominator));
    CHECK_FAILS(rn_dims_status(dims), RN_BAD_INPUT, "divided by zero");
    FLOOR(S, INT(0));
    CHECK_FAILS(rn_dims_status(dims), RN_BAD_INPUT, "divided by zero");
    CEIL(INT(1), INT(0));
    CHECK_FAILS(rn_dims_status(dims), RN_BAD_INPUT, "divided by zero");
    MOD(S, INT(0));
    CHECK_FAILS(rn_dims_status(dims), RN_BAD_INPUT, "divided by zero");
    end();
}

static void equal_formulas_are_the_same_however_they_are_built(void)
{
    begin();
    CU_ASSERT(rn_dim_same(MUL(B, ADD(P, S)), ADD(MUL(S, B), MUL(B, P))));
    CU_ASSERT(rn_dim_same(MIN(P, S), MIN(S, P)));
    CU_ASSERT(rn_dim_same(FLOOR(FLOOR(S, INT(2)), INT(3)), FLOOR(S, INT(6))));
    CU_ASSERT(rn_dim_same(CEIL(CEIL(S, INT(2)), INT(2)), CEIL(S, INT(4))));
    CU_ASSERT(rn_dim_same(FLOOR(ADD(MUL(INT(4), S), INT(3)), INT(4)), S));
    CU_ASSERT(rn_dim_same(MOD(MUL(INT(6), S), INT(3)), INT(0)));
    CU_ASSERT(rn_dim_same(MIN(S, INT(INT64_MAX)), S));
    CU_ASSERT(rn_dim_same(MAX(ADD(P, S), S), ADD(S, P)));
    end();
}

static void a_question_has_three_answers(void)
{
    begin();
    CU_ASSERT(rn_dim_less_equal(dims, S, ADD(P, S)) == RN_YES);
    CU_ASSERT(rn_dim_less_equal(dims, FLOOR(S, INT(2)), S) == RN_YES);
    CU_ASSERT(rn_dim_less_equal(dims, MIN(S, INT(512)), S) == RN_YES);
    CU_ASSERT(rn_dim_less_equal(dims, MOD(S, INT(4)), INT(3)) == RN_YES);
    CU_ASSERT(rn_dim_less_equal(dims, ADD(S, INT(1)), MIN(S, P)) == RN_NO);
    CU_ASSERT(rn_dim_less_equal(dims, S, P) == RN_UNKNOWN);

    CU_ASSERT(rn_dim_equal(dims, ADD(S, S), MUL(INT(2), S)) == RN_YES);
    CU_ASSERT(rn_dim_equal(dims, S, INT(-1)) == RN_NO);
    CU_ASSERT(rn_dim_equal(dims, S, INT(1)) == RN_UNKNOWN);
    CU_ASSERT(rn_dim_equal(dims, rn_dim_opaque_size(dims), rn_dim_opaque_size(dims)) == RN_UNKNOWN);
    end();
}

static void zero_broadcast_with_one_is_zero(void)
{
    begin();
    rn_dim result;

    CU_ASSERT(rn_dim_broadcast(dims, INT(0), INT(1), &result) && rn_dim_is(result, 0));
    CU_ASSERT(rn_dim_broadcast(dims, S, INT(5), &result) && rn_dim_is(result, 5));
    CU_ASSERT(!rn_dim_broadcast(dims, INT(0), INT(5), &result));

    REQUIRE(rn_dim_broadcast(dims, S, P, &result));
    result = rn_dim_substitute(dims, rn_dim_substitute(dims, result, "S", INT(1)), "P", INT(0));
    CU_ASSERT(rn_dim_is(result, 0));
    end();
}

static void formulas_print_as_people_write_them(void)
{
    begin();
    CU_ASSERT(prints_as(INT(0), "0"));
    CU_ASSERT(prints_as(INT(INT64_MIN), "-9223372036854775808"));
    CU_ASSERT(prints_as(ADD(SYMBOL(seq), SYMBOL(past)), "past + seq"));
    CU_ASSERT(prints_as(SUB(INT(3), S), "-S + 3"));
    CU_ASSERT(prints_as(SUB(MUL(MUL(S, B), INT(2)), INT(1)), "2*B*S - 1"));
    CU_ASSERT(prints_as(CEIL(S, INT(2)), "floor((S + 1) / 2)"));
    CU_ASSERT(prints_as(MIN(INT(512), S), "min(S, 512)"));
    CU_ASSERT(prints_as(MUL(INT(2), rn_dim_symbol(dims, "past + 1")), "2*(past + 1)"));
    CU_ASSERT(prints_as(ADD(S, rn_dim_opaque_size(dims)), "?"));

    char cut[4];
    CU_ASSERT(rn_dim_print(ADD(P, S), NULL, 0) == strlen("P + S"));
    CU_ASSERT(rn_dim_print(ADD(P, S), cut, sizeof cut) == strlen("P + S"));
    CU_ASSERT_STRING_EQUAL(cut, "P +");
    end();
}

static void overflow_is_a_failure(void)
{
    begin();
    ADD(INT(INT64_MAX), INT(1));
    CHECK_FAILS(rn_dims_status(dims), RN_LIMIT, "overflows");
    SUB(S, INT(INT64_MIN));
    CHECK_FAILS(rn_dims_status(dims), RN_LIMIT, "overflows");
    MUL(MUL(S, INT(INT64_MAX)), INT(2));
    CHECK_FAILS(rn_dims_status(dims), RN_LIMIT, "overflows");
    FLOOR(INT(INT64_MIN), INT(-1));
    CHECK_FAILS(rn_dims_status(dims), RN_LIMIT, "overflows");

    int64_t value = 0;
    const char *name = "S";
    CHECK_FAILS(rn_dim_evaluate(MUL(S, MUL(S, S)), &name, &(int64_t){INT32_MAX}, 1, &value),
                RN_LIMIT, "overflows");
    end();
}

static void evaluation_names_what_it_lacks(void)
{
    begin();
    int64_t value = 0;
    const char *name = "S";

    CHECK_FAILS(rn_dim_evaluate(ADD(S, P), &name, &(int64_t){1}, 1, &value), RN_BAD_INPUT, "\"P\"");
    CHECK_FAILS(rn_dim_evaluate(FLOOR(INT(7), S), &name, &(int64_t){0}, 1, &value), RN_BAD_INPUT,
                "zero");
    CHECK_FAILS(rn_dim_evaluate(rn_dim_opaque_size(dims), NULL, NULL, 0, &value), RN_BAD_INPUT,
                "during a run");
    end();
}

static void a_formula_that_grows_too_large_becomes_opaque(void)
{
    begin();
    rn_dim power = S;
    rn_dim sum = S;
    rn_dim nest = S;

    for (int i = 0; i < 100; i++) {
        char name[16];
        snprintf(name, sizeof name, "size%d", i);
        power = MUL(power, S);
        sum = ADD(sum, rn_dim_symbol(dims, name));
        nest = MIN(MAX(nest, P), rn_dim_symbol(dims, name));
    }

    CU_ASSERT(rn_dim_is_opaque(power) && rn_dim_is_opaque(sum) && rn_dim_is_opaque(nest));
    end();
}

static void an_imported_formula_outlives_its_first_store(void)
{
    begin();
    rn_dims *first = dims;
    rn_dim original = MAX(CEIL(S, INT(3)), MUL(P, B));

    begin();
    rn_dim imported = rn_dim_import(dims, original);
    rn_dims_free(first);
    CU_ASSERT(rn_dim_equal(dims, imported, MAX(CEIL(S, INT(3)), MUL(P, B))) == RN_YES);
    end();
}

const test_case test_cases[] = {
    TEST(exact_division_gives_a_quotient_and_a_denominator),
    TEST(dividing_by_zero_is_a_failure_that_is_reported_once),
    TEST(equal_formulas_are_the_same_however_they_are_built),
    TEST(a_question_has_three_answers),
    TEST(zero_broadcast_with_one_is_zero),
    TEST(formulas_print_as_people_write_them),
    TEST(overflow_is_a_failure),
    TEST(evaluation_names_what_it_lacks),
    TEST(a_formula_that_grows_too_large_becomes_opaque),
    TEST(an_imported_formula_outlives_its_first_store),
    {0},
};
