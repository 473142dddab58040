/* The pools of bytes against plain loops over every tap. */
#include "ops/kernels/byte_pooling.h"
#include "tests/support/kernels.h"
#include "tests/support/quantization.h"

typedef struct {
    int largest;
    int64_t steps; /* from the zero point */
    int64_t count;
} window_facts;

static window_facts read_window(const rn_byte_pooling *job, const rn_window_problem *problem,
                                size_t element)
{
    const rn_taps *taps = &job->pooling.taps;
    size_t channels = job->pooling.channels;
    int64_t point[RN_MAX_WINDOW_RANK];
    size_t image = rn_box_point(element / channels, problem->output_size, taps->rank, point);

    window_facts facts = {.largest = job->quantization.lowest};
    int64_t tap[RN_MAX_WINDOW_RANK] = {0};
    do {
        int64_t position = (int64_t)image;
        bool is_inside = true;
        for (int axis = 0; axis < taps->rank; axis++) {
            int64_t along = point[axis] * taps->strides[axis] + tap[axis] * taps->dilations[axis] -
                            problem->pads[axis];
            is_inside &= along >= 0 && along < problem->input_size[axis];
            position = position * problem->input_size[axis] + along;
        }

        if (is_inside) {
            int level = test_level(job->input[(size_t)position * channels + element % channels],
                                   job->quantization.lowest < 0);
            facts.largest = RN_MAX(facts.largest, level);
            facts.steps += level - job->quantization.zero_point;
            facts.count++;
        }
    } while (rn_box_step(tap, taps->kernel, taps->rank));
    return facts;
}

static void check_problem(const rn_kernels *kernels, rn_pooling pooling,
                          const rn_window_problem *problem)
{
    int rank = pooling.taps.rank;
    size_t inputs = problem->batch * rn_box_volume(problem->input_size, rank) * pooling.channels;
    size_t outputs = problem->batch * rn_box_volume(problem->output_size, rank) * pooling.channels;
    uint8_t *maxima = test_guarded(outputs);
    float *averages = test_guarded_floats(outputs);

    rn_byte_pooling job = {pooling, test_random_quantization(), test_random_bytes(inputs), maxima};
    rn_pooling_walk(NULL, &pooling, problem, kernels->byte_pooling->maximize, &job);
    job.output = averages;
    rn_pooling_walk(NULL, &pooling, problem, kernels->byte_pooling->average, &job);

    for (size_t i = 0; i < outputs; i++) {
        window_facts facts = read_window(&job, problem, i);
        double mean = (double)facts.steps / (double)RN_MAX(facts.count, 1) * job.quantization.scale;
        REQUIRE(maxima[i] == (uint8_t)facts.largest);
        REQUIRE(fabs(averages[i] - mean) <= 3e-7 * fabs(mean));
    }
    test_release_guarded();
}

static void check_random_windows(const rn_kernels *kernels)
{
    for (size_t channels = 1; channels < 140; channels++) {
        rn_pooling pooling = {RN_POOLING_AVERAGE, .channels = channels};
        rn_window_problem problem = {.batch = (size_t)test_random_int(1, 2)};

        pooling.taps.rank = (int)test_random_int(1, 2);
        for (int axis = 0; axis < pooling.taps.rank; axis++) {
            pooling.taps.kernel[axis] = test_random_int(1, 3);
            pooling.taps.strides[axis] = test_random_int(1, 2);
            pooling.taps.dilations[axis] = test_random_int(1, 2);
            problem.pads[axis] = test_random_int(0, 2);
            problem.input_size[axis] = test_random_int(1, 9);
            problem.output_size[axis] = test_random_int(1, 6);
        }
        check_problem(kernels, pooling, &problem);
    }
}

static void check_long_window(const rn_kernels *kernels)
{
    const int64_t length = 150000;
    rn_pooling pooling = {RN_POOLING_AVERAGE, {1, {length}, {1}, {1}}, .channels = 2};
    check_problem(kernels, pooling,
                  &(rn_window_problem){.batch = 1, .input_size = {length}, .output_size = {1}});
}

static void bytes_are_pooled_without_their_padding(void)
{
    test_each_table(check_random_windows);
}

static void a_long_average_of_bytes_keeps_its_digits(void)
{
    test_each_table(check_long_window);
}

const test_case byte_pooling_checks[] = {
    TEST(bytes_are_pooled_without_their_padding),
    TEST(a_long_average_of_bytes_keeps_its_digits),
    {0},
};
