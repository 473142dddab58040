/* Building models in C tests, and running them on a scope's tensors. */
#include "tests/support/building.h"

#include "tests/support/harness.h"

#include <string.h>

rn_builder *test_builder(const rn_options *options)
{
    rn_builder *builder = NULL;
    REQUIRE_OK(rn_builder_create(options, &builder));
    return builder;
}

rn_scope *test_scope(const rn_options *options)
{
    rn_scope *scope = NULL;
    REQUIRE_OK(rn_scope_create(options, &scope));
    return scope;
}

rn_status test_finish(rn_builder *builder, const rn_wire *output, rn_model **model)
{
    rn_builder_output(builder, "y", output);
    rn_status status = rn_builder_finish(builder, model);
    rn_builder_free(builder);
    return status;
}

rn_tensor *test_run_model(rn_scope *scope, const rn_model *model, rn_tensors inputs)
{
    rn_session *session = NULL;
    REQUIRE_OK(rn_session_create(model, &session));
    for (size_t i = 0; i < inputs.count; i++) {
        rn_scope_check(scope, rn_session_bind_tensor(session, i, inputs.at[i]));
    }

    rn_scope_check(scope, rn_session_run(session));
    rn_tensor *output = rn_clone(scope, rn_session_output_at(session, 0));
    rn_session_free(session);
    return output;
}

/* Appends the frames that are ready to `frames`, which is a vector. */
static rn_tensor *pull_all(rn_scope *scope, rn_stream *stream, rn_tensor *frames)
{
    const rn_tensor *like = rn_stream_output_frame(stream, 0);
    rn_tensor *frame =
        rn_empty(scope, rn_tensor_dtype(like), RN_INTS((int64_t)rn_tensor_count(like)));

    size_t pulled = 0;
    while (frame != NULL &&
           rn_scope_check(scope,
                          rn_stream_pull(stream, 0, rn_tensor_mutable_data(frame), 1, &pulled)) &&
           pulled > 0) {
        frames =
            frames != NULL ? rn_cat(scope, RN_TENSORS(frames, frame), 0) : rn_clone(scope, frame);
    }
    return frames;
}

rn_tensor *test_stream_model(rn_scope *scope, const rn_model *model, const rn_tensor *input,
                             int64_t chunk)
{
    rn_stream_options *options = NULL;
    rn_stream *stream = NULL;
    REQUIRE_OK(rn_stream_options_create(&options));
    REQUIRE_OK(rn_stream_options_add_axis(options, "time"));
    rn_scope_check(scope, rn_stream_open(model, options, &stream));
    rn_stream_options_free(options);

    rn_tensor *frames = NULL;
    size_t taken = 0;
    for (int64_t done = 0; done < rn_size(scope, input, 0); done += (int64_t)taken) {
        const rn_tensor *piece = rn_slice(scope, input, 0, done, done + chunk, 1);
        size_t count = (size_t)rn_size(scope, piece, 0);
        rn_scope_check(scope, rn_stream_push(stream, 0, rn_tensor_data(piece), count, &taken));
        frames = pull_all(scope, stream, frames);
    }

    if (stream != NULL && rn_scope_check(scope, rn_stream_flush(stream))) {
        frames = pull_all(scope, stream, frames);
    }
    rn_stream_close(stream);
    return frames;
}

void test_check_prints(rn_scope *scope, const rn_tensor *tensor, const char *expected,
                       const char *file, int line)
{
    const char *text = rn_format(scope, tensor);
    if (rn_scope_status(scope) != RN_OK) {
        test_stop(rn_last_error(), file, line);
    }
    if (strcmp(text, expected) != 0) {
        test_stop(text, file, line);
    }
    test_pass();
}
