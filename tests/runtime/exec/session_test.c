/* Sessions through the public API: binding, output buffers, feedback, and shared models. */
#include "tests/support/harness.h"
#include "tests/support/models.h"

#include <pthread.h>
#include <string.h>

/* sum = x + y, same = x, and both = [sum, x]. The two axes share a name. */
static const test_graph adder = {
    .inputs = {{"x", RN_F32, {"rows", "2"}}, {"y", RN_F32, {"rows", "2"}}},
    .nodes = {{"sum", "Add", {"x", "y"}},
              {"same", "Identity", {"x"}},
              {"both", "Concat", {"sum", "x"}, "axis", 0}},
    .outputs = {"sum", "same", "both"},
};

enum {
    X,
    Y
};
enum {
    SUM,
    SAME,
    BOTH
};

static const float ones[] = {1, 1, 1, 1, 1, 1};
static const float ramp[] = {0, 1, 2, 3, 4, 5};

static rn_model *model;
static rn_session *session;

static void begin(const test_graph *graph)
{
    REQUIRE_OK(test_model_load(graph, NULL, &model));
    REQUIRE_OK(rn_session_create(model, &session));
}

static void end(void)
{
    rn_session_free(session);
    rn_model_free(model);
}

static rn_status bind_rows(rn_session *target, size_t input, int64_t rows, const float *data)
{
    return rn_session_bind_at(target, input, RN_F32, (int64_t[]){rows, 2}, 2, data);
}

static bool holds(const rn_tensor *tensor, const float *expected, size_t count)
{
    return tensor != NULL && rn_tensor_count(tensor) == count &&
           memcmp(rn_tensor_data(tensor), expected, count * sizeof(float)) == 0;
}

#define GIVES(output, ...)                                               \
    holds(rn_session_output_at(session, output), (float[]){__VA_ARGS__}, \
          sizeof((float[]){__VA_ARGS__}) / sizeof(float))

static void a_wrong_binding_says_what_the_model_needs(void)
{
    begin(&adder);
    const int64_t shape[] = {1, 2};

    CHECK_FAILS(rn_session_bind(session, "z", RN_F32, shape, 2, ones), RN_BAD_INPUT,
                "no input \"z\"; it has \"x\" float32 [rows, 2], \"y\" float32 [rows, 2]");
    CHECK_FAILS(bind_rows(session, 2, 1, ones), RN_BAD_INPUT, "no input 2");
    CHECK_FAILS(rn_session_bind(session, "x", RN_I32, shape, 2, ones), RN_BAD_INPUT,
                "is int32, but the model needs float32");
    CHECK_FAILS(rn_session_bind(session, "x", RN_F32, shape, 1, ones), RN_BAD_INPUT, "has rank 1");
    CHECK_FAILS(rn_session_bind(session, "y", RN_F32, (int64_t[]){1, 3}, 2, ones), RN_BAD_INPUT,
                "input \"y\": axis 1 has 3 elements, but the model needs 2 (shape [rows, 2])");
    CHECK_FAILS(bind_rows(session, X, -1, ones), RN_BAD_INPUT, "negative");
    CHECK_FAILS(bind_rows(session, X, 1LL << 31, ones), RN_LIMIT, "the limit is");
    CHECK_FAILS(rn_session_bind(session, "x", RN_F32, shape, 2, (const char *)ones + 1),
                RN_BAD_INPUT, "aligned");
    end();
}

static void a_failure_leaves_no_stale_result_and_a_usable_session(void)
{
    begin(&adder);
    REQUIRE_OK(bind_rows(session, X, 3, ramp));
    CHECK_FAILS(rn_session_run(session), RN_BAD_INPUT, "\"y\" is missing");
    REQUIRE_OK(bind_rows(session, Y, 3, NULL));
    CHECK_FAILS(rn_session_run(session), RN_BAD_INPUT, "NULL");
    REQUIRE_OK(bind_rows(session, Y, 2, ones));
    CHECK_FAILS(rn_session_run(session), RN_BAD_INPUT,
                "Add that makes \"sum\" on float32 [3, 2], float32 [2, 2]");

    REQUIRE_OK(bind_rows(session, Y, 3, ones));
    REQUIRE_OK(rn_session_run(session));
    CU_ASSERT(GIVES(SUM, 1, 2, 3, 4, 5, 6));
    CU_ASSERT(rn_session_output(session, "both") == rn_session_output_at(session, BOTH));
    CU_ASSERT(rn_session_output(session, "x") == NULL && rn_session_output_at(session, 3) == NULL);

    CHECK_FAILS(bind_rows(session, Y, -1, ones), RN_BAD_INPUT, "negative");
    CHECK_FAILS(rn_session_run(session), RN_BAD_INPUT, "\"y\" is missing");
    CU_ASSERT_PTR_NULL(rn_session_output_at(session, SUM));
    end();
}

static void inputs_are_borrowed_and_outputs_are_not(void)
{
    begin(&adder);
    float data[] = {1, 2};
    REQUIRE_OK(bind_rows(session, X, 1, data));
    REQUIRE_OK(bind_rows(session, Y, 1, ones));
    REQUIRE_OK(rn_session_run(session));

    data[0] = 10;
    CU_ASSERT(GIVES(SAME, 1, 2));
    REQUIRE_OK(rn_session_run(session));
    CU_ASSERT(GIVES(BOTH, 11, 3, 10, 2) && data[0] == 10 && data[1] == 2);
    end();
}

static void an_empty_input_needs_no_data(void)
{
    begin(&adder);
    REQUIRE_OK(bind_rows(session, X, 0, NULL));
    REQUIRE_OK(bind_rows(session, Y, 0, NULL));
    REQUIRE_OK(rn_session_run(session));
    CU_ASSERT(holds(rn_session_output_at(session, BOTH), ones, 0));
    end();
}

