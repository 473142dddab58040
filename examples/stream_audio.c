/*
 * Streams the bundled voice detector over 16 kHz float samples on stdin:
 *
 *     sox models/vad/clip.wav -t f32 - | stream_audio models/vad/vad.onnx
 */
#include <runnel/runnel.h>

#include <stdio.h>

enum {
    BLOCK = 256 /* any size gives the same results */
};

/* Prints the frames that have become final. */
static bool print_ready(rn_stream *stream, size_t *printed)
{
    float speech[BLOCK];
    size_t pulled = 0;

    do {
        if (rn_stream_pull(stream, 0, speech, BLOCK, &pulled) != RN_OK) {
            return false;
        }
        for (size_t i = 0; i < pulled; i++) {
            printf("%5zu ms  %.6f\n", 10 * (*printed)++, speech[i]);
        }
    } while (pulled > 0);
    return true;
}

static bool is_one_float(const rn_tensor *frame)
{
    return frame != NULL && rn_tensor_dtype(frame) == RN_F32 && rn_tensor_count(frame) == 1;
}

static bool detect_speech(rn_stream *stream)
{
    /* The buffers here have room for no more, whatever model was named. */
    if (!is_one_float(rn_stream_input_frame(stream, 0)) ||
        !is_one_float(rn_stream_output_frame(stream, 0))) {
        rn_fail(RN_BAD_INPUT, "the model's frames must be one float32 each");
        return false;
    }

    float samples[BLOCK];
    size_t printed = 0;

    for (size_t count = 0; (count = fread(samples, sizeof *samples, BLOCK, stdin)) > 0;) {
        /* A stream that is full takes only a part, and has room again after a pull. */
        for (size_t done = 0, taken = 0; done < count; done += taken) {
            if (rn_stream_push(stream, 0, samples + done, count - done, &taken) != RN_OK ||
                !print_ready(stream, &printed)) {
                return false;
            }
        }
    }
    return rn_stream_flush(stream) == RN_OK && print_ready(stream, &printed);
}

int main(int argc, char **argv)
{
    const char *path = argc > 1 ? argv[1] : "models/vad/vad.onnx";

    rn_model *model = NULL;
    rn_stream_options *options = NULL;
    rn_stream *stream = NULL;
    bool ok = rn_model_load(path, NULL, &model) == RN_OK &&
              rn_stream_options_create(&options) == RN_OK &&
              rn_stream_options_add_axis(options, "samples") == RN_OK &&
              rn_stream_open(model, options, &stream) == RN_OK && detect_speech(stream);
    if (!ok) {
        fprintf(stderr, "%s\n", rn_last_error());
    }

    rn_stream_close(stream);
    rn_stream_options_free(options);
    rn_model_free(model);
    return ok ? 0 : 1;
}
