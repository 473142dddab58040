/* Which runs are shared among threads. */
#include "runtime/exec/session.h"
#include "tests/support/building.h"
#include "tests/support/harness.h"

enum {
    LAYERS = 40,
    COLUMNS = 256,
};

static bool takes_threads(int layers, int64_t rows)
{
    rn_builder *builder = test_builder(NULL);
    const rn_wire *x = rn_builder_input(builder, "x", RN_F32, "[rows, 256]");
    for (int i = 0; i < layers; i++) {
        x = TEST_NODE(builder, "Softmax", x);
    }

    rn_model *model = NULL;
    rn_session *session = NULL;
    REQUIRE_OK(test_finish(builder, x, &model));
    REQUIRE_OK(rn_session_create(model, &session));
    REQUIRE_OK(rn_session_set_threads(session, 2));
    REQUIRE_OK(rn_session_bind_at(session, 0, RN_F32, (int64_t[]){rows, COLUMNS}, 2, NULL));
    REQUIRE_OK(rn_session_reserve(session));

    bool result = session->executor->gains_from_threads;
    rn_session_free(session);
    rn_model_free(model);
    return result;
}

static void only_a_long_chain_of_short_nodes_stays_on_one_thread(void)
{
    CU_ASSERT(!takes_threads(LAYERS, 64));
    CU_ASSERT(takes_threads(LAYERS, 4096));
    CU_ASSERT(takes_threads(2, 64));
}

static void note_thread(void *context, size_t task, int thread)
{
    ((int *)context)[task] = thread + 1;
}

static void workers_that_rest_leave_every_task_to_the_caller(void)
{
    static int threads[100000];
    rn_thread_pool pool = {0};
    rn_workers *workers = NULL;
    REQUIRE_OK(rn_workers_create(&(rn_allocator){0}, &pool, 3, &workers));

    rn_workers_set_resting(workers, true);
    rn_workers_run(workers, RN_COUNT_OF(threads), note_thread, threads);
    for (size_t i = 0; i < RN_COUNT_OF(threads); i++) {
        REQUIRE(threads[i] == 1);
    }
    rn_workers_free(workers);
}

const test_case test_cases[] = {
    TEST(only_a_long_chain_of_short_nodes_stays_on_one_thread),
    TEST(workers_that_rest_leave_every_task_to_the_caller),
    {0},
};
