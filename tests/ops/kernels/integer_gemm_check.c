/* The convolution of bytes against plain loops. Every result must have the same bits. */
#include "ops/kernels/integer_winograd.h"
#include "tests/support/kernels.h"
#include "tests/support/quantization.h"

#include <string.h>

typedef struct {
    rn_conv_shape shape;
    rn_byte_weights weights;
    rn_integer_epilogue epilogue;
    rn_integer_problem problem;
    size_t output_count;
} trial;

static size_t pick(int64_t low, int64_t high)
{
    return (size_t)test_random_int(low, high);
}

/* Anything; or small numbers among which a few pairs are as large as can be. */
static uint8_t *random_bytes(size_t count)
{
    const uint8_t extremes[] = {0, INT8_MAX, INT8_MAX + 1, UINT8_MAX};
    bool is_sparse = pick(0, 1);
    int64_t rarity = pick(0, 1) ? 40 : 600;

    uint8_t *bytes = test_guarded(count);
    for (size_t i = 0; i < count; i++) {
        bytes[i] = (uint8_t)pick(0, is_sparse ? 20 : UINT8_MAX);
        if (i > 0 && pick(0, rarity) == 0) {
            bytes[i - 1] = bytes[i] = extremes[pick(0, 3)];
        }
    }
    return bytes;
}

static void choose_shape(trial *test)
{
    rn_conv_shape *shape = &test->shape;
    rn_window_problem *window = &test->problem.window;
    bool is_depthwise = pick(0, 4) == 0;

    shape->groups = is_depthwise ? pick(2, 70) : pick(0, 2) > 0 ? 1 : pick(2, 3);
    shape->in_channels = shape->groups * (is_depthwise     ? 1
                                          : pick(0, 5) > 0 ? pick(1, 20)
                                                           : pick(120, 300));
    shape->out_channels = shape->groups * (is_depthwise     ? 1
                                           : pick(0, 9) > 0 ? pick(1, 12) << pick(0, 3)
                                                            : 270);
    bool is_three_by_three = is_depthwise && pick(0, 1);
    shape->taps.rank = is_three_by_three ? 2 : (int)pick(1, 2);
    window->batch = pick(1, 2);

    for (int axis = 0; axis < shape->taps.rank; axis++) {
        shape->taps.kernel[axis] = is_three_by_three ? 3 : test_random_int(1, 3);
        shape->taps.strides[axis] = 1 + (pick(0, 2) == 0);
        shape->taps.dilations[axis] = 1 + (pick(0, 2) == 0);
        window->pads[axis] = test_random_int(0, 2);
        window->input_size[axis] = test_random_int(1, 8);
        window->output_size[axis] =
            test_random_int(1, shape->taps.rank == 1 || is_depthwise ? 14 : 4);
    }
}

static void choose_winograd_shape(trial *test)
{
    rn_window_problem *window = &test->problem.window;
    test->shape = (rn_conv_shape){{2, {3, 3}, {1, 1}, {1, 1}}, 1, pick(1, 40), pick(1, 40), false};
    window->batch = pick(1, 2);

    for (int axis = 0; axis < 2; axis++) {
        window->pads[axis] = test_random_int(0, 2);
        window->input_size[axis] = test_random_int(1, 11);
        window->output_size[axis] = test_random_int(1, 11);
    }
}

/* None, any, or levels that need no division. */
static rn_quantization optional_levels(void)
{
    rn_quantization levels = test_random_quantization();
    levels.scale = pick(0, 1) ? levels.scale : 1;
    return pick(0, 2) > 0 ? levels : (rn_quantization){0};
}

