/* Conversion between dtypes, against the definitions of the formats. */
#include "runtime/base/integer.h"
#include "runtime/tensor/tensor.h"
#include "tests/support/harness.h"

#include <math.h>
#include <string.h>

enum {
    HALF_SIGN = 0x8000,
    HALF_INFINITY = 0x7c00,
};

/* What IEEE 754 says that a binary16 without its sign means. Infinity counts as 2^16. */
static double half_magnitude(int bits)
{
    int exponent = bits >> 10;
    int fraction = bits & 0x3ff;
    return exponent == 0 ? ldexp(fraction, -24) : ldexp(0x400 + fraction, exponent - 25);
}

static int half_of_double(double value)
{
    uint16_t bits = 0;
    rn_convert(&bits, RN_F16, &value, RN_F64, 1);
    return bits;
}

static int half_of_float(float value)
{
    uint16_t bits = 0;
    rn_convert(&bits, RN_F16, &value, RN_F32, 1);
    return bits;
}

static void every_half_widens_to_its_value(void)
{
    for (int bits = 0; bits <= UINT16_MAX; bits++) {
        int size = bits & ~HALF_SIGN;
        double expected = size == HALF_INFINITY ? INFINITY : half_magnitude(size);
        expected = size > HALF_INFINITY ? NAN : expected;

        double actual = 0;
        rn_convert(&actual, RN_F64, &(uint16_t){(uint16_t)bits}, RN_F16, 1);
        REQUIRE(test_is_close(fabs(actual), expected, 0));
        REQUIRE(isnan(actual) || (signbit(actual) != 0) == (bits != size));
    }
}

static void narrowing_to_half_rounds_once_and_ties_to_even(void)
{
    for (int below = 0; below < HALF_INFINITY; below++) {
        int above = below + 1;
        int even = below % 2 == 0 ? below : above;
        double tie = (half_magnitude(below) + half_magnitude(above)) / 2;

        REQUIRE(half_of_double(half_magnitude(below)) == below);
        REQUIRE(half_of_double(tie) == even && half_of_float((float)-tie) == (HALF_SIGN | even));
        REQUIRE(half_of_double(nextafter(tie, 0)) == below);
        REQUIRE(half_of_double(nextafter(tie, INFINITY)) == above);
        REQUIRE(half_of_float(nextafterf((float)tie, 0)) == below);
        REQUIRE(half_of_float(nextafterf((float)tie, INFINITY)) == above);
    }

    CU_ASSERT(half_of_double(1e300) == HALF_INFINITY && half_of_double(-1e-300) == HALF_SIGN);
    CU_ASSERT((half_of_float(NAN) & ~HALF_SIGN) > HALF_INFINITY);
}

static void float32_truncates_as_float64_does_in_every_block(void)
{
    enum {
        COUNT = 2500
    };
    static float singles[COUNT];
    static double doubles[COUNT];
    const float misfits[] = {NAN, INFINITY, -0x1p31f, 0x1p31f, 0x1p63f, -1e30f, 5e9f};
    for (size_t i = 0; i < COUNT; i++) {
        bool is_misfit = i >= COUNT / 2 && i < COUNT / 2 + RN_COUNT_OF(misfits);
        singles[i] = is_misfit ? misfits[i - COUNT / 2] : ((float)i - 700) * 37.3f;
        doubles[i] = singles[i];
    }

    const rn_dtype targets[] = {RN_U8, RN_I8, RN_I16, RN_I32, RN_I64};
    for (size_t i = 0; i < RN_COUNT_OF(targets); i++) {
        static int64_t actual[COUNT];
        static int64_t expected[COUNT];
        rn_convert(actual, targets[i], singles, RN_F32, COUNT);
        rn_convert(expected, targets[i], doubles, RN_F64, COUNT);
        CU_ASSERT(memcmp(actual, expected, COUNT * rn_dtype_size(targets[i])) == 0);
    }
}

