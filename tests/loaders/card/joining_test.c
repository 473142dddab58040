/* A file's graph inside a builder's, and a card's front and back ends in an audio callback. */
#include "runnel/pipeline.h"
#include "runnel/processor.h"
#include "tests/support/building.h"
#include "tests/support/harness.h"
#include "tests/support/heap.h"

#define CARD "tests/loaders/card/smoother.yaml"
#define MODEL "tests/loaders/card/smoother.onnx"

enum {
    RATE = 16000,
    FRAMES = 1000,
    BLOCK = 25,
    LATENCY = 63,
};

/* The model's `counted` is its `count` and 1. */
static const rn_wire *count_on(rn_builder *builder, const rn_wire *count)
{
    rn_joint input = {"count", count};
    rn_joint output = {.name = "counted"};
    rn_builder_load(builder, MODEL, (rn_joints){&input, 1}, &output, 1);
    return output.wire;
}

static void files_keep_their_names_apart_and_share_the_inputs_that_are_not_fed(void)
{
    rn_builder *builder = test_builder(NULL);
    const rn_wire *count = rn_builder_input(builder, "count", RN_I64, "[]");

    rn_model *model = NULL;
    REQUIRE_OK(test_finish(builder, count_on(builder, count_on(builder, count)), &model));
    REQUIRE(rn_model_input_count(model) == 3 && rn_model_default_input(model, "keep") != NULL);
    CU_ASSERT_STRING_EQUAL(rn_port_shape_text(rn_model_input(model, 2)), "[batch, 33, 2]");
    CU_ASSERT_STRING_EQUAL(rn_model_metadata(model, "graph_name"), "smoother");

    rn_scope *scope = test_scope(NULL);
    rn_tensors inputs = RN_TENSORS(rn_borrow(scope, RN_I64, RN_NO_INTS, (int64_t[]){40}),
                                   rn_zeros(scope, RN_F32, RN_INTS(1, 33, 1, 2)),
                                   rn_zeros(scope, RN_F32, RN_INTS(1, 33, 2)));
    CHECK_PRINTS(scope, test_run_model(scope, model, inputs), "42");
    rn_scope_free(scope);
    rn_model_free(model);
}

static rn_status load_with(const char *path, const char *input_name, const char *output_name)
{
    rn_builder *builder = test_builder(NULL);
    rn_joint input = {input_name, rn_builder_scalar(builder, RN_I64, 1)};
    rn_joint output = {.name = output_name};
    rn_builder_load(builder, path, (rn_joints){&input, 1}, &output, 1);

    rn_model *model = NULL;
    rn_status status = test_finish(builder, output.wire, &model);
    rn_model_free(model);
    return status;
}

static void a_wrong_file_or_name_is_reported_at_the_finish(void)
{
    CHECK_FAILS(load_with("absent.onnx", "count", "counted"), RN_IO_ERROR, "absent.onnx");
    CHECK_FAILS(load_with(MODEL, "cuont", "counted"), RN_BAD_INPUT, "no input \"cuont\"");
    CHECK_FAILS(load_with(MODEL, "count", "total"), RN_INVALID_MODEL, "the value \"total\"");
}

static rn_processor *open_processor(const rn_card *card, const rn_model *model)
{
    rn_stream_options *options = NULL;
    rn_processor *processor = NULL;
    REQUIRE_OK(rn_stream_options_create(&options));
    REQUIRE_OK(rn_card_apply_stream(card, options));
    REQUIRE_OK(rn_processor_open(model, options, rn_card_sample_rate(card), RATE, &processor));
    rn_stream_options_free(options);
    return processor;
}

static void a_callback_gives_the_pipeline_s_sound_without_allocating(void)
{
    float sound[FRAMES];
    for (size_t i = 0; i < FRAMES; i++) {
        sound[i] = (float)test_random_real(-1, 1);
    }

    rn_card *card = NULL;
    rn_model *model = NULL;
    rn_pipeline *pipeline = NULL;
    rn_result *result = NULL;
    REQUIRE_OK(rn_card_load(CARD, &card));
    REQUIRE_OK(rn_card_load_model(card, NULL, &model));
    REQUIRE_OK(rn_pipeline_create(card, model, &pipeline));
    REQUIRE_OK(rn_pipeline_set_sound(pipeline, NULL, &(rn_sound){sound, FRAMES, RN_F32, RATE, 1}));
    REQUIRE_OK(rn_pipeline_run(pipeline, &result));
    const rn_tensor *whole = rn_session_output_at(rn_pipeline_session(pipeline), 0);
    REQUIRE(rn_tensor_count(whole) == FRAMES);

    rn_processor *processor = open_processor(card, model);
    REQUIRE(rn_processor_latency(processor) == LATENCY);
    size_t allocations = test_heap_allocations();
    for (size_t i = 0; i < FRAMES; i += BLOCK) {
        const float *inputs[] = {sound + i};
        float *outputs[] = {sound + i, NULL};
        REQUIRE_OK(rn_processor_run(processor, inputs, outputs, BLOCK));
    }
    REQUIRE_OK(rn_processor_flush(processor));
    CU_ASSERT_EQUAL(test_heap_allocations(), allocations);

    const float *expected = rn_tensor_data(whole);
    for (size_t i = LATENCY; i < FRAMES; i++) {
        REQUIRE(test_is_close(sound[i], expected[i - LATENCY], 1e-6));
    }

    rn_processor_close(processor);
    rn_result_free(result);
    rn_pipeline_free(pipeline);
    rn_model_free(model);
    rn_card_free(card);
}

static void running_out_of_memory_anywhere_leaks_nothing(void)
{
    rn_card *card = NULL;
    rn_options *options = NULL;
    REQUIRE_OK(rn_card_load(CARD, &card));
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_options_set_threads(options, 1));

    rn_status status = RN_OUT_OF_MEMORY;
    for (size_t limit = 1; status == RN_OUT_OF_MEMORY; limit++) {
        test_allocator allocator = {.limit = limit};
        rn_options_set_allocator(options, test_allocate, test_release, &allocator);

        rn_model *model = NULL;
        status = rn_card_load_model(card, options, &model);
        rn_model_free(model);
        REQUIRE(allocator.releases == (status == RN_OK ? allocator.allocations : limit));
    }

    REQUIRE_OK(status);
    rn_options_free(options);
    rn_card_free(card);
}

const test_case test_cases[] = {
    TEST(files_keep_their_names_apart_and_share_the_inputs_that_are_not_fed),
    TEST(a_wrong_file_or_name_is_reported_at_the_finish),
    TEST(a_callback_gives_the_pipeline_s_sound_without_allocating),
    TEST(running_out_of_memory_anywhere_leaks_nothing),
    {0},
};
