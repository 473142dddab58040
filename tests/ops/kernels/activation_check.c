/* Activations and elementary functions against the C library in double precision. */
#include "ops/kernels/activation.h"
#include "runtime/base/integer.h"
#include "tests/support/kernels.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* The parameters of the activations that have any. */
#define ALPHA 0.25
#define BETA 0.5

static double identity(double x)
{
    return x;
}

static double relu(double x)
{
    return x < 0 ? 0 : x;
}

static double clip(double x)
{
    return x < ALPHA ? ALPHA : x > BETA ? BETA : x;
}

static double leaky_relu(double x)
{
    return x < 0 ? ALPHA * x : x;
}

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static double hard_sigmoid(double x)
{
    double line = ALPHA * x + BETA;
    return line > 1 ? 1 : relu(line);
}

static double hard_swish(double x)
{
    return x * hard_sigmoid(x);
}

static double silu(double x)
{
    return x * sigmoid(ALPHA * x);
}

static double gelu_erf(double x)
{
    return 0.5 * x * erfc(-x / sqrt(2));
}

static double gelu_tanh(double x)
{
    return 0.5 * x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

typedef struct {
    double (*reference)(double x);
    rn_activation_kind kind;
    double epsilons;
    double absolute;
} bound;

static const bound bounds[] = {
    {exp, RN_ACTIVATION_NONE, 1.5, FLT_TRUE_MIN},
    {log, RN_ACTIVATION_NONE, 1.5, 0},
    {erf, RN_ACTIVATION_NONE, 2, FLT_TRUE_MIN},
    {identity, RN_ACTIVATION_NONE, 0, 0},
    {relu, RN_ACTIVATION_RELU, 0, 0},
    {clip, RN_ACTIVATION_CLIP, 0, 0},
    {leaky_relu, RN_ACTIVATION_LEAKY_RELU, 0, FLT_TRUE_MIN},
    {sigmoid, RN_ACTIVATION_SIGMOID, 2, FLT_MIN},
    {tanh, RN_ACTIVATION_TANH, 2, 0},
    {hard_sigmoid, RN_ACTIVATION_HARD_SIGMOID, 1, 0},
    {hard_swish, RN_ACTIVATION_HARD_SWISH, 2, FLT_TRUE_MIN},
    {silu, RN_ACTIVATION_SILU, 3, 1e-35},
    {gelu_erf, RN_ACTIVATION_GELU_ERF, 3, 5e-8},
    {gelu_tanh, RN_ACTIVATION_GELU_TANH, 3, 5e-8},
};

static void compute(const rn_kernels *kernels, const bound *function, const float *input,
                    float *output, size_t count)
{
    if (function->reference == exp) {
        kernels->activation->exp(input, output, count);
    } else if (function->reference == log) {
        kernels->activation->log(input, output, count);
    } else if (function->reference == erf) {
        kernels->activation->erf(input, output, count);
    } else {
        rn_activation activation = {function->kind, ALPHA, BETA};
        kernels->activation->apply(&activation, input, output, count);
    }
}

static bool is_within(const bound *function, float input, float output)
{
    double exact = function->reference(input);
    double expected = isinf((float)exact) ? (float)exact : exact;
    double relative = isfinite(expected) ? function->epsilons * FLT_EPSILON * fabs(expected) : 0;

    if (!test_is_close(output, expected, relative + function->absolute)) {
        printf("function %td of %.9g is %.9g, not %.9g\n", function - bounds, input, output, exact);
        return false;
    }
    return true;
}

/* Special values, then samples from all floats and from the range where the curves bend. */
static void check_bounds(const rn_kernels *kernels)
{
    static const float special[] = {NAN,    INFINITY, -INFINITY, 0.0f,    -0.0f,
                                    1.0f,   FLT_MAX,  -FLT_MAX,  FLT_MIN, FLT_TRUE_MIN,
                                    88.72f, 88.73f,   -87.3f,    -103.9f};
    const size_t count = 1 << 16;
    float *input = test_guarded_floats(count);
    float *output = test_guarded_floats(count);

    for (size_t i = 0; i < count; i += 4) {
        uint32_t bits = (uint32_t)test_random_int(0, UINT32_MAX);
        memcpy(&input[i], &bits, sizeof bits);
        input[i + 1] *= 6;
        input[i + 2] *= 110;
    }
    memcpy(input, special, sizeof special);

    for (size_t f = 0; f < RN_COUNT_OF(bounds); f++) {
        compute(kernels, &bounds[f], input, output, count);

        bool within = true;
        for (size_t i = 0; i < count && within; i++) {
            within = is_within(&bounds[f], input[i], output[i]);
        }
        CU_ASSERT(within);
    }
}

static void functions_keep_their_error_bounds(void)
{
    test_each_table(check_bounds);
}

static void check_positions(const rn_kernels *kernels)
{
    for (size_t count = 0; count < 70; count++) {
        float *input = test_guarded_floats(count);
        float *together = test_guarded_floats(count);
        float *alone = test_guarded_floats(count);

        for (size_t f = 0; f < RN_COUNT_OF(bounds); f++) {
            compute(kernels, &bounds[f], input, together, count);
            for (size_t i = 0; i < count; i++) {
                alone[i] = input[i];
                compute(kernels, &bounds[f], alone + i, alone + i, 1);
            }
            CU_ASSERT(test_same_bits(together, alone, count));
        }
    }
}

static void bits_do_not_depend_on_position(void)
{
    test_each_table(check_positions);
}

static void a_table_that_cannot_run_is_refused(void)
{
    const rn_kernels *kernels = NULL;
    REQUIRE_OK(rn_kernels_select(RN_ISA_BEST, &kernels));

    rn_isa foreign = kernels->isa == RN_ISA_NEON ? RN_ISA_AVX2 : RN_ISA_NEON;
    CHECK_FAILS(rn_kernels_select(foreign, &kernels), RN_UNSUPPORTED, "cannot use the");
}

const test_case activation_checks[] = {
    TEST(functions_keep_their_error_bounds),
    TEST(bits_do_not_depend_on_position),
    TEST(a_table_that_cannot_run_is_refused),
    {0},
};
