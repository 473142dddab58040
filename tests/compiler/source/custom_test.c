/* A program's own operators, in scopes, models, subgraphs and streams. */
#include "tests/support/building.h"
#include "tests/support/harness.h"

#include <string.h>

/* Twice: repeats the last axis of floats, and refuses a negative one. `user` is a scope. */
static rn_status twice_shape(void *user, rn_shape_call *call)
{
    (void)user;
    rn_dim shape[] = {rn_shape_call_dim(call, 0, 0), rn_shape_call_dim(call, 0, 1)};
    shape[1] = rn_dim_mul(rn_shape_call_dims(call), shape[1], rn_dim_int(2));
    rn_shape_call_mix_axis(call, 0, -1);
    return rn_shape_call_set_output(call, 0, RN_F32, shape, 2);
}

static rn_status twice_run(void *user, rn_run_call *call)
{
    rn_scope *s = user;
    rn_scope_reset(s);

    const rn_tensor *x = rn_run_call_input(call, 0);
    double least = rn_get(s, rn_min(s, x, RN_ALL_AXES, false), RN_NO_INTS);
    if (least < 0) {
        return rn_fail(RN_BAD_INPUT, "%g is negative", least);
    }

    rn_tensor *y = rn_run_call_output(call, 0);
    rn_copy_out(s, rn_cat(s, RN_TENSORS(x, x), -1), RN_F32, rn_tensor_mutable_data(y),
                rn_tensor_count(y));
    return rn_scope_status(s);
}

/*
 * Count: 0, 1 and so on, as many as its input says. It forgets to allocate for a negative number.
 */
static rn_status count_shape(void *user, rn_shape_call *call)
{
    (void)user;
    rn_dim length = rn_shape_call_unknown_dim(call);
    return rn_shape_call_set_output(call, 0, RN_I64, &length, 1);
}

static rn_status count_run(void *user, rn_run_call *call)
{
    (void)user;
    int64_t count = *(const int64_t *)rn_tensor_data(rn_run_call_input(call, 0));
    REQUIRE(rn_run_call_output(call, 0) == NULL && rn_run_call_input(call, 1) == NULL);
    if (count < 0) {
        return count == -1 ? RN_OK : RN_LIMIT;
    }

    CHECK_FAILS(rn_run_call_allocate_output(call, 0, RN_INTS(1, 1)), RN_BAD_INPUT, "contradicts");
    rn_status status = rn_run_call_allocate_output(call, 0, RN_INTS(count));
    for (int64_t i = 0; status == RN_OK && i < count; i++) {
        ((int64_t *)rn_tensor_mutable_data(rn_run_call_output(call, 0)))[i] = i;
    }
    return status;
}

/* Skip: claims to work frame by frame, but its output is a frame short. */
static rn_status skip_shape(void *user, rn_shape_call *call)
{
    (void)user;
    rn_dim length =
        rn_dim_sub(rn_shape_call_dims(call), rn_shape_call_dim(call, 0, 0), rn_dim_int(1));
    return rn_shape_call_set_output(call, 0, RN_F32, &length, 1);
}

typedef struct {
    rn_options *options;
    rn_scope *inner;
    rn_scope *s;
    rn_model *model;
} fixture;

static fixture set_up(void)
{
    fixture f = {.inner = test_scope(NULL)};
    REQUIRE_OK(rn_options_create(&f.options));

    REQUIRE_OK(rn_options_add_operator(f.options, "my", "Twice", twice_shape, twice_run, f.inner,
                                       RN_FRAME_BY_FRAME));
    REQUIRE_OK(rn_options_add_operator(f.options, "", "Relu", twice_shape, twice_run, f.inner, 0));
    REQUIRE_OK(rn_options_add_operator(f.options, "my", "Count", count_shape, count_run, NULL, 0));
    REQUIRE_OK(rn_options_add_operator(f.options, "my", "Skip", skip_shape, count_run, NULL,
                                       RN_FRAME_BY_FRAME));
    f.s = test_scope(f.options);
    return f;
}

static void tear_down(const fixture *f)
{
    rn_model_free(f->model);
    rn_scope_free(f->s);
    rn_scope_free(f->inner);
    rn_options_free(f->options);
}

/* Makes f->model one node on an input of floats, and resets the scope. */
static rn_status build(fixture *f, const char *domain, const char *name, const char *shape)
{
    rn_model_free(f->model);
    rn_scope_reset(f->s);

    rn_builder *b = test_builder(f->options);
    const rn_wire *x = rn_builder_input(b, "x", RN_F32, shape);
    return test_finish(b, rn_builder_apply(b, domain, name, RN_WIRES(x), RN_NO_ATTRIBUTES),
                       &f->model);
}

