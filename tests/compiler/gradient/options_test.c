/* Gradients through the C API: the option's arguments, and running out of memory. */
#include "tests/support/harness.h"
#include "tests/support/heap.h"
#include "tests/support/models.h"

static const test_graph network = {
    .inputs = {{"x", RN_F32, {"batch", "2", "time"}}},
    .weights = {{"taps", RN_F32, {"4", "2", "3"}}, {"mix", RN_F32, {"8", "3"}}},
    .nodes =
        {
            {"features", "Conv", {"x", "taps"}},
            {"active", "Relu", {"features"}},
            {"joined", "Concat", {"active", "features"}, "axis", 1},
            {"pooled", "GlobalMaxPool", {"joined"}},
            {"flat", "Flatten", {"pooled"}},
            {"scores", "MatMul", {"flat", "mix"}},
            {"y", "Softmax", {"scores"}},
        },
    .outputs = {"y"},
};

static void options_keep_their_own_copies_of_names(void)
{
    char y[] = "scores";
    char x[] = "taps";
    char seed[] = "pick";

    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_options_add_gradient(options, NULL, y, x, seed));
    y[0] = x[0] = seed[0] = '?';

    rn_model *model = NULL;
    REQUIRE_OK(test_model_load(&network, options, &model));
    rn_options_free(options);

    CU_ASSERT_STRING_EQUAL(rn_port_name(rn_model_input(model, 1)), "pick");
    CU_ASSERT_STRING_EQUAL(rn_port_shape_text(rn_model_input(model, 1)), "[batch, 3]");
    CU_ASSERT_STRING_EQUAL(rn_port_name(rn_model_output(model, 1)), "taps_grad");
    CU_ASSERT_STRING_EQUAL(rn_port_shape_text(rn_model_output(model, 1)), "[4, 2, 3]");
    rn_model_free(model);
}

static void a_refused_request_adds_nothing(void)
{
    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    CU_ASSERT(rn_options_add_gradient(options, NULL, NULL, "x", NULL) == RN_BAD_INPUT);
    CU_ASSERT(rn_options_add_gradient(options, NULL, "y", NULL, NULL) == RN_BAD_INPUT);
    CU_ASSERT(rn_options_add_gradient(options, "", "y", "x", NULL) == RN_BAD_INPUT);
    CU_ASSERT(rn_options_add_gradient(options, NULL, "y", "x", "") == RN_BAD_INPUT);

    rn_model *model = NULL;
    REQUIRE_OK(test_model_load(&network, options, &model));
    CU_ASSERT(rn_model_output_count(model) == 1);
    rn_model_free(model);
    rn_options_free(options);
}

static void running_out_of_memory_anywhere_leaks_nothing(void)
{
    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_options_set_threads(options, 1));
    REQUIRE_OK(rn_options_add_gradient(options, NULL, "y", "x", "pick"));
    REQUIRE_OK(rn_options_add_gradient(options, NULL, "y", "taps", "pick"));
    REQUIRE_OK(rn_options_add_gradient(options, NULL, "x_grad", "mix", "direction"));

    rn_status status = RN_OUT_OF_MEMORY;
    for (size_t limit = 1; status != RN_OK; limit++) {
        test_allocator counts = {.limit = limit};
        rn_options_set_allocator(options, test_allocate, test_release, &counts);

        rn_model *model = NULL;
        status = test_model_load(&network, options, &model);
        rn_model_free(model);

        REQUIRE(status == RN_OK || status == RN_OUT_OF_MEMORY);
        REQUIRE(counts.releases == counts.allocations);
    }
    rn_options_free(options);
}

const test_case test_cases[] = {
    TEST(options_keep_their_own_copies_of_names),
    TEST(a_refused_request_adds_nothing),
    TEST(running_out_of_memory_anywhere_leaks_nothing),
    {0},
};
