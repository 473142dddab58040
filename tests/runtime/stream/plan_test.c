/* Streams of small graphs: far positions, shared weights, static inputs, and state that grows. */
#include "tests/support/harness.h"
#include "tests/support/heap.h"
#include "tests/support/models.h"

static rn_stream_options *options_along(const char *axis)
{
    rn_stream_options *options = NULL;
    REQUIRE_OK(rn_stream_options_create(&options));
    REQUIRE_OK(rn_stream_options_add_axis(options, axis));
    return options;
}

static rn_stream *open_stream(const rn_model *model, const rn_stream_options *options)
{
    rn_stream *stream = NULL;
    REQUIRE_OK(rn_stream_open(model, options, &stream));
    return stream;
}

static void pin_integers(rn_options *options, const char *name, int64_t *values, int64_t count,
                         int rank)
{
    rn_tensor *tensor = NULL;
    REQUIRE_OK(rn_tensor_wrap(RN_I64, &count, rank, values, &tensor));
    REQUIRE_OK(rn_options_pin_input(options, name, tensor));
    rn_tensor_free(tensor);
}

/* For each block of bytes, its first byte plus its place in the signal. */
static const test_graph stamps = {
    .inputs = {{"x", RN_U8, {"time"}},
               {"blocks", RN_I64, {"2"}},
               {"zero", RN_I64, {0}},
               {"step", RN_I64, {0}}},
    .nodes =
        {
            {"rows", "Reshape", {"x", "blocks"}},
            {"firsts", "Gather", {"rows", "zero"}, "axis", 1},
            {"wide", "Cast", {"firsts"}, "to", RN_I64},
            {"length", "Size", {"x"}},
            {"places", "Range", {"zero", "length", "step"}},
            {"stamped", "Add", {"wide", "places"}},
        },
    .outputs = {"stamped"},
};

static void positions_are_right_past_four_billion_frames(void)
{
    enum {
        BLOCK = 1 << 16
    };
    const int64_t blocks = ((int64_t)1 << 32) / BLOCK + 100;

    rn_options *load = NULL;
    rn_model *model = NULL;
    REQUIRE_OK(rn_options_create(&load));
    pin_integers(load, "blocks", (int64_t[]){-1, BLOCK}, 2, 1);
    pin_integers(load, "zero", (int64_t[]){0}, 1, 0);
    pin_integers(load, "step", (int64_t[]){BLOCK}, 1, 0);
    REQUIRE_OK(test_model_load(&stamps, load, &model));

    rn_stream_options *options = options_along("time");
    REQUIRE_OK(rn_stream_options_set_quantum(options, BLOCK));
    rn_stream *stream = open_stream(model, options);

    static uint8_t block[BLOCK];
    int64_t right = 0;
    for (int64_t i = 0; i < blocks; i++) {
        size_t taken = 0;
        size_t pulled = 0;
        int64_t stamp = -1;
        block[0] = (uint8_t)(i % 251);
        right += rn_stream_push(stream, 0, block, BLOCK, &taken) == RN_OK &&
                 rn_stream_pull(stream, 0, &stamp, 1, &pulled) == RN_OK &&
                 stamp == i * BLOCK + i % 251;
    }
    CU_ASSERT_EQUAL(right, blocks);
    REQUIRE_OK(rn_stream_flush(stream));

    rn_stream_close(stream);
    rn_stream_options_free(options);
    rn_model_free(model);
    rn_options_free(load);
}

static const test_graph projection = {
    .inputs = {{"x", RN_F32, {"time", "512"}}, {"offset", RN_F32, {"512"}}},
    .weights = {{"w", RN_F32, {"512", "512"}}},
    .nodes = {{"product", "MatMul", {"x", "w"}}, {"y", "Add", {"product", "offset"}}},
    .outputs = {"y"},
};

static rn_stream *open_with_offset(const rn_model *model, float offset)
{
    float values[512];
    for (size_t i = 0; i < 512; i++) {
        values[i] = offset;
    }

    rn_tensor *tensor = NULL;
    rn_stream_options *options = options_along("time");
    REQUIRE_OK(rn_tensor_wrap(RN_F32, (int64_t[]){512}, 1, values, &tensor));
    REQUIRE_OK(rn_stream_options_set_input(options, "offset", tensor));
    rn_stream *stream = open_stream(model, options);

    rn_tensor_free(tensor);
    rn_stream_options_free(options);
    return stream;
}

static void *allocate_noting_largest(void *largest, size_t size, size_t alignment)
{
    static test_allocator heap;
    *(size_t *)largest = size > *(size_t *)largest ? size : *(size_t *)largest;
    return test_allocate(&heap, size, alignment);
}

static void release(void *largest, void *memory)
{
    static test_allocator heap;
    (void)largest;
    test_release(&heap, memory);
}

