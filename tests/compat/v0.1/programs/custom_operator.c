/* Adds an operator that scales and then shifts, and uses it in a scope and in a stream. */
#include "expect.h"

static rn_status affine_shape(void *user, rn_shape_call *call)
{
    (void)user;
    if (rn_shape_call_dtype(call, 0) != RN_F32) {
        return rn_fail(RN_UNSUPPORTED, "it takes %s", rn_dtype_name(RN_F32));
    }
    return rn_shape_call_set_output_like(call, 0, 0);
}

static rn_status affine_run(void *user, rn_run_call *call)
{
    const rn_tensor *input = rn_run_call_input(call, 0);
    const float *given = rn_tensor_data(input);
    float *result = rn_tensor_mutable_data(rn_run_call_output(call, 0));

    float scale = 1;
    rn_status status = rn_attributes_get_float(rn_run_call_attributes(call), "scale", &scale);
    for (size_t i = 0; i < rn_tensor_count(input); i++) {
        result[i] = given[i] * scale + *(const float *)user;
    }
    return status;
}

static rn_tensor *apply_to_range(rn_scope *s, rn_dtype dtype)
{
    return rn_apply(s, "com.example", "Affine", RN_TENSORS(rn_range(s, dtype, 1, 3, 1)),
                    RN_NO_ATTRIBUTES);
}

static void use_in_a_scope(const rn_options *options)
{
    rn_scope *s = NULL;
    EXPECT_OK(rn_scope_create(options, &s));
    EXPECT_FLOATS(apply_to_range(s, RN_F32), 11, 12);

    EXPECT(apply_to_range(s, RN_I32) == NULL && rn_scope_status(s) == RN_UNSUPPORTED);
    EXPECT(strstr(rn_scope_message(s), "it takes float32") != NULL);
    rn_scope_free(s);
}

static rn_model *build(const rn_options *options)
{
    rn_builder *b = NULL;
    EXPECT_OK(rn_builder_create(options, &b));

    const rn_wire *x = rn_builder_input(b, "x", RN_F32, "[time]");
    rn_builder_output(b, "y",
                      rn_builder_apply(b, "com.example", "Affine", RN_WIRES(x),
                                       RN_ATTRIBUTES(rn_float_attribute("scale", 3))));

    rn_model *model = NULL;
    EXPECT_OK(rn_builder_finish(b, &model));
    rn_builder_free(b);
    return model;
}

static void use_in_a_stream(const rn_model *model)
{
    rn_stream_options *options = NULL;
    rn_stream *stream = NULL;
    EXPECT_OK(rn_stream_options_create(&options));
    EXPECT_OK(rn_stream_options_add_axis(options, "time"));
    EXPECT_OK(rn_stream_open(model, options, &stream));
    rn_stream_options_free(options);

    float frames[2];
    size_t count = 0;
    EXPECT_OK(rn_stream_push(stream, 0, FLOATS(1, 2), &count));
    EXPECT_OK(rn_stream_pull(stream, 0, frames, 2, &count));
    EXPECT(count == 2 && are_near(frames, FLOATS(13, 16)));
    rn_stream_close(stream);
}

int main(void)
{
    float shift = 10;
    rn_options *options = NULL;
    EXPECT_OK(rn_options_create(&options));
    EXPECT_OK(rn_options_add_operator(options, "com.example", "Affine", affine_shape, affine_run,
                                      &shift, RN_FRAME_BY_FRAME));
    use_in_a_scope(options);

    rn_model *model = build(options);
    rn_options_free(options);
    use_in_a_stream(model);
    rn_model_free(model);
    return 0;
}
