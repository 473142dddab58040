/* Setting a static input from other threads. `./dev faults` runs this under ThreadSanitizer too. */
#include "tests/support/building.h"
#include "tests/support/harness.h"
#include "tests/support/heap.h"

#include <pthread.h>

enum {
    WIDTH = 1024,
    WRITERS = 2,
    VALUES = 4000,
};

typedef struct {
    pthread_t thread;
    rn_stream *stream;
    float sign;
    float elements[WIDTH];
    rn_tensor *value; /* wraps them */
    rn_status status;
    atomic_bool is_done;
} writer;

static void fill(writer *self, float number)
{
    for (size_t i = 0; i < WIDTH; i++) {
        self->elements[i] = number;
    }
}

static void *write_values(void *argument)
{
    writer *self = argument;
    for (int i = 1; i <= VALUES && self->status == RN_OK; i++) {
        fill(self, self->sign * (float)i);
        self->status = rn_stream_set_input(self->stream, "knob", self->value);
    }
    atomic_store(&self->is_done, true);
    return NULL;
}

/* y = x + knob + 2 knob, of which the last is a stage that is computed once for each value. */
static rn_stream *open_adder(rn_model **model, const rn_tensor *knob_value)
{
    rn_builder *builder = test_builder(NULL);
    const rn_wire *x = rn_builder_input(builder, "x", RN_F32, "[time, 1]");
    const rn_wire *knob = rn_builder_input(builder, "knob", RN_F32, "[1, 1024]");
    const rn_wire *twice = rn_builder_apply(
        builder, "", "ReduceSum",
        RN_WIRES(TEST_NODE(builder, "Tile", knob, rn_builder_ints(builder, RN_INTS(2, 1))),
                 rn_builder_ints(builder, RN_INTS(0))),
        RN_NO_ATTRIBUTES);
    const rn_wire *sum = TEST_NODE(builder, "Add", TEST_NODE(builder, "Add", x, knob), twice);
    REQUIRE_OK(test_finish(builder, sum, model));

    rn_stream_options *options = NULL;
    rn_stream *stream = NULL;
    REQUIRE_OK(rn_stream_options_create(&options));
    REQUIRE_OK(rn_stream_options_add_axis(options, "time"));
    REQUIRE_OK(rn_stream_options_set_input(options, "knob", knob_value));
    REQUIRE_OK(rn_stream_open(*model, options, &stream));
    rn_stream_options_free(options);
    return stream;
}

/* The number that the knob held for one more frame, all of whose elements must agree on it. */
static float read_knob(rn_stream *stream)
{
    static float frame[WIDTH];
    size_t count = 0;
    REQUIRE_OK(rn_stream_push(stream, 0, &(float){0}, 1, &count));
    REQUIRE_OK(rn_stream_pull(stream, 0, frame, 1, &count));

    bool is_whole = count == 1 && (int)frame[0] % 3 == 0;
    for (size_t i = 0; i < WIDTH; i++) {
        is_whole &= frame[i] == frame[0];
    }
    CU_ASSERT(is_whole);
    return frame[0] / 3;
}

static void values_from_other_threads_arrive_whole_and_in_order(void)
{
    static writer writers[WRITERS] = {{.sign = 1}, {.sign = -1}};
    for (size_t i = 0; i < WRITERS; i++) {
        REQUIRE_OK(rn_tensor_wrap(RN_F32, (int64_t[]){1, WIDTH}, 2, writers[i].elements,
                                  &writers[i].value));
    }

    rn_model *model = NULL;
    rn_stream *stream = open_adder(&model, writers[0].value);
    for (size_t i = 0; i < WRITERS; i++) {
        writers[i].stream = stream;
        REQUIRE(pthread_create(&writers[i].thread, NULL, write_values, &writers[i]) == 0);
    }

    float latest[WRITERS] = {0};
    while (!atomic_load(&writers[0].is_done) || !atomic_load(&writers[1].is_done)) {
        float number = read_knob(stream);
        size_t from = number < 0;
        CU_ASSERT(number * writers[from].sign >= latest[from]);
        latest[from] = number * writers[from].sign;
    }

    for (size_t i = 0; i < WRITERS; i++) {
        pthread_join(writers[i].thread, NULL);
        CU_ASSERT_EQUAL(writers[i].status, RN_OK);
    }

    size_t allocations = test_heap_allocations();
    fill(writers, 7);
    REQUIRE_OK(rn_stream_set_input(stream, "knob", writers[0].value));
    CU_ASSERT_EQUAL(read_knob(stream), 7);
    CU_ASSERT_EQUAL(test_heap_allocations(), allocations);

    for (size_t i = 0; i < WRITERS; i++) {
        rn_tensor_free(writers[i].value);
    }
    rn_stream_close(stream);
    rn_model_free(model);
}

const test_case test_cases[] = {
    TEST(values_from_other_threads_arrive_whole_and_in_order),
    {0},
};
