/* Prints what is said in up to an hour of 16-bit, 16 kHz mono: transcribe_speech FOLDER < RAW */
#include <runnel/transcribe.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    static int16_t samples[16000 * 3600];
    size_t count = fread(samples, sizeof *samples, sizeof samples / sizeof *samples, stdin);
    const rn_sound sound = {samples, count, RN_I16, 16000, 1};

    rn_speech_model *model = NULL;
    rn_transcriber *transcriber = NULL;
    bool ok = rn_speech_model_load(argc > 1 ? argv[1] : ".", NULL, &model) == RN_OK &&
              rn_transcriber_create(model, &transcriber) == RN_OK &&
              rn_transcriber_start(transcriber, &sound, NULL) == RN_OK;
    while (ok && !rn_transcriber_result(transcriber)->is_complete) {
        ok = rn_transcriber_advance(transcriber) == RN_OK;
    }

    const char *text = ok ? rn_transcriber_result(transcriber)->text.bytes : rn_last_error();
    fprintf(ok ? stdout : stderr, "%s\n", text);

    rn_transcriber_free(transcriber);
    rn_speech_model_free(model);
    return ok ? 0 : 1;
}
