/* Transcribing from C: readers, the order of calls, and a shortage of memory. */
#include "runnel/transcribe.h"
#include "tests/support/harness.h"
#include "tests/support/heap.h"

/* It detects English, and says "aa" for each window. */
#define FOLDER "tests/compat/v0.2/files/whisper"

enum {
    FRAMES = 800
};

static rn_sound noise(void)
{
    static float samples[FRAMES];
    for (size_t i = 0; i < FRAMES; i++) {
        samples[i] = (float)test_random_real(-1, 1);
    }
    return (rn_sound){samples, FRAMES, RN_F32, RN_WHISPER_SAMPLE_RATE, 1};
}

static rn_status finish(rn_transcriber *transcriber)
{
    rn_status status = RN_OK;
    while (status == RN_OK && !rn_transcriber_result(transcriber)->is_complete) {
        status = rn_transcriber_advance(transcriber);
    }
    return status;
}

static rn_status give_once(void *context, size_t wanted, rn_sound *block)
{
    (void)wanted;

    rn_sound *rest = context;
    *block = *rest;
    rest->frames = 0;
    return RN_OK;
}

static void a_reader_must_give_the_model_s_rate_and_need_not_know_its_length(void)
{
    rn_speech_model *model = NULL;
    rn_transcriber *transcriber = NULL;
    REQUIRE_OK(rn_speech_model_load(FOLDER, NULL, &model));
    REQUIRE_OK(rn_transcriber_create(model, &transcriber));

    rn_sound sound = noise();
    sound.sample_rate = FRAMES * 10;
    const rn_sound_source source = {give_once, &sound, sound.sample_rate, 1, .seconds = -1};

    rn_sound_reader *reader = NULL;
    REQUIRE_OK(rn_sound_reader_create(&source, NULL, &reader));
    CHECK_FAILS(rn_transcriber_start_reader(transcriber, reader, NULL), RN_BAD_INPUT, "16000 Hz");
    CHECK_FAILS(rn_transcriber_advance(transcriber), RN_BAD_INPUT, "has not been started");
    rn_sound_reader_free(reader);

    const rn_transcript *transcript = rn_transcriber_result(transcriber);
    REQUIRE_OK(rn_sound_reader_create(&source, rn_speech_model_audio(model), &reader));
    REQUIRE_OK(rn_transcriber_start_reader(transcriber, reader, NULL));
    REQUIRE(transcript->seconds < 0);
    REQUIRE_OK(finish(transcriber));
    rn_sound_reader_free(reader);

    REQUIRE_OK(rn_transcriber_advance(transcriber));
    REQUIRE(test_is_close(transcript->seconds, 0.1, 1e-9) && transcript->phrase_count == 1);
    CU_ASSERT_STRING_EQUAL(transcript->phrases[0].text.bytes, "aa");
    CU_ASSERT_STRING_EQUAL(transcript->language, "en");

    rn_transcriber_free(transcriber);
    rn_speech_model_free(model);
}

static size_t allowed_allocations;

static bool refuses_when_spent(void)
{
    return allowed_allocations-- == 0;
}

static void a_transcriber_that_ran_out_of_memory_can_start_again(void)
{
    rn_speech_model *model = NULL;
    rn_transcriber *transcriber = NULL;
    REQUIRE_OK(rn_speech_model_load(FOLDER, NULL, &model));
    REQUIRE_OK(rn_transcriber_create(model, &transcriber));

    const rn_sound sound = noise();
    rn_status status = RN_OUT_OF_MEMORY;
    for (size_t limit = 0; status == RN_OUT_OF_MEMORY; limit++) {
        allowed_allocations = limit;
        test_heap_refuses = refuses_when_spent;
        status = rn_transcriber_start(transcriber, &sound, NULL);
        status = status == RN_OK ? finish(transcriber) : status;
        test_heap_refuses = NULL;
    }

    REQUIRE_OK(status);
    CU_ASSERT_STRING_EQUAL(rn_transcriber_result(transcriber)->text.bytes, "aa");
    rn_transcriber_free(transcriber);
    rn_speech_model_free(model);
}

const test_case test_cases[] = {
    TEST(a_reader_must_give_the_model_s_rate_and_need_not_know_its_length),
    TEST(a_transcriber_that_ran_out_of_memory_can_start_again),
    {0},
};
