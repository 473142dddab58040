/* Models that are made in C. */
#include "tests/support/building.h"
#include "tests/support/harness.h"
#include "tests/support/heap.h"

#include <math.h>
#include <string.h>

/* relu(x[t + 1] - x[t]), through a convolution. */
static const rn_wire *add_rises(rn_builder *b, rn_scope *s)
{
    const rn_tensor *taps = rn_borrow(s, RN_F32, RN_INTS(1, 1, 2), (float[]){-1, 1});

    const rn_wire *x = rn_builder_input(b, "x", RN_F32, "[time]");
    x = TEST_NODE(b, "Unsqueeze", x, rn_builder_ints(b, RN_INTS(0, 1)));
    x = TEST_NODE(b, "Conv", x, rn_builder_constant(b, "taps", taps), NULL);
    return TEST_NODE(b, "Relu", x);
}

static void a_built_model_is_optimized_run_and_streamed(void)
{
    rn_scope *s = test_scope(NULL);
    rn_builder *b = test_builder(NULL);
    rn_builder_set_metadata(b, "author", "nobody");
    rn_builder_set_metadata(b, "author", "a test");

    rn_model *model = NULL;
    REQUIRE_OK(test_finish(b, add_rises(b, s), &model));
    REQUIRE(strcmp(rn_port_name(rn_model_output(model, 0)), "y") == 0);
    REQUIRE(strcmp(rn_port_shape_text(rn_model_output(model, 0)), "[1, 1, time - 1]") == 0);
    REQUIRE(strcmp(rn_model_metadata(model, "author"), "a test") == 0);

    static char report[1 << 16];
    REQUIRE(rn_model_report(model, report, sizeof report) < sizeof report);
    REQUIRE(strstr(report, "\"Conv\"") != NULL && strstr(report, "\"Relu\"") == NULL);

    const rn_tensor *x = rn_borrow(s, RN_F32, RN_INTS(5), (float[]){1, 4, 2, 7, 8});
    CHECK_PRINTS(s, test_run_model(s, model, RN_TENSORS(x)), "[[[3. 0. 5. 1.]]]");
    CHECK_PRINTS(s, test_stream_model(s, model, x, 2), "[3. 0. 5. 1.]");

    rn_model_free(model);
    rn_scope_free(s);
}

static void a_loop_s_body_uses_outer_wires_whatever_its_own_are_called(void)
{
    rn_builder *b = test_builder(NULL);
    const rn_wire *x = rn_builder_input(b, "x", RN_I64, NULL);

    rn_builder *body = rn_builder_subgraph(b);
    rn_builder_input(body, "turn", RN_I64, "[]");
    const rn_wire *goes_on = rn_builder_input(body, "goes_on", RN_BOOL, "[]");
    const rn_wire *power = TEST_NODE(body, "Mul", rn_builder_input(body, "x", RN_I64, NULL), x);
    rn_builder_output(body, "goes_on", goes_on);
    rn_builder_output(body, "x", power);
    rn_builder_output(body, "each", power);

    const rn_wire *outputs[2];
    rn_builder_apply_many(b, "", "Loop", RN_WIRES(rn_builder_scalar(b, RN_I64, 3), NULL, x),
                          RN_ATTRIBUTES(rn_graph_attribute("body", body)), outputs, 2);

    rn_model *model = NULL;
    rn_scope *s = test_scope(NULL);
    REQUIRE_OK(test_finish(b, outputs[1], &model));
    CHECK_PRINTS(s, test_run_model(s, model, RN_TENSORS(rn_integer(s, 3))), "[ 9 27 81]");

    rn_model_free(model);
    rn_scope_free(s);
}

static void shapes_are_read_as_people_type_them(void)
{
    static const struct {
        rn_dtype dtype;
        const char *given;
        const char *understood;
    } shapes[] = {
        {RN_F32, " batch,3 , ? ", "[batch, 3, x:2]"},
        {RN_F32, "[ ]", "[]"},
        {RN_STRING, "0", "[0]"},
        {RN_DTYPE_SEQUENCE, NULL, "[x:0]"},
    };

    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        rn_builder *b = test_builder(NULL);
        rn_model *model = NULL;
        REQUIRE_OK(
            test_finish(b, rn_builder_input(b, "x", shapes[i].dtype, shapes[i].given), &model));
        REQUIRE(strcmp(rn_port_shape_text(rn_model_input(model, 0)), shapes[i].understood) == 0);
        rn_model_free(model);
    }

    static const char *const faulty[] = {"[2, ]", "[2 3]", "[-1]", "[2n]", "[n + 1]", "[2", "(2)"};
    for (size_t i = 0; i < sizeof faulty / sizeof *faulty; i++) {
        rn_builder *b = test_builder(NULL);
        rn_model *model = NULL;
        const rn_wire *x = rn_builder_input(b, "x", RN_F32, faulty[i]);
        CHECK_FAILS(test_finish(b, TEST_NODE(b, "Relu", x), &model), RN_BAD_INPUT, "is not a size");
    }
}

