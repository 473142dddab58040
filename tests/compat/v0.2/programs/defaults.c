/* Maps gain.onnx, and runs it with and without a value for its default. */
#include "../../v0.1/programs/expect.h"

static const float x[] = {1, 2};

static void describe(const rn_model *model)
{
    EXPECT(rn_model_file_count(model) == 1 && rn_model_file(model, 1) == NULL);
    EXPECT_TEXT(rn_model_file(model, 0), "gain.onnx");

    EXPECT(rn_model_input_count(model) == 1 && rn_model_default_input_count(model) == 1);
    EXPECT_TEXT(rn_port_name(rn_model_default_input_at(model, 0)), "gain");
    EXPECT(rn_model_default_input_at(model, 1) == NULL);
}

static void run(rn_session *session)
{
    float gain = 3;
    EXPECT_OK(rn_session_bind(session, "x", RN_F32, (int64_t[]){2}, 1, x));
    EXPECT_OK(rn_session_bind(session, "gain", RN_F32, NULL, 0, &gain));
    EXPECT_OK(rn_session_run(session));
    EXPECT_FLOATS(rn_session_output(session, "y"), 3, 6);

    /* A default comes after the other inputs, and one element serves for a scalar. */
    gain = 4;
    EXPECT_OK(rn_session_bind_at(session, 1, RN_F32, (int64_t[]){1, 1}, 2, &gain));
    EXPECT_OK(rn_session_run(session));
    EXPECT_FLOATS(rn_session_output(session, "y"), 4, 8);

    /* A failed bind does not fall back on the default. */
    EXPECT(rn_session_bind(session, "gain", RN_F32, (int64_t[]){2}, 1, x) == RN_BAD_INPUT);
    EXPECT(rn_session_run(session) == RN_BAD_INPUT);

    EXPECT_OK(rn_session_unbind(session, "gain"));
    EXPECT_OK(rn_session_run(session));
    EXPECT_FLOATS(rn_session_output(session, "y"), 2, 4);

    EXPECT_OK(rn_session_unbind(session, "x"));
    EXPECT(rn_session_run(session) == RN_BAD_INPUT);
}

int main(void)
{
    rn_options *options = NULL;
    EXPECT_OK(rn_options_create(&options));
    rn_options_set_map_files(options, true);

    rn_model *model = NULL;
    rn_session *session = NULL;
    EXPECT_OK(rn_model_load("gain.onnx", options, &model));
    EXPECT_OK(rn_session_create(model, &session));
    describe(model);
    run(session);

    rn_session_free(session);
    rn_model_free(model);
    rn_options_free(options);
    return 0;
}
