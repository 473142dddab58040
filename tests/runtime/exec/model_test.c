/* What a model tells of itself through the public API, and how pins change that. */
#include "tests/support/harness.h"
#include "tests/support/models.h"

#include <string.h>

static const test_graph cache = {
    .inputs = {{"past", RN_F32, {"batch", "past", "2"}},
               {"new", RN_F32, {"batch", "seq", "2"}},
               {"gain", RN_F32, {0}}},
    .nodes = {{"scaled", "Mul", {"new", "gain"}},
              {"present", "Concat", {"past", "scaled"}, "axis", 1}},
    .outputs = {"present"},
};

static void ports_give_their_shapes_as_formulas(void)
{
    rn_model *model = NULL;
    REQUIRE_OK(test_model_load(&cache, NULL, &model));
    CU_ASSERT(rn_model_input_count(model) == 3 && rn_model_output_count(model) == 1);
    CU_ASSERT(rn_model_input(model, 3) == NULL && rn_model_output(model, 1) == NULL);

    size_t index = 0;
    REQUIRE_OK(rn_model_find_input(model, "gain", &index));
    CU_ASSERT(index == 2 && rn_port_rank(rn_model_input(model, index)) == 0);
    CHECK_FAILS(rn_model_find_output(model, "scaled", &index), RN_BAD_INPUT, "it has \"present\"");

    const rn_port *port = rn_model_output(model, 0);
    CU_ASSERT_STRING_EQUAL(rn_port_name(port), "present");
    CU_ASSERT_STRING_EQUAL(rn_port_shape_text(port), "[batch, past + seq, 2]");
    CU_ASSERT(rn_port_dtype(port) == RN_F32 && rn_port_size(port, 1) == -1 &&
              rn_port_size(port, 2) == 2);

    int64_t size = 0;
    REQUIRE_OK(rn_dim_evaluate(rn_port_dim(port, 1), (const char *[]){"seq", "past"},
                               (int64_t[]){3, 40}, 2, &size));
    CU_ASSERT(size == 43);
    rn_model_free(model);
}

static void pins_are_copied_and_settle_sizes_and_inputs(void)
{
    rn_options *options = NULL;
    rn_tensor *gain = NULL;
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_tensor_create(RN_F32, NULL, 0, &gain));
    *(float *)rn_tensor_mutable_data(gain) = 3;

    REQUIRE_OK(rn_options_pin_input(options, "gain", gain));
    rn_tensor_free(gain);
    REQUIRE_OK(rn_options_pin_dim(options, "batch", 1));
    REQUIRE_OK(rn_options_pin_dim(options, "new:1", 1));

    rn_model *model = NULL;
    REQUIRE_OK(test_model_load(&cache, options, &model));
    rn_options_free(options);
    CU_ASSERT(rn_model_input_count(model) == 2);
    CU_ASSERT_STRING_EQUAL(rn_port_shape_text(rn_model_output(model, 0)), "[1, past + 1, 2]");

    const rn_declared_axis *axes = NULL;
    CU_ASSERT(rn_port_declared_shape(rn_model_output(model, 0), &axes) == -1);
    REQUIRE(rn_port_declared_shape(rn_model_input(model, 1), &axes) == 3);
    CU_ASSERT(axes[1].size < 0 && strcmp(axes[1].symbol, "seq") == 0 && axes[2].size == 2);

    rn_session *session = NULL;
    const float data[] = {1, 2, 3, 4};
    REQUIRE_OK(rn_session_create(model, &session));
    CHECK_FAILS(rn_session_bind(session, "new", RN_F32, (int64_t[]){2, 1, 2}, 3, data),
                RN_BAD_INPUT, "the model needs 1");
    REQUIRE_OK(rn_session_bind(session, "new", RN_F32, (int64_t[]){1, 1, 2}, 3, data));
    REQUIRE_OK(rn_session_bind(session, "past", RN_F32, (int64_t[]){1, 1, 2}, 3, data));
    REQUIRE_OK(rn_session_run(session));

    const float *present = rn_tensor_data(rn_session_output_at(session, 0));
    CU_ASSERT(present[0] == 1 && present[1] == 2 && present[2] == 3 && present[3] == 6);
    rn_session_free(session);
    rn_model_free(model);
}

static void a_pin_that_fits_nothing_fails_the_load(void)
{
    rn_options *options = NULL;
    rn_model *model = NULL;
    REQUIRE_OK(rn_options_create(&options));
    CHECK_FAILS(rn_options_pin_dim(options, "batch", -1), RN_BAD_INPUT, "batch");
    REQUIRE_OK(rn_options_pin_dim(options, "time", 1));
    CHECK_FAILS(test_model_load(&cache, options, &model), RN_BAD_INPUT,
                "no symbol \"time\" to pin; it has \"batch\", \"past\", \"seq\"");
    rn_options_free(options);

    rn_tensor *integer = NULL;
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_tensor_create(RN_I64, NULL, 0, &integer));
    REQUIRE_OK(rn_options_pin_input(options, "gain", integer));
    CHECK_FAILS(test_model_load(&cache, options, &model), RN_BAD_INPUT, "\"gain\" is int64");
    REQUIRE_OK(rn_options_pin_input(options, "rate", integer));
    CHECK_FAILS(test_model_load(&cache, options, &model), RN_BAD_INPUT, "no input \"rate\" to pin");

    CU_ASSERT_PTR_NULL(model);
    rn_tensor_free(integer);
    rn_options_free(options);
}

static void metadata_is_listed_and_found_by_key(void)
{
    rn_model *model = NULL;
    REQUIRE_OK(rn_model_load("models/vad/vad.onnx", NULL, &model));

    size_t count = rn_model_metadata_count(model);
    for (size_t i = 0; i < count; i++) {
        CU_ASSERT_PTR_NOT_NULL(rn_model_metadata(model, rn_model_metadata_key(model, i)));
    }
    CU_ASSERT(rn_model_metadata_key(model, count) == NULL && rn_model_metadata(model, "") == NULL);

    const char *producer = rn_model_metadata(model, "producer_name");
    CU_ASSERT(producer != NULL && strcmp(producer, "pytorch") == 0);
    rn_model_free(model);
}

const test_case test_cases[] = {
    TEST(ports_give_their_shapes_as_formulas),
    TEST(pins_are_copied_and_settle_sizes_and_inputs),
    TEST(a_pin_that_fits_nothing_fails_the_load),
    TEST(metadata_is_listed_and_found_by_key),
    {0},
};
