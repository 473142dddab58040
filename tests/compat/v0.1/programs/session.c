/* Loads smooth.onnx, describes it, and runs it. */
#include "expect.h"

static const float audio[] = {4, 8, 0, 4};
static const int64_t audio_shape[] = {1, 1, 4};

static void describe(const rn_model *model)
{
    size_t index = 0;
    EXPECT(rn_model_input_count(model) == 2 && rn_model_output_count(model) == 1);
    EXPECT_OK(rn_model_find_input(model, "gain", &index));
    EXPECT(index == 1 && rn_model_input(model, 2) == NULL);
    EXPECT(rn_model_find_output(model, "absent", &index) == RN_BAD_INPUT);
    EXPECT_TEXT(rn_model_metadata(model, "purpose"), "smoothing");

    const rn_port *output = rn_model_output(model, 0);
    EXPECT_TEXT(rn_port_name(output), "smooth");
    EXPECT(rn_port_dtype(output) == RN_F32 && rn_port_rank(output) == 3);
    EXPECT(rn_port_size(output, 1) == 1 && rn_port_size(output, 2) == -1);

    int64_t length = 0;
    EXPECT_OK(rn_dim_evaluate(rn_port_dim(output, 2), (const char *[]){"time"}, (int64_t[]){9}, 1,
                              &length));
    EXPECT(length == 9);
}

static void run(const rn_model *model)
{
    float gain = 1;
    rn_session *session = NULL;
    EXPECT_OK(rn_session_create(model, &session));
    EXPECT(rn_session_run(session) == RN_BAD_INPUT);

    EXPECT_OK(rn_session_bind(session, "audio", RN_F32, audio_shape, 3, audio));
    EXPECT_OK(rn_session_bind_at(session, 1, RN_F32, NULL, 0, &gain));
    EXPECT_OK(rn_session_run(session));
    EXPECT_FLOATS(rn_session_output(session, "smooth"), 4, 5, 3, 2);

    rn_session_set_cancelled(session, true);
    EXPECT(rn_session_run(session) == RN_CANCELLED && rn_session_output_at(session, 0) == NULL);
    rn_session_set_cancelled(session, false);

    /* Inputs are borrowed, so the next run sees a change. */
    float result[4];
    gain = 2;
    EXPECT_OK(rn_session_bind_output(session, 0, result, sizeof result));
    EXPECT_OK(rn_session_set_time_limit(session, 600));
    EXPECT_OK(rn_session_run(session));
    EXPECT(are_near(result, FLOATS(8, 10, 6, 4)));
    rn_session_free(session);
}

static void run_with_a_pin_and_a_gradient(void)
{
    float gain = 4;
    rn_tensor *pinned = NULL;
    rn_options *options = NULL;
    EXPECT_OK(rn_tensor_wrap(RN_F32, NULL, 0, &gain, &pinned));
    EXPECT_OK(rn_options_create(&options));
    EXPECT_OK(rn_options_set_threads(options, 1));
    EXPECT_OK(rn_options_pin_input(options, "gain", pinned));
    EXPECT_OK(rn_options_pin_dim(options, "time", 4));
    EXPECT_OK(rn_options_add_gradient(options, NULL, "smooth", "audio", NULL));
    rn_tensor_free(pinned);

    rn_model *model = NULL;
    EXPECT_OK(rn_model_load("smooth.onnx", options, &model));
    rn_options_free(options);
    EXPECT(rn_model_input_count(model) == 1 && rn_port_size(rn_model_output(model, 0), 2) == 4);

    rn_session *session = NULL;
    EXPECT_OK(rn_session_create(model, &session));
    EXPECT_OK(rn_session_bind(session, "audio", RN_F32, audio_shape, 3, audio));
    EXPECT_OK(rn_session_run(session));
    EXPECT_FLOATS(rn_session_output(session, "audio_grad"), 3, 4, 4, 3);

    rn_session_free(session);
    rn_model_free(model);
}

int main(void)
{
    rn_model *model = NULL;
    EXPECT(rn_model_load("absent.onnx", NULL, &model) == RN_IO_ERROR && model == NULL);
    EXPECT(rn_model_load_memory("junk", 4, NULL, &model) == RN_INVALID_MODEL);

    EXPECT_OK(rn_model_load("smooth.onnx", NULL, &model));
    describe(model);
    run(model);
    rn_model_free(model);

    run_with_a_pin_and_a_gradient();
    return 0;
}
