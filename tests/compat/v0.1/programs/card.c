/* Opens a stream as sound.yaml describes it. */
#include "expect.h"

#include <runnel/card.h>

int main(void)
{
    rn_card *card = NULL;
    EXPECT(rn_path_is_card("sound.yaml") && !rn_path_is_card("smooth.onnx"));
    EXPECT(rn_card_load("mistaken.yaml", &card) == RN_INVALID_MODEL && card == NULL);

    EXPECT_OK(rn_card_load("../files/sound.yaml", &card));
    EXPECT_TEXT(rn_card_model_path(card), "../files/smooth.onnx");
    EXPECT(rn_card_has_stream(card) && strstr(rn_card_json(card), "\"sample_rate\"") != NULL);

    rn_model *model = NULL;
    rn_stream_options *options = NULL;
    rn_stream *stream = NULL;
    EXPECT_OK(rn_card_load_model(card, NULL, &model));
    EXPECT_OK(rn_stream_options_create(&options));
    EXPECT_OK(rn_card_apply_stream(card, options));
    rn_card_free(card);

    EXPECT(rn_model_input_count(model) == 1 && rn_port_size(rn_model_input(model, 0), 0) == 1);
    EXPECT_OK(rn_stream_open(model, options, &stream));
    rn_stream_options_free(options);

    /* The card pins the gain to 2. */
    float frames[2];
    size_t count = 0;
    EXPECT_OK(rn_stream_push(stream, 0, FLOATS(4, 8, 0), &count));
    EXPECT_OK(rn_stream_pull(stream, 0, frames, 2, &count));
    EXPECT(count == 2 && are_near(frames, FLOATS(8, 10)));

    rn_stream_close(stream);
    rn_model_free(model);
    return 0;
}
