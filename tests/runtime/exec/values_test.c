/* Strings and containers through the C API: who owns them, and for how long. */
#include "tests/support/harness.h"
#include "tests/support/heap.h"
#include "tests/support/models.h"

#include <string.h>

static const test_graph texts = {
    .inputs = {{"x", RN_STRING, {"n"}}, {"tail", RN_STRING, {"1"}}},
    .nodes =
        {
            {"longer", "StringConcat", {"x", "tail"}},
            {"both", "SequenceConstruct", {"x", "longer"}},
        },
    .outputs = {"longer", "both", "x"},
};

static const test_graph append = {
    .inputs = {{"list", RN_DTYPE_SEQUENCE, {"n"}}, {"x", RN_F32, {"1"}}},
    .nodes = {{"more", "SequenceInsert", {"list", "x"}}},
    .outputs = {"more"},
};

static const int64_t one[] = {1};

static const char *first_string(const rn_tensor *tensor)
{
    return ((const rn_string *)rn_tensor_data(tensor))->bytes;
}

static rn_session *open_session(const test_graph *graph, const rn_options *options,
                                rn_model **model)
{
    rn_session *session = NULL;
    REQUIRE_OK(test_model_load(graph, options, model));
    REQUIRE_OK(rn_session_create(*model, &session));
    return session;
}

static void outputs_outlast_the_bytes_of_inputs(void)
{
    rn_model *model = NULL;
    rn_session *session = open_session(&texts, NULL, &model);

    char bytes[] = "abcd";
    const rn_string words[] = {{bytes, 2}, {bytes + 2, 1}};
    REQUIRE_OK(rn_session_bind(session, "x", RN_STRING, one, 1, &words[0]));
    REQUIRE_OK(rn_session_bind(session, "tail", RN_STRING, one, 1, &words[1]));
    REQUIRE_OK(rn_session_run(session));
    memset(bytes, '?', sizeof bytes);

    const rn_tensor *both = rn_session_output(session, "both");
    CU_ASSERT_STRING_EQUAL(first_string(rn_session_output(session, "x")), "ab");
    CU_ASSERT_STRING_EQUAL(first_string(rn_tensor_item(both, 0)), "ab");
    CU_ASSERT_STRING_EQUAL(first_string(rn_tensor_item(both, 1)), "abc");
    CU_ASSERT_PTR_NULL(rn_tensor_item(both, 2));
    CU_ASSERT_STRING_EQUAL(rn_port_type_text(rn_model_output(model, 1)), "sequence(string)");

    rn_session_free(session);
    rn_model_free(model);
}

static void an_item_of_an_output_can_be_the_next_input(void)
{
    rn_model *model = NULL;
    rn_session *session = open_session(&texts, NULL, &model);
    const rn_string tail = {"ab", 2};
    REQUIRE_OK(rn_session_bind(session, "tail", RN_STRING, one, 1, &tail));
    const rn_string nothing = {0};
    REQUIRE_OK(rn_session_bind(session, "x", RN_STRING, one, 1, &nothing));

    for (int i = 0; i < 4; i++) {
        REQUIRE_OK(rn_session_run(session));
        const rn_tensor *longer = rn_tensor_item(rn_session_output(session, "both"), 1);
        REQUIRE_OK(rn_session_bind_tensor(session, 0, longer));
    }
    CU_ASSERT_STRING_EQUAL(first_string(rn_session_output(session, "longer")), "abababab");

    rn_session_free(session);
    rn_model_free(model);
}

static void a_sequence_grows_from_run_to_run(void)
{
    enum {
        RUNS = 50
    };

    rn_model *model = NULL;
    rn_session *session = open_session(&append, NULL, &model);
    float number = 0;
    REQUIRE_OK(rn_session_bind(session, "x", RN_F32, one, 1, &number));
    REQUIRE_OK(rn_session_bind(session, "list", RN_DTYPE_SEQUENCE, (int64_t[]){0}, 1, NULL));

    for (int i = 0; i < RUNS; i++) {
        number = (float)i;
        REQUIRE_OK(rn_session_run(session));
        REQUIRE_OK(rn_session_bind_tensor(session, 0, rn_session_output_at(session, 0)));
    }

    rn_tensor *kept = NULL;
    REQUIRE_OK(rn_tensor_clone(rn_session_output_at(session, 0), &kept));
    rn_session_free(session);
    rn_model_free(model);

    REQUIRE(rn_tensor_count(kept) == RUNS);
    for (size_t i = 0; i < RUNS; i++) {
        CU_ASSERT_EQUAL(*(const float *)rn_tensor_data(rn_tensor_item(kept, i)), (float)i);
    }
    rn_tensor_free(kept);
}

static void repeated_runs_ask_for_no_more_memory(void)
{
    test_allocator counts = {0};
    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    rn_options_set_allocator(options, test_allocate, test_release, &counts);

    rn_model *model = NULL;
    rn_session *session = open_session(&texts, options, &model);
    const rn_string word = {"some words", 10};
    REQUIRE_OK(rn_session_bind(session, "x", RN_STRING, one, 1, &word));
    REQUIRE_OK(rn_session_bind(session, "tail", RN_STRING, one, 1, &word));
    REQUIRE_OK(rn_session_run(session));

    test_allocator before = counts;
    for (int i = 0; i < 1000; i++) {
        REQUIRE_OK(rn_session_run(session));
    }
    CU_ASSERT_EQUAL(counts.allocations, before.allocations);

    rn_session_free(session);
    rn_model_free(model);
    rn_options_free(options);
}

static void malformed_containers_are_refused(void)
{
    rn_tensor *keys = NULL;
    rn_tensor *values = NULL;
    REQUIRE_OK(rn_tensor_create(RN_I64, one, 1, &keys));
    REQUIRE_OK(rn_tensor_create(RN_F32, (int64_t[]){2}, 1, &values));
    const rn_tensor *items[] = {keys, values, NULL};

    rn_tensor *made = NULL;
    CHECK_FAILS(rn_tensor_create_container(RN_DTYPE_MAP, items, 2, &made), RN_BAD_INPUT,
                "as many values");
    CHECK_FAILS(rn_tensor_create_container(RN_DTYPE_SEQUENCE, items, 2, &made), RN_BAD_INPUT,
                "mixes int64 with float32");
    CHECK_FAILS(rn_tensor_create_container(RN_DTYPE_OPTIONAL, items, 2, &made), RN_BAD_INPUT,
                "one item at most");
    CHECK_FAILS(rn_tensor_create_container(RN_DTYPE_OPTIONAL, items + 2, 1, &made), RN_BAD_INPUT,
                "item 0 is NULL");
    CHECK_FAILS(rn_tensor_convert(keys, RN_STRING, &made), RN_UNSUPPORTED, "cannot be converted");

    rn_tensor_free(keys);
    rn_tensor_free(values);
}

const test_case test_cases[] = {
    TEST(outputs_outlast_the_bytes_of_inputs), TEST(an_item_of_an_output_can_be_the_next_input),
    TEST(a_sequence_grows_from_run_to_run),    TEST(repeated_runs_ask_for_no_more_memory),
    TEST(malformed_containers_are_refused),    {0},
};
