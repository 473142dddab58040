/* What Runnel asks of a driver, and what becomes of each failure there. The driver is a mock. */
#include "tests/devices/mock_driver.h"
#include "tests/support/building.h"
#include "tests/support/harness.h"
#include "tests/support/heap.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WIDTH = 16,
    ROW_BYTES = WIDTH * sizeof(float),
    WEIGHT_BYTES = WIDTH * ROW_BYTES,

    /* OpenCL's numbers for them. */
    ALLOCATION_FAILURE = -4,
    OUT_OF_RESOURCES = -5,
};

static const float zeros[WIDTH * WIDTH];

static const rn_device *find(const char *name)
{
    const rn_device *device = NULL;
    REQUIRE_OK(rn_device_find(name, &device));
    return device;
}

/* y = Softmax(x W) W. With `is_split`, y = Hardmax(x W) W + x W, whose Hardmax only the CPU has. */
static rn_status load(const rn_options *options, bool is_split, rn_model **model)
{
    rn_builder *builder = NULL;
    rn_tensor *matrix = NULL;
    *model = NULL;
    rn_status status = rn_builder_create(options, &builder);
    if (status != RN_OK) {
        return status;
    }

    REQUIRE_OK(rn_tensor_wrap(RN_F32, (int64_t[]){WIDTH, WIDTH}, 2, (void *)zeros, &matrix));
    const rn_wire *x = rn_builder_input(builder, "x", RN_F32, "[rows, 16]");
    const rn_wire *weights = rn_builder_constant(builder, NULL, matrix);
    rn_tensor_free(matrix);

    const rn_wire *first = TEST_NODE(builder, "MatMul", x, weights);
    const rn_wire *y = TEST_NODE(
        builder, "MatMul", TEST_NODE(builder, is_split ? "Hardmax" : "Softmax", first), weights);
    return test_finish(builder, is_split ? TEST_NODE(builder, "Add", y, first) : y, model);
}

static rn_options *options_for_gpu(void)
{
    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_options_set_threads(options, 1));
    rn_options_set_device(options, find("opencl"));
    return options;
}

typedef struct {
    rn_model *model;
    rn_session *session;
} opened;

static opened open_model(bool is_split)
{
    opened both = {0};
    rn_options *options = options_for_gpu();
    REQUIRE_OK(load(options, is_split, &both.model));
    rn_options_free(options);
    REQUIRE_OK(rn_session_create(both.model, &both.session));
    return both;
}

static void close_model(opened both)
{
    rn_session_free(both.session);
    rn_model_free(both.model);
}

static rn_status run_rows(rn_session *session, int64_t rows)
{
    rn_status status = rn_session_bind(session, "x", RN_F32, (int64_t[]){rows, WIDTH}, 2, zeros);
    return status == RN_OK ? rn_session_run(session) : status;
}

/* What a run takes once its plan is made. */
static mock_counts count_second_run(rn_session *session)
{
    REQUIRE_OK(rn_session_run(session));
    mock.counts = (mock_counts){0};
    REQUIRE_OK(rn_session_run(session));
    return mock.counts;
}

static void gpus_are_listed_first(void)
{
    const rn_device *const *devices = NULL;
    size_t count = 0;
    REQUIRE_OK(rn_device_list(&devices, &count));

    REQUIRE(count == 2 && find("opencl") == devices[0] && find("opencl:1") == devices[1]);
    REQUIRE(strcmp(rn_device_description(devices[0]), "Mock GPU") == 0);
    REQUIRE(rn_device_memory_size(devices[0]) == MOCK_MEMORY_SIZE);
    REQUIRE(find("cpu") == NULL);

    const rn_device *device = NULL;
    CHECK_FAILS(rn_device_find("opencl:2", &device), RN_UNSUPPORTED, "opencl:1 (Mock CPU)");
    CHECK_FAILS(rn_device_find("cuda", &device), RN_BAD_INPUT, "give cpu, opencl or opencl:N");
}

static void weights_are_uploaded_once_and_a_run_waits_once(void)
{
    mock.counts = (mock_counts){0};
    opened both = open_model(false);
    REQUIRE(mock.counts.bytes_uploaded == WEIGHT_BYTES);

    REQUIRE_OK(run_rows(both.session, 2));
    mock_counts counts = count_second_run(both.session);
    REQUIRE(counts.waits == 1 && counts.launches == 3 && counts.buffers_made == 0);
    REQUIRE(counts.bytes_uploaded == 2 * (size_t)ROW_BYTES &&
            counts.bytes_downloaded == 2 * (size_t)ROW_BYTES);

    close_model(both);
    REQUIRE(mock.live_objects == 0);
}

