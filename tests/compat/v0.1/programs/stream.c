/* Streams smooth.onnx as it is, and total.onnx in steps. */
#include "expect.h"

enum {
    ROOM = 8
};

static void push(rn_stream *stream, const float *frames, size_t count)
{
    size_t taken = 0;
    EXPECT_OK(rn_stream_push(stream, 0, frames, count, &taken));
    EXPECT(taken == count);
}

static bool gives(rn_stream *stream, const float *expected, size_t count)
{
    float frames[ROOM];
    size_t pulled = 0;
    EXPECT_OK(rn_stream_pull(stream, 0, frames, ROOM, &pulled));
    return pulled == count && are_near(frames, expected, count);
}

static rn_stream *open_smoother(const rn_model *model)
{
    float gain = 1;
    rn_tensor *value = NULL;
    rn_stream_options *options = NULL;
    rn_stream *stream = NULL;
    EXPECT_OK(rn_tensor_wrap(RN_F32, NULL, 0, &gain, &value));
    EXPECT_OK(rn_stream_options_create(&options));
    EXPECT_OK(rn_stream_options_add_axis(options, "time"));
    EXPECT_OK(rn_stream_options_set_input(options, "gain", value));
    EXPECT_OK(rn_stream_open(model, options, &stream));

    rn_stream_options_free(options);
    rn_tensor_free(value);
    return stream;
}

static void smooth(const rn_model *model)
{
    rn_stream *stream = open_smoother(model);
    int64_t frames = 0;
    int64_t input_frames = 0;
    rn_stream_output_rate(stream, 0, &frames, &input_frames);
    EXPECT(frames == 1 && input_frames == 1 && rn_stream_output_lookahead(stream, 0) == 1);
    EXPECT(rn_stream_input_axis(stream, 0) == 2 && rn_stream_input_frame(stream, 1) == NULL);

    push(stream, FLOATS(4, 8, 0));
    EXPECT(gives(stream, FLOATS(4, 5)));

    rn_stream *clone = NULL;
    EXPECT_OK(rn_stream_clone(stream, &clone));
    EXPECT_OK(rn_stream_flush(clone));
    EXPECT(gives(clone, FLOATS(2)));
    rn_stream_close(clone);

    EXPECT_OK(rn_stream_set_time_limit(stream, 600));
    push(stream, FLOATS(4));
    EXPECT(gives(stream, FLOATS(3)));
    EXPECT_OK(rn_stream_flush(stream));
    EXPECT(gives(stream, FLOATS(2)));

    size_t taken = 0;
    rn_stream_reset(stream);
    rn_stream_set_cancelled(stream, true);
    EXPECT(rn_stream_push(stream, 0, FLOATS(4, 8), &taken) == RN_CANCELLED);

    rn_stream_set_cancelled(stream, false);
    rn_stream_reset(stream);
    push(stream, FLOATS(4, 8));
    EXPECT(gives(stream, FLOATS(4)));
    rn_stream_close(stream);
}

static void add_up(const rn_model *model)
{
    rn_stream_options *options = NULL;
    rn_stream *stream = NULL;
    EXPECT_OK(rn_stream_options_create(&options));
    EXPECT_OK(rn_stream_options_add_axis(options, "x:1"));
    EXPECT_OK(rn_stream_options_bind_state(options, "next", "state"));
    EXPECT_OK(rn_stream_options_set_window(options, "x", 3, 2));
    EXPECT_OK(rn_stream_open(model, options, &stream));
    rn_stream_options_free(options);

    /* The windows are 0 1 2 and 2 3 4. */
    push(stream, FLOATS(1, 2, 3, 4));
    EXPECT(gives(stream, FLOATS(3, 12)));
    rn_stream_close(stream);
}

int main(void)
{
    rn_model *model = NULL;
    EXPECT_OK(rn_model_load("smooth.onnx", NULL, &model));
    smooth(model);
    rn_model_free(model);

    EXPECT_OK(rn_model_load("total.onnx", NULL, &model));
    add_up(model);
    rn_model_free(model);
    return 0;
}