static void floats_truncate_and_saturate_and_integers_wrap(void)
{
    const double reals[] = {2.9, -2.9, NAN, 1e30, -INFINITY, 300.5};
    const int64_t truncated[] = {2, -2, 0, INT64_MAX, INT64_MIN, 300};
    const uint8_t wrapped[] = {2, 254, 0, 255, 0, 44};

    int64_t integers[RN_COUNT_OF(reals)];
    rn_convert(integers, RN_I64, reals, RN_F64, RN_COUNT_OF(reals));
    CU_ASSERT(memcmp(integers, truncated, sizeof integers) == 0);

    uint8_t bytes[RN_COUNT_OF(reals)];
    rn_convert(bytes, RN_U8, truncated, RN_I64, RN_COUNT_OF(reals));
    CU_ASSERT(memcmp(bytes, wrapped, sizeof bytes) == 0);

    uint64_t large = 0;
    rn_convert(&large, RN_U64, &(float){0x1.8p63f}, RN_F32, 1);
    CU_ASSERT(large == 0xC000000000000000U);
}

static void anything_but_zero_is_true(void)
{
    uint8_t truths[4];
    rn_convert(truths, RN_BOOL, (float[]){-0.0f, 0.25f, NAN, 256}, RN_F32, 4);
    CU_ASSERT(memcmp(truths, "\0\1\1\1", 4) == 0);

    rn_convert(truths, RN_BOOL, (int32_t[]){256, 0, -1, INT32_MIN}, RN_I32, 4);
    CU_ASSERT(memcmp(truths, "\1\0\1\1", 4) == 0);
}

/* The count spans several blocks, and the source is unaligned. */
static void check_pair(rn_dtype from, rn_dtype to)
{
    enum {
        COUNT = 700
    };
    static int64_t numbers[COUNT];
    static int64_t aligned[COUNT];
    static int64_t converted[COUNT];
    static char unaligned[sizeof aligned + 1];

    bool has_bool = from == RN_BOOL || to == RN_BOOL;
    for (int i = 0; i < COUNT; i++) {
        numbers[i] = test_random_int(0, has_bool ? 1 : INT8_MAX);
    }

    rn_convert(aligned, from, numbers, RN_I64, COUNT);
    memcpy(unaligned + 1, aligned, sizeof aligned);
    rn_convert(converted, to, unaligned + 1, from, COUNT);
    rn_convert(aligned, RN_I64, converted, to, COUNT);
    CU_ASSERT(memcmp(aligned, numbers, sizeof numbers) == 0);
}

static void small_whole_numbers_survive_every_pair_of_dtypes(void)
{
    const rn_dtype dtypes[] = {RN_BOOL, RN_I8,  RN_I16, RN_I32, RN_I64, RN_U8,
                               RN_U16,  RN_U32, RN_U64, RN_F16, RN_F32, RN_F64};

    for (size_t from = 0; from < RN_COUNT_OF(dtypes); from++) {
        for (size_t to = 0; to < RN_COUNT_OF(dtypes); to++) {
            check_pair(dtypes[from], dtypes[to]);
        }
    }
}

static void a_tensor_that_cannot_exist_is_refused(void)
{
    const int64_t ones[RN_MAX_RANK + 1] = {1, 1};
    float pair[2] = {0};
    rn_tensor *tensor = NULL;

    CHECK_FAILS(rn_tensor_create(RN_DTYPE_UNKNOWN, NULL, 0, &tensor), RN_UNSUPPORTED, "type 0");
    CHECK_FAILS(rn_tensor_create(RN_F32, ones, RN_MAX_RANK + 1, &tensor), RN_LIMIT, "rank 13");
    CHECK_FAILS(rn_tensor_create(RN_F32, (int64_t[]){2, -1}, 2, &tensor), RN_BAD_INPUT, "[2, -1]");
    CHECK_FAILS(rn_tensor_create(RN_U8, (int64_t[]){0, INT64_MAX, 2}, 3, &tensor), RN_LIMIT,
                "too large");
    CHECK_FAILS(rn_tensor_wrap(RN_F32, ones, 1, (char *)pair + 1, &tensor), RN_BAD_INPUT,
                "aligned");
    CHECK_FAILS(rn_tensor_wrap(RN_F32, ones, 1, NULL, &tensor), RN_BAD_INPUT, "NULL");
    CU_ASSERT_PTR_NULL(tensor);
}

const test_case test_cases[] = {
    TEST(every_half_widens_to_its_value),
    TEST(narrowing_to_half_rounds_once_and_ties_to_even),
    TEST(float32_truncates_as_float64_does_in_every_block),
    TEST(floats_truncate_and_saturate_and_integers_wrap),
    TEST(anything_but_zero_is_true),
    TEST(small_whole_numbers_survive_every_pair_of_dtypes),
    TEST(a_tensor_that_cannot_exist_is_refused),
    {0},
};