static void a_value_that_two_regions_share_is_not_uploaded_again(void)
{
    opened both = open_model(true);
    REQUIRE_OK(run_rows(both.session, 1));

    /* Up go x and the Hardmax, and down the first product and y. */
    mock_counts counts = count_second_run(both.session);
    REQUIRE(counts.waits == 2 && counts.buffers_made == 0);
    REQUIRE(counts.bytes_uploaded == 2 * (size_t)ROW_BYTES &&
            counts.bytes_downloaded == 2 * (size_t)ROW_BYTES);
    close_model(both);
}

static void tensors_on_the_device_are_bound_without_a_copy(void)
{
    opened both = open_model(false);
    rn_tensor *input = NULL;
    rn_tensor *output = NULL;
    REQUIRE_OK(rn_tensor_create_on(find("opencl"), RN_F32, (int64_t[]){3, WIDTH}, 2, &input));
    REQUIRE_OK(rn_tensor_clone(input, &output));
    REQUIRE_OK(rn_session_bind_tensor(both.session, 0, input));

    for (int is_bound = 0; is_bound <= 1; is_bound++) {
        REQUIRE_OK(is_bound ? rn_session_bind_output_tensor(both.session, 0, output)
                            : rn_session_leave_on_device(both.session, 0, true));
        mock_counts counts = count_second_run(both.session);
        REQUIRE(counts.waits == 1 && counts.launches == 3 && counts.buffers_made == 0);
        REQUIRE(counts.bytes_uploaded == 0 && counts.bytes_downloaded == 0);
    }

    /* They may be freed in any order. */
    rn_tensor_free(input);
    close_model(both);
    rn_tensor_free(output);
    REQUIRE(mock.live_objects == 0);
}

static void two_devices_do_not_mix_but_tensors_move_between_them(void)
{
    opened both = open_model(false);
    rn_scope *s = test_scope(NULL);
    rn_tensor *first = rn_to(s, rn_range(s, RN_F32, 0, 3, 1), find("opencl:0"), RN_F32);
    rn_tensor *second = rn_to(s, first, find("opencl:1"), RN_I32);
    CHECK_PRINTS(s, second, "[0 1 2]");

    rn_tensor *row = rn_to(s, rn_zeros(s, RN_F32, RN_INTS(1, WIDTH)), find("opencl:1"), RN_F32);
    CHECK_FAILS(rn_session_bind_tensor(both.session, 0, row), RN_BAD_INPUT,
                "lies on opencl:1, but the model runs on opencl:0");

    REQUIRE(rn_add(s, first, row) == NULL);
    CHECK_FAILS(rn_scope_status(s), RN_BAD_INPUT,
                "both opencl:0 and opencl:1: move tensors with rn_to");
    rn_scope_free(s);
    close_model(both);
    REQUIRE(mock.live_objects == 0);
}

static void a_full_device_refuses_more_until_some_is_freed(void)
{
    const rn_device *gpu = find("opencl");
    rn_tensor *tensors[3] = {NULL};
    CHECK_FAILS(rn_tensor_create_on(gpu, RN_U8, (int64_t[]){MOCK_LARGEST_BUFFER + 1}, 1, tensors),
                RN_OUT_OF_MEMORY, "in one piece");

    const int64_t half[] = {MOCK_MEMORY_SIZE / 2};
    REQUIRE_OK(rn_tensor_create_on(gpu, RN_U8, half, 1, &tensors[0]));
    REQUIRE_OK(rn_tensor_create_on(gpu, RN_U8, half, 1, &tensors[1]));
    CHECK_FAILS(rn_tensor_create_on(gpu, RN_U8, half, 1, &tensors[2]), RN_OUT_OF_MEMORY,
                "opencl:0 is out of memory");

    rn_tensor_free(tensors[0]);
    REQUIRE_OK(rn_tensor_create_on(gpu, RN_U8, half, 1, &tensors[2]));
    rn_tensor_free(tensors[1]);
    rn_tensor_free(tensors[2]);
}

