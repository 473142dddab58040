/*
 * Adds an operator, the mu-law compression of telephony, and streams a model that uses it:
 *
 *     custom_operator [MODEL.onnx] < samples.f32
 *
 * The model has one float32 input and output, each with a frame of one number, and a time axis
 * called "time". Without a file, the program builds one that averages pairs and then compresses.
 */
#include <runnel/runnel.h>

#include <math.h>
#include <stdio.h>

enum {
    CHUNK = 16
};

static rn_status read_mu(rn_attributes attributes, float *mu)
{
    *mu = 255;
    rn_status status = rn_attributes_get_float(attributes, "mu", mu);
    if (status == RN_OK && !(*mu > 0)) {
        return rn_fail(RN_INVALID_MODEL, "mu is %g, but must be positive", *mu);
    }
    return status;
}

static rn_status mu_law_shape(void *user, rn_shape_call *call)
{
    (void)user;
    if (rn_shape_call_input_count(call) != 1 || rn_shape_call_dtype(call, 0) != RN_F32) {
        return rn_fail(RN_INVALID_MODEL, "it takes one tensor of float32");
    }

    float mu = 0;
    rn_status status = read_mu(rn_shape_call_attributes(call), &mu);
    return status == RN_OK ? rn_shape_call_set_output_like(call, 0, 0) : status;
}

static rn_status mu_law_run(void *user, rn_run_call *call)
{
    (void)user;
    const rn_tensor *input = rn_run_call_input(call, 0);
    const float *samples = (const float *)rn_tensor_data(input);
    float *compressed = (float *)rn_tensor_mutable_data(rn_run_call_output(call, 0));

    float mu = 0;
    rn_status status = read_mu(rn_run_call_attributes(call), &mu);
    for (size_t i = 0; status == RN_OK && i < rn_tensor_count(input); i++) {
        compressed[i] = copysignf(log1pf(mu * fabsf(samples[i])) / log1pf(mu), samples[i]);
    }
    return status;
}

static rn_status build_model(const rn_options *options, rn_model **model)
{
    rn_builder *b = NULL;
    rn_status status = rn_builder_create(options, &b);
    if (status != RN_OK) {
        return status;
    }

    const rn_wire *x = rn_builder_input(b, "audio", RN_F32, "[batch, 1, time]");
    x = rn_builder_apply(b, "", "AveragePool", RN_WIRES(x),
                         RN_ATTRIBUTES(rn_ints_attribute("kernel_shape", RN_INTS(2))));
    x = rn_builder_apply(b, "com.example", "MuLaw", RN_WIRES(x),
                         RN_ATTRIBUTES(rn_float_attribute("mu", 100)));
    rn_builder_output(b, "compressed", x);

    status = rn_builder_finish(b, model);
    rn_builder_free(b);
    return status;
}

static rn_status print_ready_frames(rn_stream *stream)
{
    float frames[CHUNK];
    size_t count = 0;
    rn_status status = RN_OK;

    while ((status = rn_stream_pull(stream, 0, frames, CHUNK, &count)) == RN_OK && count > 0) {
        for (size_t i = 0; i < count; i++) {
            printf("%.6f\n", frames[i]);
        }
    }
    return status;
}

static bool is_one_float(const rn_tensor *frame)
{
    return frame != NULL && rn_tensor_dtype(frame) == RN_F32 && rn_tensor_count(frame) == 1;
}

static rn_status stream_samples(rn_stream *stream)
{
    if (!is_one_float(rn_stream_input_frame(stream, 0)) ||
        !is_one_float(rn_stream_output_frame(stream, 0))) {
        return rn_fail(RN_BAD_INPUT, "the model's frames must be one float32 each");
    }

    rn_status status = RN_OK;
    float samples[CHUNK];
    size_t count = 0;
    while (status == RN_OK && (count = fread(samples, sizeof *samples, CHUNK, stdin)) > 0) {
        for (size_t done = 0, taken = 0; status == RN_OK && done < count; done += taken) {
            status = rn_stream_push(stream, 0, samples + done, count - done, &taken);
            status = status == RN_OK ? print_ready_frames(stream) : status;
        }
    }

    status = status == RN_OK ? rn_stream_flush(stream) : status;
    return status == RN_OK ? print_ready_frames(stream) : status;
}

int main(int argc, char **argv)
{
    rn_options *options = NULL;
    rn_model *model = NULL;
    rn_stream_options *streaming = NULL;
    rn_stream *stream = NULL;

    bool ok = rn_options_create(&options) == RN_OK &&
              rn_options_add_operator(options, "com.example", "MuLaw", mu_law_shape, mu_law_run,
                                      NULL, RN_FRAME_BY_FRAME) == RN_OK &&
              (argc > 1 ? rn_model_load(argv[1], options, &model) : build_model(options, &model)) ==
                  RN_OK &&
              rn_stream_options_create(&streaming) == RN_OK &&
              rn_stream_options_add_axis(streaming, "time") == RN_OK &&
              rn_stream_open(model, streaming, &stream) == RN_OK && stream_samples(stream) == RN_OK;
    if (!ok) {
        fprintf(stderr, "%s\n", rn_last_error());
    }

    rn_stream_close(stream);
    rn_stream_options_free(streaming);
    rn_model_free(model);
    rn_options_free(options);
    return ok ? 0 : 1;
}
