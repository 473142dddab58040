/*
 * Speaks with a Piper voice, and starts before a sentence is finished. Each line of stdin has the
 * phoneme ids of one sentence, and float samples go to stdout:
 *
 *     stream_speech voice.onnx <phonemes.txt | aplay -f FLOAT_LE -r 22050
 */
#include <runnel/runnel.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    BLOCK = 256, /* any size gives the same sound */
    MOST_PHONEMES = 2048,
    LONGEST_LINE = 8 * MOST_PHONEMES,
};

static bool set_input(rn_stream *stream, const char *name, rn_dtype dtype, const int64_t *shape,
                      int rank, void *data)
{
    rn_tensor *value = NULL;
    bool ok = rn_tensor_wrap(dtype, shape, rank, data, &value) == RN_OK &&
              rn_stream_set_input(stream, name, value) == RN_OK;
    rn_tensor_free(value);
    return ok;
}

static bool set_sentence(rn_stream *stream, const char *line)
{
    int64_t ids[MOST_PHONEMES];
    int64_t count = 0;
    for (char *end = NULL; count < MOST_PHONEMES; count++, line = end) {
        ids[count] = strtoll(line, &end, 10);
        if (end == line) {
            break;
        }
    }

    /* The noise of the sound, the length of the phonemes, and the noise of their lengths. */
    float scales[] = {0.667F, 1.0F, 0.8F};
    return set_input(stream, "input", RN_I64, (int64_t[]){1, count}, 2, ids) &&
           set_input(stream, "input_lengths", RN_I64, (int64_t[]){1}, 1, &count) &&
           set_input(stream, "scales", RN_F32, (int64_t[]){3}, 1, scales);
}

/* The first pull reads the whole sentence. Each later one makes only the sound that it takes. */
static bool play(rn_stream *stream)
{
    float samples[BLOCK];
    size_t pulled = 0;

    do {
        if (rn_stream_pull(stream, 0, samples, BLOCK, &pulled) != RN_OK) {
            return false;
        }
        fwrite(samples, sizeof *samples, pulled, stdout);
        fflush(stdout);
    } while (pulled > 0);
    return true;
}

static bool speak(rn_stream *stream)
{
    /* The buffer here has room for no more, whatever model was named. */
    const rn_tensor *frame = rn_stream_output_frame(stream, 0);
    if (frame == NULL || rn_tensor_dtype(frame) != RN_F32 || rn_tensor_count(frame) != 1) {
        rn_fail(RN_BAD_INPUT, "the model's frames must be one float32 each");
        return false;
    }

    static char line[LONGEST_LINE];
    while (fgets(line, sizeof line, stdin) != NULL) {
        rn_stream_reset(stream);
        if (!set_sentence(stream, line) || !play(stream)) {
            return false;
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("Usage: stream_speech VOICE.onnx\n", stderr);
        return 2;
    }

    rn_model *model = NULL;
    rn_stream_options *options = NULL;
    rn_stream *stream = NULL;
    bool ok = rn_model_load(argv[1], NULL, &model) == RN_OK &&
              rn_stream_options_create(&options) == RN_OK &&
              rn_stream_options_add_axis(options, "output:-1") == RN_OK &&
              rn_stream_open(model, options, &stream) == RN_OK && speak(stream);
    if (!ok) {
        fprintf(stderr, "%s\n", rn_last_error());
    }

    rn_stream_close(stream);
    rn_stream_options_free(options);
    rn_model_free(model);
    return ok ? 0 : 1;
}
