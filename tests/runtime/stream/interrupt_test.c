/* Stopping a stream. */
#include "tests/support/building.h"
#include "tests/support/harness.h"
#include "tests/support/kernels.h"

/* Each step counts from 0 in a Loop, until it reaches its input. Zero is never reached. */
static rn_model *build_counter(void)
{
    rn_builder *builder = test_builder(NULL);
    const rn_wire *goal = rn_builder_input(builder, "goal", RN_I64, "[1]");

    rn_builder *body = rn_builder_subgraph(builder);
    rn_builder_input(body, "turn", RN_I64, "[]");
    rn_builder_input(body, "goes_on", RN_BOOL, "[]");
    const rn_wire *count = rn_builder_input(body, "count", RN_I64, "[1]");
    count = TEST_NODE(body, "Add", count, rn_builder_scalar(body, RN_I64, 1));
    rn_builder_output(body, "more", TEST_NODE(body, "Not", TEST_NODE(body, "Equal", count, goal)));
    rn_builder_output(body, "next", count);

    const rn_wire *start = rn_builder_ints(builder, RN_INTS(0));
    const rn_wire *result = rn_builder_apply(builder, "", "Loop", RN_WIRES(NULL, NULL, start),
                                             RN_ATTRIBUTES(rn_graph_attribute("body", body)));
    rn_model *model = NULL;
    REQUIRE_OK(test_finish(builder, result, &model));
    return model;
}

static rn_stream *open_stream(const rn_model *model, const char *axis, const char *stepped_input)
{
    rn_stream_options *options = NULL;
    REQUIRE_OK(rn_stream_options_create(&options));
    REQUIRE_OK(rn_stream_options_add_axis(options, axis));
    if (stepped_input != NULL) {
        REQUIRE_OK(rn_stream_options_set_window(options, stepped_input, 1, 1));
    }

    rn_stream *stream = NULL;
    REQUIRE_OK(rn_stream_open(model, options, &stream));
    rn_stream_options_free(options);
    return stream;
}

static void a_time_limit_ends_an_endless_step_and_a_reset_mends_the_stream(void)
{
    rn_model *model = build_counter();
    rn_stream *stream = open_stream(model, "goal:0", "goal");
    size_t count = 0;

    CHECK_FAILS(rn_stream_set_time_limit(stream, -1), RN_BAD_INPUT, "a positive number");
    REQUIRE_OK(rn_stream_set_time_limit(stream, 0.002));
    CHECK_FAILS(rn_stream_push(stream, 0, &(int64_t){0}, 1, &count), RN_CANCELLED, "time limit");
    CHECK_FAILS(rn_stream_push(stream, 0, &(int64_t){5}, 1, &count), RN_CANCELLED, "reset it");

    int64_t result = 0;
    rn_stream_reset(stream);
    REQUIRE_OK(rn_stream_set_time_limit(stream, 0));
    REQUIRE_OK(rn_stream_push(stream, 0, &(int64_t){5}, 1, &count));
    REQUIRE_OK(rn_stream_pull(stream, 0, &result, 1, &count));
    CU_ASSERT_EQUAL(result, 5);

    rn_stream_close(stream);
    rn_model_free(model);
}

static void a_cancelled_stream_does_not_stop_its_group(void)
{
    rn_builder *builder = test_builder(NULL);
    rn_scope *scope = test_scope(NULL);
    const rn_tensor *weights = rn_full(scope, RN_F32, RN_INTS(2, 1), 10);
    const rn_wire *product =
        TEST_NODE(builder, "MatMul", rn_builder_input(builder, "x", RN_F32, "[time, 2]"),
                  rn_builder_constant(builder, NULL, weights));
    rn_model *model = NULL;
    REQUIRE_OK(test_finish(builder, product, &model));

    rn_stream *streams[] = {open_stream(model, "time", NULL), open_stream(model, "time", NULL)};
    const float frame[] = {1, 2};
    size_t counts[] = {1, 1};
    size_t taken[2];
    rn_stream_set_cancelled(streams[0], true);
    CHECK_FAILS(rn_stream_push_group(streams, 2, 0, (const void *[]){frame, frame}, counts, taken),
                RN_CANCELLED, "was cancelled");

    float results[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        REQUIRE_OK(rn_stream_pull(streams[i], 0, &results[i], 1, &counts[i]));
        rn_stream_close(streams[i]);
    }
    CU_ASSERT(counts[0] == 0 && counts[1] == 1 && results[1] == 30);

    rn_model_free(model);
    rn_scope_free(scope);
}

enum {
    STEPS = 100,
    WIDTH = 32,
    DIRECTIONS = 2,
    RESULT_COUNT = STEPS * DIRECTIONS * WIDTH,
};

/* Each frame is a whole sequence, which a stream takes in both directions. */
static rn_model *build_reader_of_sequences(rn_scope *scope)
{
    rn_builder *builder = test_builder(NULL);
    const rn_wire *sequences = rn_builder_input(builder, "x", RN_F32, "[100, time, 32]");
    const rn_wire *weights = rn_builder_constant(
        builder, NULL, rn_full(scope, RN_F32, RN_INTS(DIRECTIONS, 3 * WIDTH, WIDTH), 0.01));
    const rn_wire *states =
        rn_builder_apply(builder, "", "GRU", RN_WIRES(sequences, weights, weights),
                         RN_ATTRIBUTES(rn_int_attribute("hidden_size", WIDTH),
                                       rn_string_attribute("direction", "bidirectional")));

    rn_model *model = NULL;
    REQUIRE_OK(test_finish(builder, states, &model));
    return model;
}

static void a_member_that_runs_out_of_time_gives_right_frames_or_none(void)
{
    static float frame[STEPS * WIDTH];
    static float results[2][RESULT_COUNT];
    rn_scope *scope = test_scope(NULL);
    rn_model *model = build_reader_of_sequences(scope);
    rn_stream *streams[] = {open_stream(model, "time", NULL), open_stream(model, "time", NULL)};

    for (int microseconds = 1; microseconds < 10000; microseconds += 1 + microseconds / 2) {
        frame[0] = frame[STEPS * WIDTH - 1] = 1 / (float)microseconds;
        REQUIRE_OK(rn_stream_set_time_limit(streams[1], microseconds * 1e-6));

        size_t counts[] = {1, 1};
        size_t taken[2];
        rn_status status =
            rn_stream_push_group(streams, 2, 0, (const void *[]){frame, frame}, counts, taken);
        for (size_t i = 0; i < 2; i++) {
            REQUIRE_OK(rn_stream_pull(streams[i], 0, results[i], 1, &counts[i]));
            rn_stream_reset(streams[i]);
        }

        CU_ASSERT_EQUAL(counts[0], 1);
        CU_ASSERT(counts[1] == 0 ? status == RN_CANCELLED
                                 : test_same_bits(results[0], results[1], RESULT_COUNT));
    }

    rn_stream_close(streams[0]);
    rn_stream_close(streams[1]);
    rn_model_free(model);
    rn_scope_free(scope);
}

const test_case test_cases[] = {
    TEST(a_time_limit_ends_an_endless_step_and_a_reset_mends_the_stream),
    TEST(a_cancelled_stream_does_not_stop_its_group),
    TEST(a_member_that_runs_out_of_time_gives_right_frames_or_none),
    {0},
};