/* Loads, runs at two sizes, leaves an output on the device and computes on that. */
static rn_status do_everything(const rn_options *options)
{
    opened both = {0};
    rn_scope *s = NULL;
    rn_status status = rn_scope_create(options, &s);

    if (status == RN_OK && rn_scope_check(s, load(options, true, &both.model)) &&
        rn_scope_check(s, rn_session_create(both.model, &both.session)) &&
        rn_scope_check(s, run_rows(both.session, 1)) &&
        rn_scope_check(s, rn_session_leave_on_device(both.session, 0, true))) {
        rn_session_set_profiling(both.session, true);
        rn_scope_check(s, run_rows(both.session, WIDTH));

        const rn_tensor *y = rn_session_output_at(both.session, 0);
        rn_tensor *picked = rn_take(s, rn_exp(s, y), rn_integer(s, 1));
        rn_get(s, rn_to(s, picked, find("opencl:1"), RN_F64), RN_NO_INTS);
    }

    status = status == RN_OK ? rn_scope_status(s) : status;
    rn_scope_free(s);
    close_model(both);
    return status;
}

static void every_failure_of_the_driver_is_a_status_and_leaks_nothing(void)
{
    rn_options *options = options_for_gpu();

    for (int is_lost = 0; is_lost <= 1; is_lost++) {
        long call = 1;
        for (bool has_failed = true; has_failed; call++) {
            mock.calls_to_failure = call;
            mock.failure = is_lost ? OUT_OF_RESOURCES : ALLOCATION_FAILURE;
            mock.stays_lost = is_lost;

            rn_status status = do_everything(options);
            has_failed = status != RN_OK;
            REQUIRE(has_failed ? status == (is_lost ? RN_DEVICE_ERROR : RN_OUT_OF_MEMORY)
                               : mock.calls_to_failure > 0);
            REQUIRE(mock.live_objects == 0 && !mock.is_busy);
        }
        REQUIRE(call > 50);
    }

    mock.calls_to_failure = 0;
    rn_options_free(options);
}

static void every_failure_of_the_hosts_memory_is_a_status_and_leaks_nothing(void)
{
    rn_options *options = options_for_gpu();
    size_t allocation = 0;

    for (rn_status status = RN_OUT_OF_MEMORY; status != RN_OK; allocation++) {
        test_allocator allocator = {.limit = allocation + 1};
        rn_options_set_allocator(options, test_allocate, test_release, &allocator);

        status = do_everything(options);
        REQUIRE(status == RN_OK || status == RN_OUT_OF_MEMORY);
        REQUIRE(mock.live_objects == 0 && allocator.releases == allocator.allocations);
    }

    REQUIRE(allocation > 20);
    rn_options_free(options);
}

static void a_session_runs_again_after_a_failure(void)
{
    opened both = open_model(true);
    rn_status status = RN_DEVICE_ERROR;

    for (long call = 1; status != RN_OK; call++) {
        mock.calls_to_failure = call;
        mock.failure = OUT_OF_RESOURCES;
        mock.stays_lost = false;
        status = run_rows(both.session, 3);
        REQUIRE((rn_session_output_at(both.session, 0) != NULL) == (status == RN_OK));

        mock.calls_to_failure = 0;
        REQUIRE_OK(run_rows(both.session, 2));
    }
    close_model(both);
}

static void a_forked_child_is_refused_and_can_free_what_it_holds(void)
{
    opened both = open_model(false);
    REQUIRE_OK(run_rows(both.session, 1));

    pid_t child = fork();
    if (child == 0) {
        long live_objects = mock.live_objects;
        bool is_refused = run_rows(both.session, 1) == RN_UNSUPPORTED &&
                          strstr(rn_last_error(), "forked child") != NULL;
        close_model(both);
        _exit(is_refused && mock.live_objects == live_objects ? 0 : 1);
    }

    int result = -1;
    REQUIRE(waitpid(child, &result, 0) == child && result == 0);
    close_model(both);
}

const test_case test_cases[] = {
    TEST(every_failure_of_the_driver_is_a_status_and_leaks_nothing),
    TEST(every_failure_of_the_hosts_memory_is_a_status_and_leaks_nothing),
    TEST(gpus_are_listed_first),
    TEST(weights_are_uploaded_once_and_a_run_waits_once),
    TEST(a_value_that_two_regions_share_is_not_uploaded_again),
    TEST(tensors_on_the_device_are_bound_without_a_copy),
    TEST(two_devices_do_not_mix_but_tensors_move_between_them),
    TEST(a_full_device_refuses_more_until_some_is_freed),
    TEST(a_session_runs_again_after_a_failure),
    TEST(a_forked_child_is_refused_and_can_free_what_it_holds),
    {0},
};
