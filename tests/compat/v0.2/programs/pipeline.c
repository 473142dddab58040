/* A card's typed sections, and a pipeline that takes a picture to labels and sound to segments. */
#include "../../v0.1/programs/expect.h"

#include <math.h>
#include <runnel/pipeline.h>
#include <string.h>

static void read_sections(void)
{
    rn_card *card = NULL;
    EXPECT_OK(rn_card_load("loudness.yaml", &card));

    const rn_audio_section *audio = rn_card_input(card, "audio")->audio;
    EXPECT(audio->sample_rate == 10 && audio->channels == 1);
    EXPECT(rn_card_input(card, "audio")->image == NULL && rn_card_input_at(card, 1) == NULL);
    EXPECT(rn_card_output_at(card, 0)->segments->threshold == 0.3);
    EXPECT(strcmp(rn_card_stream_section(card)->axes[0], "time") == 0);
    EXPECT(rn_card_needs_stream(card) && rn_card_has_pins(card));
    rn_card_free(card);
}

static void classify(void)
{
    const uint8_t pixel[] = {51, 0, 255};
    rn_picture picture = {.pixels = pixel, .width = 1, .height = 1};

    rn_pipeline *pipeline = NULL;
    rn_result *result = NULL;
    EXPECT_OK(rn_pipeline_load("colours.yaml", NULL, &pipeline));
    EXPECT_OK(rn_pipeline_set_picture(pipeline, NULL, &picture));
    EXPECT_OK(rn_pipeline_run(pipeline, &result));
    rn_pipeline_free(pipeline);

    const rn_scored_label *second = rn_result_label(result, 1);
    EXPECT(strcmp(rn_result_label(result, 0)->name, "blue") == 0);
    EXPECT(second->index == 0 && fabs(second->score - 0.2) < 1e-6 && isnan(second->seconds));
    EXPECT(rn_result_label(result, 2) == NULL && rn_result_segment(result, 0) == NULL);
    rn_result_free(result);
}

static void find_segments(void)
{
    const int16_t samples[] = {0, 0, 16384, 16384, 16384, 0, 0, 0};
    rn_sound sound = {samples, sizeof samples / sizeof *samples, RN_I16, 10, 1};

    rn_pipeline *pipeline = NULL;
    rn_result *result = NULL;
    EXPECT_OK(rn_pipeline_load("loudness.yaml", NULL, &pipeline));
    EXPECT_OK(rn_pipeline_set_sound(pipeline, "audio", &sound));
    EXPECT_OK(rn_pipeline_run(pipeline, &result));

    const rn_time_segment *segment = rn_result_segment(result, 0);
    EXPECT(segment->start == 0.2 && segment->end == 0.5 && rn_result_segment(result, 1) == NULL);
    rn_result_free(result);
    rn_pipeline_free(pipeline);
}

int main(void)
{
    read_sections();
    classify();
    find_segments();
    return 0;
}
