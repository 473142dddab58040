/* The memory limit, and stopping a run that would never end. */
#include "compiler/model.h"
#include "compiler/source/source.h"
#include "tests/support/harness.h"
#include "tests/support/models.h"

#include <math.h>
#include <pthread.h>
#include <unistd.h>

enum {
    MEBIBYTE = 1024 * 1024
};

static const test_graph filler = {
    .inputs = {{"shape", RN_I64, {"1"}}},
    .nodes = {{"zeros", "ConstantOfShape", {"shape"}}},
    .outputs = {"zeros"},
};

static rn_status fill(rn_session *session, int64_t bytes)
{
    int64_t count = bytes / (int64_t)sizeof(float);
    REQUIRE_OK(rn_session_bind_at(session, 0, RN_I64, &(int64_t){1}, 1, &count));
    return rn_session_run(session);
}

static rn_status load_limited(size_t limit, rn_model **model)
{
    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    rn_options_set_memory_limit(options, limit);

    rn_status status = test_model_load(&filler, options, model);
    rn_options_free(options);
    return status;
}

static void sessions_share_their_models_memory_limit(void)
{
    rn_model *model = NULL;
    rn_session *first = NULL;
    rn_session *second = NULL;
    REQUIRE_OK(load_limited(8 * MEBIBYTE, &model));
    REQUIRE_OK(rn_session_create(model, &first));
    REQUIRE_OK(rn_session_create(model, &second));

    CHECK_FAILS(fill(first, 9 * MEBIBYTE), RN_OUT_OF_MEMORY, "memory limit of 8388608 bytes");
    REQUIRE_OK(fill(first, 5 * MEBIBYTE));
    CHECK_FAILS(fill(second, 5 * MEBIBYTE), RN_OUT_OF_MEMORY, "memory limit");

    rn_session_free(first);
    REQUIRE_OK(fill(second, 5 * MEBIBYTE));
    rn_session_free(second);
    rn_model_free(model);
}

static void a_load_keeps_to_the_limit_too(void)
{
    rn_model *model = NULL;
    CHECK_FAILS(load_limited(1, &model), RN_OUT_OF_MEMORY, "memory limit");
    CHECK_FAILS(load_limited(6000, &model), RN_OUT_OF_MEMORY, "memory limit");
}

static void more_than_the_machine_has_is_refused_by_default(void)
{
    rn_model *model = NULL;
    rn_session *session = NULL;
    REQUIRE_OK(test_model_load(&filler, NULL, &model));
    REQUIRE_OK(rn_session_create(model, &session));

    CHECK_FAILS(fill(session, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)), RN_OUT_OF_MEMORY,
                "memory limit");
    rn_session_free(session);
    rn_model_free(model);
}

/* A Loop of as many turns as its input says, whose body only passes on what it gets. */
static rn_model *load_idle_loop(void)
{
    static const rn_source_port body_ports[] = {
        {"turn", RN_I64, .rank = 0}, {"goes_on", RN_BOOL, .rank = 0}, {"value", RN_I64, .rank = 0}};
    static const rn_source_graph body = {
        .inputs = body_ports, .input_count = 3, .outputs = body_ports + 1, .output_count = 2};
    static const rn_attr body_attr = {"body", RN_ATTR_KIND_GRAPH, 1, .graph = &body};
    static const char *const names[] = {"turns", "", "turns", "result"};
    static const rn_source_node loop = {"", "", "Loop", "", names, 3, names + 3, 1, &body_attr, 1};
    static const rn_source_port ports[] = {{"turns", RN_I64, .rank = 0},
                                           {"result", RN_I64, .rank = 0}};
    static const rn_source_opset opset = {"", 21};

    rn_source *source = NULL;
    REQUIRE_OK(rn_source_create(NULL, &source));
    source->graph = (rn_source_graph){
        &loop, 1, .inputs = ports, .input_count = 1, .outputs = ports + 1, .output_count = 1};
    source->opsets = &opset;
    source->opset_count = 1;

    rn_model *model = NULL;
    REQUIRE_OK(rn_model_compile(source, NULL, &model));
    return model;
}

static rn_status loop_for(rn_session *session, int64_t turns)
{
    REQUIRE_OK(rn_session_bind_at(session, 0, RN_I64, NULL, 0, &turns));
    return rn_session_run(session);
}

static void *cancel_soon(void *session)
{
    usleep(1000);
    rn_session_set_cancelled(session, true);
    return NULL;
}

static void another_thread_cancels_an_endless_loop(void)
{
    rn_model *model = load_idle_loop();
    rn_session *session = NULL;
    REQUIRE_OK(rn_session_create(model, &session));

    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, cancel_soon, session) == 0);
    CHECK_FAILS(loop_for(session, INT64_MAX), RN_CANCELLED, "was cancelled");
    pthread_join(thread, NULL);
    CHECK_FAILS(loop_for(session, 3), RN_CANCELLED, "was cancelled");
    CU_ASSERT_PTR_NULL(rn_session_output_at(session, 0));

    rn_session_set_cancelled(session, false);
    REQUIRE_OK(loop_for(session, 3));
    CU_ASSERT_EQUAL(*(const int64_t *)rn_tensor_data(rn_session_output_at(session, 0)), 3);
    rn_session_free(session);
    rn_model_free(model);
}

static void a_time_limit_ends_an_endless_loop(void)
{
    rn_model *model = load_idle_loop();
    rn_session *session = NULL;
    REQUIRE_OK(rn_session_create(model, &session));
    CHECK_FAILS(rn_session_set_time_limit(session, -1), RN_BAD_INPUT, "a positive number");
    CHECK_FAILS(rn_session_set_time_limit(session, NAN), RN_BAD_INPUT, "a positive number");

    REQUIRE_OK(rn_session_set_time_limit(session, 0.002));
    CHECK_FAILS(loop_for(session, INT64_MAX), RN_CANCELLED, "time limit");

    REQUIRE_OK(rn_session_set_time_limit(session, INFINITY));
    REQUIRE_OK(loop_for(session, 3));
    rn_session_free(session);
    rn_model_free(model);
}

const test_case test_cases[] = {
    TEST(sessions_share_their_models_memory_limit),
    TEST(a_load_keeps_to_the_limit_too),
    TEST(more_than_the_machine_has_is_refused_by_default),
    TEST(another_thread_cancels_an_endless_loop),
    TEST(a_time_limit_ends_an_endless_loop),
    {0},
};
