/* What only C can ask of the pipeline. The tests of Python and of the command cover its results. */
#include "runnel/pipeline.h"
#include "tests/support/harness.h"
#include "tests/support/heap.h"

#include <math.h>
#include <string.h>

#define COLOURS "tests/compat/v0.2/files/colours.yaml"
#define LOUDNESS "tests/compat/v0.2/files/loudness.yaml"

static const float burst[] = {0, 0, 1, 1, 1, 0, 0, 0};
static const rn_sound burst_sound = {burst, sizeof burst / sizeof *burst, RN_F32, 10, 1};

/* Two rows of two BGRA pixels that are all red, with a gap after the first row. */
static const uint8_t red[] = {0, 0, 255, 9, 0, 0, 255, 9, 255, 255, 0, 0, 255, 9, 0, 0, 255, 9};
static const rn_picture red_picture = {red, 2, 2, RN_PIXELS_BGRA, 10};

static rn_pipeline *load(const char *path)
{
    rn_pipeline *pipeline = NULL;
    REQUIRE_OK(rn_pipeline_load(path, NULL, &pipeline));
    return pipeline;
}

static rn_status classify_red(rn_pipeline *pipeline)
{
    rn_result *result = NULL;
    rn_status status = rn_pipeline_set_picture(pipeline, NULL, &red_picture);
    status = status == RN_OK ? rn_pipeline_run(pipeline, &result) : status;

    if (status == RN_OK) {
        const rn_scored_label *best = rn_result_label(result, 0);
        CU_ASSERT(strcmp(best->name, "red") == 0 && best->score == 1);
        CU_ASSERT(rn_result_label(result, 1)->score == 0);
    }
    rn_result_free(result);
    return status;
}

static rn_status find_burst(rn_pipeline *pipeline)
{
    rn_result *result = NULL;
    rn_status status = rn_pipeline_set_sound(pipeline, NULL, &burst_sound);
    status = status == RN_OK ? rn_pipeline_run(pipeline, &result) : status;

    if (status == RN_OK) {
        const rn_time_segment *segment = rn_result_segment(result, 0);
        CU_ASSERT(segment->start == 0.2 && segment->end == 0.5);
    }
    rn_result_free(result);
    return status;
}

static size_t allocations_left;

static bool refuses_one(void)
{
    return allocations_left-- == 0;
}

/* Refuses each allocation in turn, from making the pipeline to its result. */
static void check_each_refusal(const char *path, rn_status (*use)(rn_pipeline *pipeline))
{
    rn_card *card = NULL;
    rn_model *model = NULL;
    REQUIRE_OK(rn_card_load(path, &card));
    REQUIRE_OK(rn_card_load_model(card, NULL, &model));

    size_t failures = 0;
    bool was_refused = true;
    for (size_t turn = 0; was_refused; turn++) {
        allocations_left = turn;
        test_heap_refuses = refuses_one;
        rn_pipeline *pipeline = NULL;
        rn_status status = rn_pipeline_create(card, model, &pipeline);
        status = status == RN_OK ? use(pipeline) : status;
        test_heap_refuses = NULL;

        was_refused = allocations_left > turn;
        failures += status != RN_OK;
        CU_ASSERT(status == RN_OK || (status == RN_OUT_OF_MEMORY && was_refused));
        CU_ASSERT(!pipeline || use(pipeline) == RN_OK);
        rn_pipeline_free(pipeline);
    }
    CU_ASSERT(failures > 0);

    rn_model_free(model);
    rn_card_free(card);
}

static void any_allocation_may_fail_and_the_pipeline_goes_on(void)
{
    check_each_refusal(COLOURS, classify_red);
    check_each_refusal(LOUDNESS, find_burst);
}

