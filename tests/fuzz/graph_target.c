/* Fuzzes loading, optimizing and running, with models that tests/fuzz/mutator.c has edited. */
#include "tests/fuzz/feeds.h"

#include <stdlib.h>

/* What inference said of an output as the model loaded must hold for every run. */
static void check_output(const rn_port *port, const rn_tensor *output)
{
    fuzz_read_tensor(output);
    if (rn_port_rank(port) < 0) {
        return;
    }

    FUZZ_CHECK(rn_port_dtype(port) == rn_tensor_dtype(output));
    FUZZ_CHECK(rn_port_rank(port) == rn_tensor_rank(output));
    for (int axis = 0; axis < rn_port_rank(port); axis++) {
        int64_t size = rn_port_size(port, axis);
        FUZZ_CHECK(size < 0 || size == rn_tensor_shape(output)[axis]);
    }
}

static void run(const rn_model *model, rn_session *session, int64_t growth, fuzz_choices *choices)
{
    size_t count = rn_model_input_count(model);
    rn_tensor **inputs = calloc(count + 1, sizeof(rn_tensor *));
    FUZZ_CHECK(inputs != NULL);

    for (size_t i = 0; i < count; i++) {
        inputs[i] = feed_for_port(model, rn_model_input(model, i), growth, choices);
        fuzz_succeeded(rn_session_bind_tensor(session, i, inputs[i]));
    }
    bool has_run = fuzz_succeeded(rn_session_run(session));

    /* Outputs must outlast the inputs. */
    for (size_t i = 0; i < count; i++) {
        rn_tensor_free(inputs[i]);
    }
    free(inputs);

    for (size_t i = 0; has_run && i < rn_model_output_count(model); i++) {
        check_output(rn_model_output(model, i), rn_session_output_at(session, i));
    }
}

/* The second run has other shapes, and follows whatever failure the first one had. */
static void run_twice(const rn_model *model, fuzz_choices *choices)
{
    rn_session *session = NULL;
    if (fuzz_succeeded(rn_session_create(model, &session))) {
        FUZZ_CHECK(rn_session_set_time_limit(session, FUZZ_TIME_LIMIT) == RN_OK);
        rn_session_set_seed(session, 1);

        run(model, session, 0, choices);
        run(model, session, (int64_t)fuzz_choose(choices, 4) - 1, choices);
    }
    rn_session_free(session);
}

/* Asks for the gradient of some output with respect to some input. */
static bool add_gradient(const rn_model *model, rn_options *options, fuzz_choices *choices)
{
    const rn_port *y = rn_model_output(model, fuzz_choose(choices, 2));
    const rn_port *x = rn_model_input(model, fuzz_choose(choices, 2));
    const char *seed = fuzz_choose(choices, 2) > 0 ? "seed" : NULL;

    return y != NULL && x != NULL &&
           fuzz_succeeded(
               rn_options_add_gradient(options, NULL, rn_port_name(y), rn_port_name(x), seed));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_choices choices = fuzz_choices_for(bytes, size);
    rn_options *options = fuzz_options(&choices);

    rn_model *model = NULL;
    rn_model *differentiated = NULL;
    if (fuzz_succeeded(rn_model_load_memory(bytes, size, options, &model))) {
        run_twice(model, &choices);

        if (add_gradient(model, options, &choices) &&
            fuzz_succeeded(rn_model_load_memory(bytes, size, options, &differentiated))) {
            run_twice(differentiated, &choices);
        }
    }

    rn_model_free(differentiated);
    rn_model_free(model);
    rn_options_free(options);
    return 0;
}
