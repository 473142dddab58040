/* Cards through the C API, on the bundled model. The command's tests cover the format. */
#include "runnel/card.h"
#include "runnel/runnel.h"
#include "tests/support/harness.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Loads a card for the bundled model, whose further lines start at the third. */
static rn_status load_with(const char *lines, rn_card **card)
{
    char model[PATH_MAX];
    REQUIRE(realpath("models/vad/vad.onnx", model) != NULL);

    char path[] = "/tmp/runnel-card-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    REQUIRE(file != NULL);
    fprintf(file, "version: 1\nmodel: \"%s\"\n%s", model, lines);
    fclose(file);

    rn_status status = rn_card_load(path, card);
    unlink(path);
    return status;
}

static rn_stream *open_stream(const rn_card *card, rn_model **model)
{
    rn_stream_options *options = NULL;
    rn_stream *stream = NULL;
    REQUIRE_OK(rn_card_load_model(card, NULL, model));
    REQUIRE_OK(rn_stream_options_create(&options));
    REQUIRE_OK(rn_card_apply_stream(card, options));
    REQUIRE_OK(rn_stream_open(*model, options, &stream));

    rn_stream_options_free(options);
    return stream;
}

static void check_rate(const rn_stream *stream, int64_t samples_per_frame)
{
    int64_t frames = 0;
    int64_t input_frames = 0;
    rn_stream_output_rate(stream, 0, &frames, &input_frames);
    CU_ASSERT(frames == 1 && input_frames == samples_per_frame);
}

static void a_card_is_told_by_its_extension(void)
{
    CU_ASSERT(rn_path_is_card("a b/model.v2.yaml") && rn_path_is_card("MODEL.YML"));
    CU_ASSERT(!rn_path_is_card("cards.yaml/model.onnx") && !rn_path_is_card("yaml"));
}

static void the_bundled_card_opens_a_stream(void)
{
    rn_card *card = NULL;
    REQUIRE_OK(rn_card_load("models/vad/vad.yaml", &card));
    CU_ASSERT_STRING_EQUAL(rn_card_model_path(card), "models/vad/vad.onnx");
    CU_ASSERT(rn_card_has_stream(card));
    CU_ASSERT(strstr(rn_card_json(card), "\"stream\": {\"axis\": [\"samples\"]}") != NULL);

    rn_model *model = NULL;
    rn_stream *stream = open_stream(card, &model);
    rn_card_free(card);
    check_rate(stream, 160);

    rn_stream_close(stream);
    rn_model_free(model);
}

static void a_window_and_a_hop_make_steps(void)
{
    rn_card *card = NULL;
    REQUIRE_OK(
        load_with("stream:\n  axis: audio:1\n  inputs: {audio: {window: 800, hop: 480}}\n", &card));

    rn_model *model = NULL;
    rn_stream *stream = open_stream(card, &model);
    check_rate(stream, 480);
    CU_ASSERT_EQUAL(rn_tensor_count(rn_stream_output_frame(stream, 0)), 800 / 160);

    rn_stream_close(stream);
    rn_model_free(model);
    rn_card_free(card);
}

static void dims_join_the_callers_and_leave_the_options_alone(void)
{
    rn_card *card = NULL;
    rn_options *options = NULL;
    REQUIRE_OK(load_with("dims: {samples: 1600}\n", &card));
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_options_pin_dim(options, "batch", 3));
    CU_ASSERT(!rn_card_has_stream(card));

    rn_model *model = NULL;
    REQUIRE_OK(rn_card_load_model(card, options, &model));
    CU_ASSERT_STRING_EQUAL(rn_port_shape_text(rn_model_output(model, 0)), "[3, 10]");
    rn_model_free(model);

    REQUIRE_OK(rn_model_load(rn_card_model_path(card), options, &model));
    CU_ASSERT_STRING_EQUAL(rn_port_shape_text(rn_model_input(model, 0)), "[3, samples]");

    rn_model_free(model);
    rn_options_free(options);
    rn_card_free(card);
}

static void the_cards_pins_win_over_the_callers(void)
{
    rn_card *card = NULL;
    rn_options *options = NULL;
    rn_tensor *silence = NULL;
    REQUIRE_OK(load_with("dims: {samples: 1600}\npins: {audio: 0}\n", &card));
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_tensor_create(RN_F32, (int64_t[]){1, 320}, 2, &silence));
    REQUIRE_OK(rn_options_pin_dim(options, "samples", 320));
    REQUIRE_OK(rn_options_pin_input(options, "audio", silence));

    rn_model *model = NULL;
    REQUIRE_OK(rn_card_load_model(card, options, &model));
    CU_ASSERT_STRING_EQUAL(rn_port_shape_text(rn_model_output(model, 0)), "[1, 10]");

    rn_model_free(model);
    rn_tensor_free(silence);
    rn_options_free(options);
    rn_card_free(card);
}

static void reading_the_model_for_its_names_keeps_to_the_callers_memory_limit(void)
{
    rn_card *card = NULL;
    rn_options *options = NULL;
    REQUIRE_OK(load_with("dims: {samples: 1600}\n", &card));
    REQUIRE_OK(rn_options_create(&options));

    rn_options_set_memory_limit(options, 1000);
    CHECK_FAILS(rn_card_apply_pins(card, options), RN_OUT_OF_MEMORY, "memory");

    rn_options_free(options);
    rn_card_free(card);
}

static void a_name_that_the_model_lacks_gives_its_line_and_no_model(void)
{
    rn_card *card = NULL;
    REQUIRE_OK(load_with("outputs:\n  speach:\n", &card));

    rn_model *model = NULL;
    CHECK_FAILS(rn_card_load_model(card, NULL, &model), RN_INVALID_MODEL,
                ":4: the model has no output \"speach\"; did you mean \"speech\"?");
    CU_ASSERT_PTR_NULL(model);
    rn_card_free(card);
}

static void failures_have_their_own_statuses(void)
{
    rn_card *card = NULL;
    CHECK_FAILS(rn_card_load("models/vad/vad.onnx", &card), RN_INVALID_MODEL, "this is a model");
    CHECK_FAILS(rn_card_load("absent.yaml", &card), RN_IO_ERROR, "absent.yaml: No such file");
    CHECK_FAILS(load_with("steam:\n", &card), RN_INVALID_MODEL, ":3: there is no key \"steam\"");
    CHECK_FAILS(load_with("pins: {x: [[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]}", &card), RN_LIMIT,
                "16 deep");
    CU_ASSERT_PTR_NULL(card);
}

const test_case test_cases[] = {
    TEST(a_card_is_told_by_its_extension),
    TEST(the_bundled_card_opens_a_stream),
    TEST(a_window_and_a_hop_make_steps),
    TEST(dims_join_the_callers_and_leave_the_options_alone),
    TEST(the_cards_pins_win_over_the_callers),
    TEST(reading_the_model_for_its_names_keeps_to_the_callers_memory_limit),
    TEST(a_name_that_the_model_lacks_gives_its_line_and_no_model),
    TEST(failures_have_their_own_statuses),
    {0},
};
