/* Runs the bundled voice detector on a second of silence: run_model models/vad/vad.onnx */
#include <runnel/runnel.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    static const float audio[16000] = {0};
    const int64_t shape[] = {1, 16000};
    const char *path = argc > 1 ? argv[1] : "models/vad/vad.onnx";

    rn_model *model = NULL;
    rn_session *session = NULL;
    bool ok = rn_model_load(path, NULL, &model) == RN_OK &&
              rn_session_create(model, &session) == RN_OK &&
              rn_session_bind(session, "audio", RN_F32, shape, 2, audio) == RN_OK &&
              rn_session_run(session) == RN_OK;

    if (ok) {
        const rn_tensor *speech = rn_session_output_at(session, 0);
        const float *probabilities = (const float *)rn_tensor_data(speech);
        for (size_t frame = 0; frame < rn_tensor_count(speech); frame++) {
            printf("%3zu ms  %.6f\n", 10 * frame, probabilities[frame]);
        }
    } else {
        fprintf(stderr, "%s\n", rn_last_error());
    }

    rn_session_free(session);
    rn_model_free(model);
    return ok ? 0 : 1;
}