static const rn_tensor *column(rn_scope *s, float first)
{
    return rn_from_data(s, RN_F32, RN_INTS(3, 1), (float[]){first, 2, 3});
}

static void it_runs_in_scopes_models_and_streams(void)
{
    const char *twice = "[[1. 1.]\n [2. 2.]\n [3. 3.]]";
    fixture f = set_up();
    REQUIRE_OK(build(&f, "my", "Twice", "[time, width]"));
    REQUIRE(strcmp(rn_port_shape_text(rn_model_output(f.model, 0)), "[time, 2*width]") == 0);

    const rn_tensor *x = column(f.s, 1);
    CHECK_PRINTS(f.s, rn_apply(f.s, "my", "Twice", RN_TENSORS(x), RN_NO_ATTRIBUTES), twice);
    CHECK_PRINTS(f.s, test_run_model(f.s, f.model, RN_TENSORS(x)), twice);
    CHECK_PRINTS(f.s, test_stream_model(f.s, f.model, x, 2), "[1. 1. 2. 2. 3. 3.]");

    /* It replaces Runnel's operator where that is asked for by name. */
    CHECK_PRINTS(f.s, rn_apply(f.s, "", "Relu", RN_TENSORS(x), RN_NO_ATTRIBUTES), twice);
    CHECK_PRINTS(f.s, rn_relu(f.s, x), "[[1.]\n [2.]\n [3.]]");
    tear_down(&f);
}

static void a_callback_s_failure_reaches_the_caller(void)
{
    fixture f = set_up();
    CHECK_FAILS(build(&f, "my", "Twice", "[time]"), RN_INVALID_MODEL, "input 0 has no axis 1");

    REQUIRE_OK(build(&f, "my", "Twice", "[time, 1]"));
    test_run_model(f.s, f.model, RN_TENSORS(column(f.s, -4)));
    CHECK_FAILS(rn_scope_status(f.s), RN_BAD_INPUT, "-4 is negative");

    rn_scope_reset(f.s);
    test_stream_model(f.s, f.model, column(f.s, -5), 1);
    CHECK_FAILS(rn_scope_status(f.s), RN_BAD_INPUT, "-5 is negative");

    rn_scope_reset(f.s);
    rn_apply(f.s, "my", "Count", RN_TENSORS(rn_integer(f.s, -1)), RN_NO_ATTRIBUTES);
    CHECK_FAILS(rn_scope_status(f.s), RN_BAD_INPUT, "did not allocate output 0");

    rn_scope_reset(f.s);
    rn_apply(f.s, "my", "Count", RN_TENSORS(rn_integer(f.s, -2)), RN_NO_ATTRIBUTES);
    CHECK_FAILS(rn_scope_status(f.s), RN_LIMIT, "a callback failed");

    rn_tensor *outputs[2];
    rn_scope_reset(f.s);
    rn_apply_many(f.s, "my", "Twice", RN_TENSORS(column(f.s, 1)), RN_NO_ATTRIBUTES, outputs, 2);
    CHECK_FAILS(rn_scope_status(f.s), RN_BAD_INPUT, "did not set output 1");

    CHECK_FAILS(rn_options_add_operator(f.options, "my", "Op", twice_shape, NULL, NULL, 0),
                RN_BAD_INPUT, "a run function");
    tear_down(&f);
}

static rn_status reentering_shape(void *user, rn_shape_call *call)
{
    (void)call;
    rn_scope *s = *(rn_scope **)user;
    rn_ones(s, RN_F32, RN_INTS(1));
    return rn_scope_status(s);
}

static void a_callback_cannot_use_the_scope_that_runs_it(void)
{
    fixture f = set_up();
    rn_scope *s = NULL;
    REQUIRE_OK(rn_options_add_operator(f.options, "my", "Op", reentering_shape, count_run, &s, 0));

    s = test_scope(f.options);
    REQUIRE(rn_apply(s, "my", "Op", RN_NO_TENSORS, RN_NO_ATTRIBUTES) == NULL);
    CHECK_FAILS(rn_scope_status(s), RN_BAD_INPUT, "the scope that is running it");
    rn_scope_free(s);
    tear_down(&f);
}

static void a_stream_that_would_be_wrong_is_refused(void)
{
    static const char *const cases[][4] = {
        {"", "Relu", "[time, 1]", "not registered as working frame by frame"},
        {"my", "Twice", "[1, time]", "mixes the time axis"},
        {"my", "Skip", "[time]", "differ in their number of frames"},
    };

    fixture f = set_up();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        REQUIRE_OK(build(&f, cases[i][0], cases[i][1], cases[i][2]));
        test_stream_model(f.s, f.model, column(f.s, 1), 1);
        CHECK_FAILS(rn_scope_status(f.s), RN_UNSUPPORTED, cases[i][3]);
    }
    tear_down(&f);
}