static void choose_epilogue(trial *test)
{
    rn_integer_epilogue *epilogue = &test->epilogue;
    size_t channels = test->shape.out_channels;
    epilogue->integer_bias =
        pick(0, 1) ? (int32_t *)random_bytes(channels * sizeof(int32_t)) : NULL;
    if (pick(0, 2) == 0) {
        return;
    }

    const rn_activation_kind activations[] = {RN_ACTIVATION_NONE, RN_ACTIVATION_NONE,
                                              RN_ACTIVATION_RELU, RN_ACTIVATION_LEAKY_RELU};
    float size = pick(0, 1) ? 1e-5F : 1e-3F;
    float *factors = test_guarded_floats(channels);
    for (size_t i = 0; i < channels; i++) {
        factors[i] *= size;
    }
    epilogue->factors = factors;
    epilogue->factor_step = pick(0, 1);
    epilogue->real.bias = pick(0, 1) ? test_guarded_floats(channels) : NULL;
    epilogue->real.activation.kind = activations[pick(0, 3)];
    epilogue->real.activation.alpha = 0.5F;
    epilogue->real.residual_last = pick(0, 1);

    epilogue->quantization.rounding = pick(0, 1) ? optional_levels() : (rn_quantization){0};
    epilogue->quantization.rounded_scale = 0.01F;
    epilogue->quantization.output = optional_levels();
    if (pick(0, 2) == 0) {
        epilogue->quantization.residual = test_random_quantization();
        test->problem.residual = random_bytes(test->output_count);
    } else if (pick(0, 1)) {
        test->problem.residual = test_guarded_floats(test->output_count);
    }
}

static trial choose_trial(bool is_for_winograd)
{
    trial test = {0};
    (is_for_winograd ? choose_winograd_shape : choose_shape)(&test);

    const rn_conv_shape *shape = &test.shape;
    test.output_count = test.problem.window.batch * shape->out_channels *
                        rn_box_volume(test.problem.window.output_size, shape->taps.rank);
    choose_epilogue(&test);

    size_t depth =
        rn_box_volume(shape->taps.kernel, shape->taps.rank) * shape->in_channels / shape->groups;
    bool is_transposed = pick(0, 1);
    test.weights = (rn_byte_weights){
        .data = random_bytes(depth * shape->out_channels),
        .is_signed = pick(0, 1),
        .output_stride = is_transposed ? 1 : depth,
        .input_stride = is_transposed ? shape->out_channels : 1,
        .zero_points = pick(0, 1) ? random_bytes(shape->out_channels) : NULL,
        .zero_point_step = pick(0, 1),
    };

    size_t positions =
        test.problem.window.batch * rn_box_volume(test.problem.window.input_size, shape->taps.rank);
    size_t misalignment = pick(0, 1);
    test.problem.input = random_bytes(positions * shape->in_channels + misalignment) + misalignment;
    test.problem.input_is_signed = pick(0, 1);
    test.problem.input_zero_point = pick(0, 1) ? (uint8_t)pick(0, UINT8_MAX) : 0;
    return test;
}

/* The position in the input that a tap reads, or -1 in the padding. */
static int64_t locate(const trial *test, size_t position, size_t tap_index)
{
    const rn_taps *taps = &test->shape.taps;
    const rn_window_problem *window = &test->problem.window;
    int64_t point[RN_MAX_WINDOW_RANK];
    int64_t tap[RN_MAX_WINDOW_RANK];
    int64_t index = (int64_t)rn_box_point(position, window->output_size, taps->rank, point);
    rn_box_point(tap_index, taps->kernel, taps->rank, tap);

    for (int axis = 0; axis < taps->rank; axis++) {
        int64_t along = point[axis] * taps->strides[axis] + tap[axis] * taps->dilations[axis] -
                        window->pads[axis];
        if (along < 0 || along >= window->input_size[axis]) {
            return -1;
        }
        index = index * window->input_size[axis] + along;
    }
    return index;
}