static void cancelling_stops_runs_and_streams_until_it_is_undone(void)
{
    rn_pipeline *whole = load(COLOURS);
    rn_pipeline *streamed = load(LOUDNESS);

    rn_pipeline_set_cancelled(whole, true);
    rn_pipeline_set_cancelled(streamed, true);
    CU_ASSERT(classify_red(whole) == RN_CANCELLED && find_burst(streamed) == RN_CANCELLED);

    rn_pipeline_set_cancelled(whole, false);
    rn_pipeline_set_cancelled(streamed, false);
    CU_ASSERT(classify_red(whole) == RN_OK && find_burst(streamed) == RN_OK);

    rn_pipeline_free(whole);
    rn_pipeline_free(streamed);
}

static void a_refused_picture_does_not_leave_the_last_one_in_place(void)
{
    rn_pipeline *pipeline = load(COLOURS);
    REQUIRE_OK(classify_red(pipeline));

    rn_picture narrow = red_picture;
    narrow.stride = 7;
    CHECK_FAILS(rn_pipeline_set_picture(pipeline, NULL, &narrow), RN_BAD_INPUT, "a row takes 8");

    rn_result *result = NULL;
    CHECK_FAILS(rn_pipeline_run(pipeline, &result), RN_BAD_INPUT, "\"picture\" is missing");
    CHECK_FAILS(rn_pipeline_set_sound(pipeline, NULL, &burst_sound), RN_BAD_INPUT,
                "no input has \"audio\"");
    CHECK_FAILS(rn_pipeline_set_picture(pipeline, "image", &red_picture), RN_BAD_INPUT, "picture");
    rn_pipeline_free(pipeline);
}

static void a_section_that_no_card_could_hold_is_refused(void)
{
    const int64_t shape[] = {1, 3, 2, 2};
    rn_tensor *tensor = NULL;
    REQUIRE_OK(rn_tensor_create(RN_F32, shape, 4, &tensor));

    const rn_image_section sections[] = {
        {.width = -1}, {.shorter_edge = 4}, {.std = {-1}}, {.mean = {NAN}}};
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++) {
        rn_tensor *pixels = NULL;
        size_t clipped = 0;
        CHECK_FAILS(rn_picture_restore(tensor, &sections[i], &pixels, &clipped), RN_BAD_INPUT,
                    "image section");
    }

    rn_labels *labels = NULL;
    CHECK_FAILS(rn_labels_create(&(rn_labels_section){.name_count = 1}, &labels), RN_BAD_INPUT,
                "NULL");
    rn_tensor_free(tensor);
}

/* Gives the burst once, and then fails. */
static rn_status read_once(void *context, size_t wanted, rn_sound *block)
{
    (void)wanted;

    int *calls = context;
    *block = burst_sound;
    return (*calls)++ == 0 ? RN_OK : rn_fail(RN_IO_ERROR, "the cable came out");
}

static void a_reader_repeats_one_channel_and_passes_on_a_failure(void)
{
    int calls = 0;
    rn_sound_source source = {read_once, &calls, 10, 1, -1};
    rn_sound_reader *reader = NULL;
    REQUIRE_OK(rn_sound_reader_create(&source, &(rn_audio_section){.channels = 2}, &reader));
    CU_ASSERT(rn_sound_reader_format(reader)->sample_rate == 10);
    CU_ASSERT(rn_sound_reader_length(reader) == -1);

    float samples[8][2];
    size_t count = 0;
    REQUIRE_OK(rn_sound_reader_read(reader, *samples, 3, &count));
    CU_ASSERT(count == 3 && samples[1][1] == 0 && samples[2][0] == 1 && samples[2][1] == 1);

    CHECK_FAILS(rn_sound_reader_read(reader, *samples, 8, &count), RN_IO_ERROR, "cable");
    CHECK_FAILS(rn_sound_reader_read(reader, *samples, 8, &count), RN_IO_ERROR, "earlier");
    rn_sound_reader_free(reader);
}

const test_case test_cases[] = {
    TEST(any_allocation_may_fail_and_the_pipeline_goes_on),
    TEST(cancelling_stops_runs_and_streams_until_it_is_undone),
    TEST(a_refused_picture_does_not_leave_the_last_one_in_place),
    TEST(a_section_that_no_card_could_hold_is_refused),
    TEST(a_reader_repeats_one_channel_and_passes_on_a_failure),
    {0},
};