static void its_size_may_depend_on_data_in_a_subgraph(void)
{
    fixture f = set_up();
    rn_builder *b = test_builder(f.options);
    const rn_wire *x = rn_builder_input(b, "x", RN_I64, "[]");

    rn_builder *then = rn_builder_subgraph(b);
    rn_builder_output(then, "y",
                      rn_builder_apply(then, "my", "Count", RN_WIRES(x), RN_NO_ATTRIBUTES));
    rn_builder *otherwise = rn_builder_subgraph(b);
    rn_builder_output(otherwise, "y", rn_builder_ints(otherwise, RN_INTS(7)));

    const rn_wire *is_small = TEST_NODE(b, "Less", x, rn_builder_scalar(b, RN_I64, 5));
    rn_attributes branches = RN_ATTRIBUTES(rn_graph_attribute("then_branch", then),
                                           rn_graph_attribute("else_branch", otherwise));
    REQUIRE_OK(
        test_finish(b, rn_builder_apply(b, "", "If", RN_WIRES(is_small), branches), &f.model));

    CHECK_PRINTS(f.s, test_run_model(f.s, f.model, RN_TENSORS(rn_integer(f.s, 3))), "[0 1 2]");
    CHECK_PRINTS(f.s, test_run_model(f.s, f.model, RN_TENSORS(rn_integer(f.s, 0))), "[]");
    CHECK_PRINTS(f.s, test_run_model(f.s, f.model, RN_TENSORS(rn_integer(f.s, 9))), "[7]");
    tear_down(&f);
}

static rn_status inspect_shape(void *user, rn_shape_call *call)
{
    rn_attributes given = rn_shape_call_attributes(call);

    int64_t number = 4;
    REQUIRE_OK(rn_attributes_get_int(given, "absent", &number));
    REQUIRE(number == 4 && !rn_attributes_has(given, "absent") && rn_attributes_has(given, "ints"));
    CHECK_FAILS(rn_attributes_get_int(given, "ints", &number), RN_BAD_INPUT, "one integer");

    rn_ints ints = RN_NO_INTS;
    const float *floats = NULL;
    const char *const *strings = NULL;
    const char *string = "";
    size_t count = 0;
    REQUIRE_OK(rn_attributes_get_ints(given, "ints", &ints));
    REQUIRE(ints.count == 2 && ints.at[1] == -6);
    REQUIRE_OK(rn_attributes_get_floats(given, "float", &floats, &count));
    REQUIRE(count == 1 && floats[0] == 0.5f);
    REQUIRE_OK(rn_attributes_get_strings(given, "strings", &strings, &count));
    REQUIRE(count == 2 && strcmp(strings[1], "b") == 0);
    REQUIRE_OK(rn_attributes_get_string(given, "string", &string));
    REQUIRE(strcmp(string, "word") == 0);

    const rn_tensor *tensor = NULL;
    REQUIRE_OK(rn_attributes_get_tensor(given, "tensor", &tensor));
    CHECK_PRINTS(user, tensor, "[0 1]");

    REQUIRE(rn_shape_call_input_count(call) == 2 && rn_shape_call_rank(call, 0) == -1);
    return rn_shape_call_set_output_like(call, 0, 1);
}

static void a_callback_reads_each_kind_of_attribute(void)
{
    fixture f = set_up();
    REQUIRE_OK(
        rn_options_add_operator(f.options, "my", "Count", inspect_shape, count_run, f.inner, 0));

    rn_attributes attributes =
        RN_ATTRIBUTES(rn_ints_attribute("ints", RN_INTS(5, -6)), rn_float_attribute("float", 0.5f),
                      rn_strings_attribute("strings", (const char *[]){"a", "b"}, 2),
                      rn_string_attribute("string", "word"),
                      rn_tensor_attribute("tensor", rn_range(f.s, RN_I8, 0, 2, 1)));

    rn_builder *b = test_builder(f.options);
    const rn_wire *x = rn_builder_input(b, "x", RN_I16, "[n]");
    const rn_wire *y = rn_builder_apply(b, "my", "Count", RN_WIRES(NULL, x), attributes);
    rn_scope_reset(f.s);

    REQUIRE_OK(test_finish(b, y, &f.model));
    REQUIRE(rn_port_dtype(rn_model_output(f.model, 0)) == RN_I16);
    tear_down(&f);
}

const test_case test_cases[] = {
    TEST(it_runs_in_scopes_models_and_streams),
    TEST(a_callback_s_failure_reaches_the_caller),
    TEST(a_callback_cannot_use_the_scope_that_runs_it),
    TEST(a_stream_that_would_be_wrong_is_refused),
    TEST(its_size_may_depend_on_data_in_a_subgraph),
    TEST(a_callback_reads_each_kind_of_attribute),
    {0},
};