static int32_t plain_sum(const trial *test, size_t position, size_t output)
{
    const rn_conv_shape *shape = &test->shape;
    const rn_byte_weights *weights = &test->weights;
    const rn_integer_problem *problem = &test->problem;
    size_t taps = rn_box_volume(shape->taps.kernel, shape->taps.rank);
    size_t channels = shape->in_channels / shape->groups;
    size_t first_channel = output / (shape->out_channels / shape->groups) * channels;

    int input_zero = test_level(problem->input_zero_point, problem->input_is_signed);
    int weight_zero = weights->zero_points != NULL
                          ? test_level(weights->zero_points[output * weights->zero_point_step],
                                       weights->is_signed)
                          : 0;

    uint32_t sum =
        test->epilogue.integer_bias != NULL ? (uint32_t)test->epilogue.integer_bias[output] : 0;
    for (size_t tap = 0; tap < taps; tap++) {
        int64_t place = locate(test, position, tap);
        for (size_t channel = 0; place >= 0 && channel < channels; channel++) {
            uint8_t input =
                problem->input[(size_t)place * shape->in_channels + first_channel + channel];
            uint8_t weight = weights->data[output * weights->output_stride +
                                           (channel * taps + tap) * weights->input_stride];
            sum += (uint32_t)((test_level(input, problem->input_is_signed) - input_zero) *
                              (test_level(weight, weights->is_signed) - weight_zero));
        }
    }
    return (int32_t)sum;
}

static float plain_residual(const trial *test, size_t index)
{
    const rn_quantization *quantization = &test->epilogue.quantization.residual;
    const void *residual = test->problem.residual;
    if (!rn_quantization_is_given(quantization)) {
        return residual != NULL ? ((const float *)residual)[index] : 0;
    }

    int level = test_level(((const uint8_t *)residual)[index], quantization->lowest < 0);
    return (float)(level - quantization->zero_point) * quantization->scale;
}

static int quantize(const rn_quantization *quantization, float x)
{
    return test_round(quantization, x / quantization->scale);
}

static float plain_real(const trial *test, int32_t sum, size_t index)
{
    const rn_integer_epilogue *epilogue = &test->epilogue;
    const rn_quantization *rounding = &epilogue->quantization.rounding;
    size_t output = index % test->shape.out_channels;

    float x = (float)sum * epilogue->factors[output * epilogue->factor_step];
    x += epilogue->real.bias != NULL ? epilogue->real.bias[output] : 0;
    if (rn_quantization_is_given(rounding)) {
        x = (float)(quantize(rounding, x) - rounding->zero_point) *
            epilogue->quantization.rounded_scale;
    }

    x += epilogue->real.residual_last ? 0 : plain_residual(test, index);
    x = epilogue->real.activation.kind == RN_ACTIVATION_RELU ? fmaxf(x, 0) : x;
    x = epilogue->real.activation.kind == RN_ACTIVATION_LEAKY_RELU && x < 0 ? x / 2 : x;
    return x + (epilogue->real.residual_last ? plain_residual(test, index) : 0);
}

static const rn_integer_conv *pack(const rn_kernels *kernels, rn_workers *workers,
                                   const trial *test)
{
    void *memory = test_guarded(rn_integer_conv_packed_size(kernels, &test->shape));
    return rn_integer_conv_pack(kernels, workers, &test->shape, &test->weights, memory);
}

static void *aligned_room(size_t size)
{
    return test_guarded(rn_size_round_up(size, RN_ALIGNMENT));
}

static void run_directly(const rn_integer_conv *conv, rn_workers *workers, const trial *test)
{
    size_t size = rn_integer_conv_scratch_size(conv->kernels, &test->shape, &test->problem.window,
                                               rn_workers_count(workers));
    rn_integer_conv_run(conv, workers, &test->epilogue, &test->problem, aligned_room(size));
}

/* False if the method refuses the weights. */
static bool run_by_winograd(const rn_integer_conv *conv, rn_workers *workers, const trial *test)
{
    void *weights = aligned_room(rn_integer_winograd_packed_size(conv->kernels, &test->shape));
    if (!rn_integer_winograd_pack(conv, workers, weights)) {
        return false;
    }

    size_t size = rn_integer_winograd_scratch_size(
        conv->kernels, &test->shape, &test->problem.window, rn_workers_count(workers));
    rn_integer_winograd_run(conv, weights, workers, &test->epilogue, &test->problem,
                            aligned_room(size));
    return true;
}