static void callers_buffers_are_written_all_or_not_at_all(void)
{
    begin(&adder);
    float sum[4] = {0};
    float both[8] = {0};
    CHECK_FAILS(rn_session_bind_output(session, 3, sum, sizeof sum), RN_BAD_INPUT, "no output 3");
    CHECK_FAILS(rn_session_bind_output(session, SUM, (char *)sum + 2, 8), RN_BAD_INPUT, "aligned");

    REQUIRE_OK(rn_session_bind_output(session, SUM, sum, sizeof sum));
    REQUIRE_OK(rn_session_bind_output(session, BOTH, both, sizeof both - 1));
    REQUIRE_OK(bind_rows(session, X, 2, ramp));
    REQUIRE_OK(bind_rows(session, Y, 2, ones));
    CHECK_FAILS(rn_session_run(session), RN_BAD_INPUT, "\"both\" needs 32 bytes");
    CU_ASSERT(sum[0] == 0 && both[0] == 0);

    REQUIRE_OK(rn_session_bind_output(session, BOTH, NULL, 0));
    REQUIRE_OK(rn_session_run(session));
    CU_ASSERT(rn_tensor_data(rn_session_output_at(session, SUM)) == sum && GIVES(SUM, 1, 2, 3, 4));
    CU_ASSERT(both[0] == 0 && GIVES(BOTH, 1, 2, 3, 4, 0, 1, 2, 3));
    end();
}

static void one_buffer_may_be_both_input_and_output(void)
{
    begin(&adder);
    float state[] = {0, 5};
    REQUIRE_OK(bind_rows(session, X, 1, state));
    REQUIRE_OK(bind_rows(session, Y, 1, ones));
    REQUIRE_OK(rn_session_bind_output(session, SUM, state, sizeof state));

    for (int step = 0; step < 3; step++) {
        REQUIRE_OK(rn_session_run(session));
    }
    CU_ASSERT(state[0] == 3 && state[1] == 8 && GIVES(SAME, 2, 7));
    end();
}

static void an_output_that_grows_can_be_fed_back(void)
{
    begin(&adder);
    REQUIRE_OK(bind_rows(session, X, 1, ramp));
    REQUIRE_OK(bind_rows(session, Y, 1, ones));
    REQUIRE_OK(rn_session_run(session));

    REQUIRE_OK(rn_session_bind_tensor(session, X, rn_session_output_at(session, BOTH)));
    REQUIRE_OK(rn_session_run(session));
    CU_ASSERT(GIVES(BOTH, 2, 3, 1, 2, 1, 2, 0, 1));

    /* This output is the input over again, so it is copied back to where it came from. */
    REQUIRE_OK(rn_session_bind_tensor(session, X, rn_session_output_at(session, SAME)));
    REQUIRE_OK(rn_session_bind_tensor(session, Y, rn_session_output_at(session, SUM)));
    REQUIRE_OK(rn_session_run(session));
    CU_ASSERT(GIVES(SUM, 3, 5, 1, 3));
    end();
}

static void axes_of_one_name_may_differ(void)
{
    static const test_graph graph = {
        .inputs = {{"x", RN_F32, {"rows", "2"}}, {"y", RN_F32, {"rows", "2"}}},
        .nodes = {{"shape", "Shape", {"y"}}, {"spread", "Expand", {"x", "shape"}}},
        .outputs = {"spread"},
    };

    begin(&graph);
    REQUIRE_OK(bind_rows(session, X, 1, ramp));
    for (int64_t step = 0; step < 4; step++) {
        REQUIRE_OK(bind_rows(session, Y, 1 + step % 2, ones));
        REQUIRE_OK(rn_session_run(session));
        CU_ASSERT(step % 2 == 0 ? GIVES(0, 0, 1) : GIVES(0, 0, 1, 0, 1));
    }
    end();
}

/* CUnit is not thread-safe, so this only reports. Every thread needs the second variant at once. */
static void *add_many_times(void *result)
{
    rn_session *own = NULL;
    bool is_right = rn_session_create(model, &own) == RN_OK;

    for (int64_t step = 0; step < 300 && is_right; step++) {
        int64_t rows = 3 - step % 3;
        is_right =
            bind_rows(own, X, rows, ramp) == RN_OK &&
            bind_rows(own, Y, step % 2 == 0 ? 1 : rows, ones) == RN_OK &&
            rn_session_run(own) == RN_OK &&
            holds(rn_session_output_at(own, SUM), (float[]){1, 2, 3, 4, 5, 6}, 2 * (size_t)rows);
    }

    rn_session_free(own);
    *(bool *)result = is_right;
    return NULL;
}

static void many_threads_share_one_model(void)
{
    enum {
        THREADS = 8
    };
    pthread_t threads[THREADS];
    bool results[THREADS] = {0};

    begin(&adder);
    for (int i = 0; i < THREADS; i++) {
        REQUIRE(pthread_create(&threads[i], NULL, add_many_times, &results[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        CU_ASSERT(results[i]);
    }
    end();
}

const test_case test_cases[] = {
    TEST(a_wrong_binding_says_what_the_model_needs),
    TEST(a_failure_leaves_no_stale_result_and_a_usable_session),
    TEST(inputs_are_borrowed_and_outputs_are_not),
    TEST(an_empty_input_needs_no_data),
    TEST(callers_buffers_are_written_all_or_not_at_all),
    TEST(one_buffer_may_be_both_input_and_output),
    TEST(an_output_that_grows_can_be_fed_back),
    TEST(axes_of_one_name_may_differ),
    TEST(many_threads_share_one_model),
    {0},
};