static void streams_share_the_models_weights_but_keep_their_own_static_inputs(void)
{
    const size_t weights_size = sizeof(float[512][512]);
    size_t largest = 0;
    rn_options *load = NULL;
    rn_model *model = NULL;
    REQUIRE_OK(rn_options_create(&load));
    rn_options_set_allocator(load, allocate_noting_largest, release, &largest);
    REQUIRE_OK(test_model_load(&projection, load, &model));
    CU_ASSERT(largest >= weights_size);

    largest = 0;
    rn_stream *streams[] = {open_with_offset(model, 1), open_with_offset(model, 2)};
    CU_ASSERT(largest < weights_size / 2);

    static const float silence[512];
    size_t taken[2];
    REQUIRE_OK(rn_stream_push_group(streams, 2, 0, (const void *[]){silence, silence},
                                    (size_t[]){1, 1}, taken));

    for (size_t i = 0; i < 2; i++) {
        float frame[512] = {0};
        size_t pulled = 0;
        REQUIRE_OK(rn_stream_pull(streams[i], 0, frame, 1, &pulled));
        CU_ASSERT(pulled == 1 && frame[511] == (float)(i + 1));
        rn_stream_close(streams[i]);
    }
    rn_model_free(model);
    rn_options_free(load);
}

/* A cache of two heads, and the sum of all that it holds. */
static const test_graph accumulator = {
    .inputs = {{"x", RN_F32, {"1", "2", "new", "3"}}, {"past", RN_F32, {"1", "2", "old", "3"}}},
    .nodes = {{"present", "Concat", {"past", "x"}, "axis", 2}, {"sum", "ReduceSum", {"present"}}},
    .outputs = {"sum", "present"},
};

static void growing_state_takes_no_memory_and_says_when_it_is_full(void)
{
    enum {
        CAPACITY = 300
    };

    rn_model *model = NULL;
    rn_stream *stream = NULL;
    REQUIRE_OK(test_model_load(&accumulator, NULL, &model));
    rn_stream_options *options = options_along("new");
    REQUIRE_OK(rn_stream_options_bind_state(options, "present", "past"));
    CHECK_FAILS(rn_stream_open(model, options, &stream), RN_BAD_INPUT, "needs a capacity");
    REQUIRE_OK(rn_stream_options_set_capacity(options, CAPACITY));
    stream = open_stream(model, options);

    const float frame[] = {1, 2, 3, 4, 5, 6};
    size_t count = 0;
    int right = 0;
    size_t allocations = test_heap_allocations();
    for (int step = 1; step <= CAPACITY; step++) {
        float sum = 0;
        right += rn_stream_push(stream, 0, frame, 1, &count) == RN_OK &&
                 rn_stream_pull(stream, 0, &sum, 1, &count) == RN_OK && sum == 21.0F * (float)step;
    }
    CU_ASSERT_EQUAL(test_heap_allocations(), allocations);
    CU_ASSERT_EQUAL(right, CAPACITY);

    CHECK_FAILS(rn_stream_push(stream, 0, frame, 1, &count), RN_LIMIT, "is full");
    CHECK_FAILS(rn_stream_pull(stream, 1, NULL, 1, &count), RN_BAD_INPUT, "bound as state");
    rn_stream_reset(stream);
    REQUIRE_OK(rn_stream_push(stream, 0, frame, 1, &count));

    rn_stream_close(stream);
    rn_stream_options_free(options);
    rn_model_free(model);
}

static void a_capacity_that_nothing_uses_makes_no_other_plan(void)
{
    rn_model *model = NULL;
    REQUIRE_OK(rn_model_load("models/vad/vad.onnx", NULL, &model));
    rn_stream_options *options = options_along("samples");
    rn_stream *first = open_stream(model, options);

    REQUIRE_OK(rn_stream_options_set_capacity(options, 12345));
    rn_stream *second = open_stream(model, options);
    REQUIRE_OK(rn_stream_copy(second, first));

    rn_stream_close(first);
    rn_stream_close(second);
    rn_stream_options_free(options);
    rn_model_free(model);
}

static void a_frame_stays_described_after_its_plan_is_dropped(void)
{
    rn_model *model = NULL;
    REQUIRE_OK(rn_model_load("models/vad/vad.onnx", NULL, &model));
    rn_stream_options *options = options_along("samples");
    const rn_tensor *frames[12];

    for (int64_t i = 0; i < 12; i++) {
        REQUIRE_OK(rn_stream_options_pin_dim(options, "batch", i + 1));
        rn_stream *stream = open_stream(model, options);
        frames[i] = rn_stream_output_frame(stream, 0);
        rn_stream_close(stream);
    }
    for (int64_t i = 0; i < 12; i++) {
        CU_ASSERT_EQUAL(rn_tensor_shape(frames[i])[0], i + 1);
    }

    rn_stream_options_free(options);
    rn_model_free(model);
}

const test_case test_cases[] = {
    TEST(positions_are_right_past_four_billion_frames),
    TEST(streams_share_the_models_weights_but_keep_their_own_static_inputs),
    TEST(growing_state_takes_no_memory_and_says_when_it_is_full),
    TEST(a_capacity_that_nothing_uses_makes_no_other_plan),
    TEST(a_frame_stays_described_after_its_plan_is_dropped),
    {0},
};