/* Says whether the method took the trial. */
static bool check_trial(const rn_kernels *kernels, rn_workers *workers, trial test,
                        bool by_winograd)
{
    const rn_quantization *quantization = &test.epilogue.quantization.output;
    void *output = test_guarded(test.output_count *
                                (rn_quantization_is_given(quantization) ? 1 : sizeof(float)));
    test.problem.output = output;

    const rn_integer_conv *conv = pack(kernels, workers, &test);
    bool has_run = !by_winograd || run_by_winograd(conv, workers, &test);
    if (!by_winograd) {
        run_directly(conv, workers, &test);
    }

    for (size_t i = 0; has_run && i < test.output_count; i++) {
        int32_t sum = plain_sum(&test, i / test.shape.out_channels, i % test.shape.out_channels);
        if (test.epilogue.factors == NULL) {
            REQUIRE(((int32_t *)output)[i] == sum);
        } else if (rn_quantization_is_given(quantization)) {
            REQUIRE(((uint8_t *)output)[i] ==
                    (uint8_t)quantize(quantization, plain_real(&test, sum, i)));
        } else {
            REQUIRE(((float *)output)[i] == plain_real(&test, sum, i));
        }
    }
    test_release_guarded();
    return has_run;
}

static int count_trials_taken(const rn_kernels *kernels, int count, bool by_winograd)
{
    rn_workers *workers = NULL;
    rn_thread_pool pool = {0};
    REQUIRE_OK(rn_workers_create(&(rn_allocator){0}, &pool, 3, &workers));

    int taken = 0;
    for (int i = 0; i < count; i++) {
        taken += check_trial(kernels, i % 4 == 0 ? workers : NULL, choose_trial(by_winograd),
                             by_winograd);
    }
    rn_workers_free(workers);
    return taken;
}

static void check_direct_method(const rn_kernels *kernels)
{
    count_trials_taken(kernels, 250, false);
}

static void check_winograd(const rn_kernels *kernels)
{
    /* It refuses many, whose zero points lie far from their weights. */
    REQUIRE(count_trials_taken(kernels, 120, true) > 20);
}

/* Inputs of 255 and weights that are all the same, which make the largest sums and points. */
static bool check_extreme(const rn_kernels *kernels, size_t channels, uint8_t weight,
                          bool is_signed)
{
    const int64_t side = 6;
    size_t depth = 9 * channels;
    trial test = {
        .shape = {{2, {3, 3}, {1, 1}, {1, 1}}, 1, channels, 1, false},
        .weights = {memset(test_guarded(depth), weight, depth), is_signed, depth,
                    .input_stride = 1},
        .problem.window = {.batch = 1, .input_size = {side, side}, .output_size = {side, side}},
        .output_count = (size_t)(side * side),
    };
    size_t inputs = test.output_count * channels;
    test.problem.input = memset(test_guarded(inputs), UINT8_MAX, inputs);
    return check_trial(kernels, NULL, test, true);
}

static void check_winograd_limits(const rn_kernels *kernels)
{
    /* 255 * 128 * 9 * 114 is the last such sum within 2^25, and 144 * 227 the last within 2^15. */
    REQUIRE(check_extreme(kernels, 114, (uint8_t)INT8_MIN, true));
    REQUIRE(!check_extreme(kernels, 115, (uint8_t)INT8_MIN, true));
    REQUIRE(!check_extreme(kernels, 116, INT8_MAX, true));
    REQUIRE(check_extreme(kernels, 16, 227, false));
    REQUIRE(!check_extreme(kernels, 16, 228, false));
}

static void sums_of_bytes_never_saturate_and_finish_in_order(void)
{
    test_each_table(check_direct_method);
}

static void winograd_on_bytes_is_exact(void)
{
    test_each_table(check_winograd);
}

static void winograd_on_bytes_refuses_weights_that_could_overflow(void)
{
    test_each_table(check_winograd_limits);
}

const test_case integer_gemm_checks[] = {
    TEST(sums_of_bytes_never_saturate_and_finish_in_order),
    TEST(winograd_on_bytes_is_exact),
    TEST(winograd_on_bytes_refuses_weights_that_could_overflow),
    {0},
};
