/* Runs two models and a scope on one thread pool, which outlives the host's own reference to it. */
#include "../../v0.1/programs/expect.h"

static void run(const rn_model *model)
{
    rn_session *session = NULL;
    EXPECT_OK(rn_session_create(model, &session));

    /* More threads than the pool has are no error. */
    EXPECT_OK(rn_session_set_threads(session, 8));
    EXPECT_OK(rn_session_bind(session, "x", RN_F32, (int64_t[]){2}, 1, (float[]){1, 2}));
    EXPECT_OK(rn_session_run(session));
    EXPECT_FLOATS(rn_session_output(session, "y"), 2, 4);
    rn_session_free(session);
}

static void compute(rn_scope *scope)
{
    rn_tensor *ones = rn_ones(scope, RN_F32, RN_INTS(512, 512));
    rn_tensor *sum = rn_sum(scope, rn_add(scope, ones, ones), RN_ALL_AXES, false);
    EXPECT_OK(rn_scope_status(scope));
    EXPECT_FLOATS(sum, 2 * 512 * 512);
}

int main(void)
{
    rn_thread_pool *pool = NULL;
    EXPECT(rn_thread_pool_create(257, &pool) == RN_BAD_INPUT && pool == NULL);
    rn_thread_pool_free(NULL);

    rn_options *options = NULL;
    EXPECT_OK(rn_options_create(&options));
    EXPECT_OK(rn_thread_pool_create(3, &pool));
    rn_options_set_thread_pool(options, pool);
    rn_thread_pool_free(pool);

    rn_options *clone = NULL;
    rn_model *first = NULL;
    rn_model *second = NULL;
    rn_scope *scope = NULL;
    EXPECT_OK(rn_options_clone(options, &clone));
    EXPECT_OK(rn_model_load("gain.onnx", options, &first));
    rn_options_set_thread_pool(options, NULL);
    EXPECT_OK(rn_model_load("gain.onnx", clone, &second));
    EXPECT_OK(rn_scope_create(clone, &scope));
    rn_options_free(clone);
    rn_options_free(options);

    run(first);
    rn_model_free(first);
    run(second);
    rn_model_free(second);
    compute(scope);
    rn_scope_free(scope);
    return 0;
}