static void mistakes_are_reported_at_the_finish(void)
{
    rn_model *model = NULL;
    rn_builder *other = test_builder(NULL);
    const rn_wire *foreign = rn_builder_input(other, "x", RN_F32, "[2]");

    rn_builder *b = test_builder(NULL);
    CHECK_FAILS(test_finish(b, TEST_NODE(b, "Relu", foreign), &model), RN_BAD_INPUT,
                "Relu: input 0 is a wire of another graph");

    b = test_builder(NULL);
    const rn_wire *sum = TEST_NODE(b, "Add", rn_builder_ints(b, RN_INTS(1, 2)),
                                   rn_builder_ints(b, RN_INTS(1, 2, 3)));
    CHECK_FAILS(test_finish(b, sum, &model), RN_INVALID_MODEL, "cannot be broadcast");

    b = test_builder(NULL);
    CHECK_FAILS(test_finish(b, TEST_NODE(b, "Lacking", NULL), &model), RN_UNSUPPORTED, "Lacking");

    b = test_builder(NULL);
    CHECK_FAILS(test_finish(b, rn_builder_scalar(b, RN_I8, 0.5), &model), RN_BAD_INPUT,
                "cannot hold");

    b = test_builder(NULL);
    rn_attributes itself = RN_ATTRIBUTES(rn_graph_attribute("body", b));
    CHECK_FAILS(test_finish(b, rn_builder_apply(b, "", "Loop", RN_NO_WIRES, itself), &model),
                RN_BAD_INPUT, "is not a subgraph of this builder");

    rn_builder_output(other, "y", foreign);
    REQUIRE_OK(rn_builder_finish(other, &model));
    rn_model_free(model);
    CHECK_FAILS(test_finish(other, foreign, &model), RN_BAD_INPUT, "already made its model");
    REQUIRE(model == NULL);
}

static const rn_wire *add_window(rn_builder *b)
{
    const rn_wire *size = rn_builder_input(b, "size", RN_I64, "[]");
    return rn_builder_apply(b, "", "HammingWindow", RN_WIRES(size), RN_NO_ATTRIBUTES);
}

static void nodes_keep_the_first_release_s_opset_unless_asked_for_another(void)
{
    static const struct {
        int opset;
        double edge;
    } windows[] = {{0, 4.0 / 46}, {29, 0.08}};

    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    CHECK_FAILS(rn_options_set_opset(options, 1000), RN_UNSUPPORTED, "this release of Runnel");

    for (size_t i = 0; i < sizeof windows / sizeof *windows; i++) {
        REQUIRE_OK(rn_options_set_opset(options, windows[i].opset));
        rn_scope *s = test_scope(options);
        rn_builder *b = test_builder(options);
        rn_model *model = NULL;
        REQUIRE_OK(test_finish(b, add_window(b), &model));

        const rn_tensor *size = rn_integer(s, 2);
        const rn_tensor *built = test_run_model(s, model, RN_TENSORS(size));
        rn_tensor *applied = rn_apply(s, "", "HammingWindow", RN_TENSORS(size), RN_NO_ATTRIBUTES);
        REQUIRE(fabs(rn_get(s, built, RN_INTS(0)) - windows[i].edge) < 1e-6);
        REQUIRE(fabs(rn_get(s, applied, RN_INTS(0)) - windows[i].edge) < 1e-6);

        bool has_log1p = rn_apply(s, "", "Log1p", RN_TENSORS(applied), RN_NO_ATTRIBUTES) != NULL;
        REQUIRE(has_log1p == (windows[i].opset == 29));
        rn_model_free(model);
        rn_scope_free(s);
    }
    rn_options_free(options);
}

static void running_out_of_memory_anywhere_leaks_nothing(void)
{
    rn_scope *s = test_scope(NULL);
    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_options_set_threads(options, 1));

    rn_status status = RN_OUT_OF_MEMORY;
    for (size_t limit = 1; status == RN_OUT_OF_MEMORY; limit++) {
        test_allocator allocator = {.limit = limit};
        rn_options_set_allocator(options, test_allocate, test_release, &allocator);

        rn_builder *b = NULL;
        rn_model *model = NULL;
        status = rn_builder_create(options, &b);
        status = status == RN_OK ? test_finish(b, add_rises(b, s), &model) : status;
        rn_model_free(model);
        REQUIRE(allocator.releases == (status == RN_OK ? allocator.allocations : limit));
    }

    REQUIRE_OK(status);
    rn_options_free(options);
    rn_scope_free(s);
}

const test_case test_cases[] = {
    TEST(a_built_model_is_optimized_run_and_streamed),
    TEST(a_loop_s_body_uses_outer_wires_whatever_its_own_are_called),
    TEST(shapes_are_read_as_people_type_them),
    TEST(mistakes_are_reported_at_the_finish),
    TEST(nodes_keep_the_first_release_s_opset_unless_asked_for_another),
    TEST(running_out_of_memory_anywhere_leaks_nothing),
    {0},
};
