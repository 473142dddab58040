/* Streams whose inputs are whole: one signal after another, and what each costs. */
#include "runtime/exec/model.h"
#include "tests/support/harness.h"
#include "tests/support/heap.h"
#include "tests/support/models.h"

#include <math.h>

enum {
    LONGEST = 3000,
    WIDTH = 64,
};

/* The softmax of `x` runs whole. Its product with `w` streams, and so does the sum with `shift`. */
static const test_graph spread_out = {
    .inputs = {{"x", RN_F32, {"n", "1"}}, {"shift", RN_F32, {"64"}}},
    .weights = {{"w", RN_F32, {"1", "64"}}},
    .nodes =
        {
            {"shares", "Softmax", {"x"}, "axis", 0},
            {"wide", "MatMul", {"shares", "w"}},
            {"negated", "Neg", {"shift"}},
            {"y", "Add", {"wide", "negated"}},
        },
    .outputs = {"y"},
};

static float x[LONGEST];
static float shift[WIDTH];
static float y[(LONGEST + 32) * WIDTH];

static rn_stream *open_stream(const rn_model *model)
{
    rn_stream_options *options = NULL;
    rn_stream *stream = NULL;
    REQUIRE_OK(rn_stream_options_create(&options));
    REQUIRE_OK(rn_stream_options_add_axis(options, "y:0"));
    REQUIRE_OK(rn_stream_open(model, options, &stream));
    rn_stream_options_free(options);
    return stream;
}

static rn_status set_floats(rn_stream *stream, const char *name, float *data, const int64_t *shape,
                            int rank)
{
    rn_tensor *value = NULL;
    REQUIRE_OK(rn_tensor_wrap(RN_F32, shape, rank, data, &value));
    rn_status status = rn_stream_set_input(stream, name, value);
    rn_tensor_free(value);
    return status;
}

static void start_signal(rn_stream *stream, int64_t length)
{
    for (int64_t i = 0; i < length; i++) {
        x[i] = sinf((float)(i * length));
    }
    for (int i = 0; i < WIDTH; i++) {
        shift[i] = cosf((float)(i + length));
    }

    rn_stream_reset(stream);
    REQUIRE_OK(set_floats(stream, "x", x, (int64_t[]){length, 1}, 2));
    REQUIRE_OK(set_floats(stream, "shift", shift, (int64_t[]){WIDTH}, 1));
}

static size_t pull_rest(rn_stream *stream, size_t step)
{
    size_t total = 0;
    for (size_t pulled = step; pulled == step; total += pulled) {
        REQUIRE_OK(rn_stream_pull(stream, 0, y + total * WIDTH, step, &pulled));
    }
    return total;
}

static void check_against_session(const rn_model *model, int64_t length)
{
    rn_session *session = NULL;
    REQUIRE_OK(rn_session_create(model, &session));
    REQUIRE_OK(rn_session_bind(session, "x", RN_F32, (int64_t[]){length, 1}, 2, x));
    REQUIRE_OK(rn_session_bind(session, "shift", RN_F32, (int64_t[]){WIDTH}, 1, shift));
    REQUIRE_OK(rn_session_run(session));

    const float *whole = rn_tensor_data(rn_session_output_at(session, 0));
    float error = 0;
    for (int64_t i = 0; i < length * WIDTH; i++) {
        error = fmaxf(error, fabsf(y[i] - whole[i]));
    }
    CU_ASSERT(error < 1e-5F);
    rn_session_free(session);
}

static void each_signal_has_its_own_inputs_and_only_its_front_allocates(void)
{
    rn_model *model = NULL;
    REQUIRE_OK(test_model_load(&spread_out, NULL, &model));
    rn_stream *stream = open_stream(model);

    const int64_t lengths[] = {40, LONGEST, 1, 0, 777};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        start_signal(stream, lengths[i]);
        REQUIRE_OK(rn_stream_flush(stream));

        size_t allocations = test_heap_allocations();
        size_t total = pull_rest(stream, 1 + 6 * i);
        CU_ASSERT(test_heap_allocations() == allocations);
        CU_ASSERT(total == (size_t)lengths[i]);
        check_against_session(model, lengths[i]);
    }

    rn_stream_close(stream);
    rn_model_free(model);
}

static rn_status refuse_to_build(rn_model *model, const rn_variant *variant, rn_executable **built)
{
    (void)model;
    (void)variant;
    (void)built;
    return RN_FAIL(RN_LIMIT, "a variant was to be compiled");
}

static void another_stream_compiles_nothing(void)
{
    rn_model *model = NULL;
    REQUIRE_OK(test_model_load(&spread_out, NULL, &model));

    for (int64_t length = 40; length < 100; length += 19) {
        rn_stream *stream = open_stream(model);
        model->build_variant = refuse_to_build;

        start_signal(stream, length);
        CU_ASSERT(pull_rest(stream, 16) == (size_t)length);
        rn_stream_close(stream);
    }
    rn_model_free(model);
}

static void a_refused_value_leaves_its_input_missing(void)
{
    rn_model *model = NULL;
    REQUIRE_OK(test_model_load(&spread_out, NULL, &model));
    rn_stream *stream = open_stream(model);
    start_signal(stream, 5);

    size_t count = 0;
    CU_ASSERT(set_floats(stream, "x", x, (int64_t[]){5, 2}, 2) == RN_BAD_INPUT);
    CU_ASSERT(rn_stream_pull(stream, 0, y, 1, &count) == RN_BAD_INPUT);
    CU_ASSERT(rn_stream_push(stream, 0, x, 1, &count) == RN_BAD_INPUT);

    start_signal(stream, 5);
    CU_ASSERT(pull_rest(stream, 2) == 5);
    rn_stream_close(stream);
    rn_model_free(model);
}

static void cancelling_stops_the_front(void)
{
    rn_model *model = NULL;
    REQUIRE_OK(test_model_load(&spread_out, NULL, &model));
    rn_stream *stream = open_stream(model);
    start_signal(stream, 5);

    rn_stream_set_cancelled(stream, true);
    CU_ASSERT(rn_stream_flush(stream) == RN_CANCELLED);
    rn_stream_set_cancelled(stream, false);
    CU_ASSERT(rn_stream_flush(stream) == RN_CANCELLED);

    rn_stream_reset(stream);
    CU_ASSERT(pull_rest(stream, 2) == 5);
    rn_stream_close(stream);
    rn_model_free(model);
}

const test_case test_cases[] = {
    TEST(each_signal_has_its_own_inputs_and_only_its_front_allocates),
    TEST(another_stream_compiles_nothing),
    TEST(a_refused_value_leaves_its_input_missing),
    TEST(cancelling_stops_the_front),
    {0},
};
