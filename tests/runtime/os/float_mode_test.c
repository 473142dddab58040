/* Results do not depend on the host's floating-point mode, which each call leaves as it was. */
#include "runtime/os/float_mode.h"
#include "tests/support/building.h"
#include "tests/support/harness.h"

#include <fenv.h>
#include <math.h>

static const float halves[] = {0.5f, 1.5f, 2.5f, 2.25f, 2.75f};
static const char *const nearest_even = "[0 2 2 2 3]";

/* Runs `work` in each mode that a host may be in. */
static void in_every_mode(void (*work)(rn_scope *scope))
{
    const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};

    for (size_t i = 0; i < sizeof roundings / sizeof *roundings; i++) {
        rn_scope *scope = test_scope(NULL);
        rn_float_mode_enter(RN_FLOAT_FLUSHING);
        fesetround(roundings[i]);
        feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
        rn_float_mode hosts = rn_float_mode_get();

        work(scope);
        CU_ASSERT(rn_float_mode_get() == hosts);
        CU_ASSERT(fegetround() == roundings[i]);

        fesetenv(FE_DFL_ENV);
        REQUIRE_OK(rn_scope_status(scope));
        rn_scope_free(scope);
    }
}

static rn_model *quantizer(const rn_tensor *constant)
{
    rn_builder *b = test_builder(NULL);
    const rn_wire *x = constant != NULL ? rn_builder_constant(b, "x", constant)
                                        : rn_builder_input(b, "x", RN_F32, "[time]");

    rn_model *model = NULL;
    const rn_wire *y = TEST_NODE(b, "QuantizeLinear", x, rn_builder_scalar(b, RN_F32, 1));
    REQUIRE_OK(test_finish(b, y, &model));
    return model;
}

static void quantize(rn_scope *s)
{
    const rn_tensor *x = rn_borrow(s, RN_F32, RN_INTS(5), halves);
    const rn_tensor *one = rn_scalar(s, RN_F32, 1);
    CHECK_PRINTS(s, rn_apply(s, "", "QuantizeLinear", RN_TENSORS(x, one), RN_NO_ATTRIBUTES),
                 nearest_even);

    rn_model *model = quantizer(NULL);
    CHECK_PRINTS(s, test_run_model(s, model, RN_TENSORS(x)), nearest_even);
    CHECK_PRINTS(s, test_stream_model(s, model, x, 2), nearest_even);
    rn_model_free(model);

    model = quantizer(x);
    CHECK_PRINTS(s, test_run_model(s, model, RN_NO_TENSORS), nearest_even);
    rn_model_free(model);
}

static void loads_runs_streams_and_functions_round_to_nearest(void)
{
    in_every_mode(quantize);
}

static void convert(rn_scope *s)
{
    const double tenth = 0.1;
    rn_tensor *single = NULL;
    REQUIRE_OK(rn_tensor_convert(rn_borrow(s, RN_F64, RN_NO_INTS, &tenth), RN_F32, &single));
    CU_ASSERT(*(const float *)rn_tensor_data(single) == 0x1.99999Ap-4f);
    rn_tensor_free(single);

    CU_ASSERT(rn_get(s, rn_scalar(s, RN_F32, tenth), RN_NO_INTS) == 0x1.99999Ap-4);
    CU_ASSERT(rn_get(s, rn_linspace(s, RN_F64, 0, 1, 11), RN_INTS(1)) == tenth);
    CHECK_PRINTS(s, rn_full(s, RN_F32, RN_INTS(1), tenth), "[0.1]");
}

static void numbers_are_converted_and_printed_to_nearest(void)
{
    in_every_mode(convert);
}

static void reach_extremes(rn_scope *s)
{
    const rn_tensor *tiny = rn_scalar(s, RN_F32, 0x1p-126);
    CU_ASSERT(rn_get(s, rn_div(s, tiny, rn_number(s, 2)), RN_NO_INTS) == 0x1p-127);
    CU_ASSERT(isinf(rn_get(s, rn_div(s, tiny, rn_number(s, 0)), RN_NO_INTS)));
    CU_ASSERT(isnan(rn_get(s, rn_sqrt(s, rn_neg(s, tiny)), RN_NO_INTS)));
    CU_ASSERT(isinf(rn_get(s, rn_scalar(s, RN_F32, 1e300), RN_NO_INTS)));
}

static void denormals_are_kept_and_nothing_traps(void)
{
    in_every_mode(reach_extremes);
}

const test_case test_cases[] = {
    TEST(loads_runs_streams_and_functions_round_to_nearest),
    TEST(numbers_are_converted_and_printed_to_nearest),
    TEST(denormals_are_kept_and_nothing_traps),
    {0},
};
