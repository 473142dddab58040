/*
 * Uses the engine's DLL by MSVC's conventions. It has no C runtime, since MSVC's cannot be had, and
 * its exit status is the step that failed. The model's path is Unicode, and the code page is not.
 */
#include <runnel/runnel.h>

__declspec(dllimport) void ExitProcess(unsigned status);
void start(void);

/* MSVC's code refers to this wherever it uses floats. */
int _fltused; /* NOLINT(bugprone-reserved-identifier) */

static void require(unsigned step, bool is_true)
{
    if (!is_true) {
        ExitProcess(step);
    }
}

void start(void)
{
    static const float audio[16000] = {0};
    static const int64_t shape[] = {1, 16000};

    rn_model *model = NULL;
    rn_session *session = NULL;
    require(1, rn_model_load("missing.onnx", NULL, &model) == RN_IO_ERROR && *rn_last_error());
    require(2, rn_model_load("\xe5\xa3\xb0.onnx", NULL, &model) == RN_OK);
    require(3, rn_session_create(model, &session) == RN_OK);
    require(4, rn_session_bind(session, "audio", RN_F32, shape, 2, audio) == RN_OK);
    require(5, rn_session_run(session) == RN_OK);

    const rn_tensor *speech = rn_session_output_at(session, 0);
    float last = ((const float *)rn_tensor_data(speech))[rn_tensor_count(speech) - 1];
    require(6, rn_tensor_count(speech) > 90 && last > 0 && last < 0.5F);

    rn_session_free(session);
    rn_model_free(model);
    ExitProcess(0);
}
