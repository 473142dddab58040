/* The cache with builders, custom operators, observers, and allocators that run out. */
#include "runnel/runnel.h"
#include "runtime/base/digest.h"
#include "tests/support/harness.h"
#include "tests/support/heap.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DETECTOR "models/vad/vad.onnx"

typedef struct {
    char folder[sizeof "/tmp/runnel-cache-XXXXXX"];
    rn_options *options;
} test_cache;

static test_cache open_cache(void)
{
    test_cache cache = {.folder = "/tmp/runnel-cache-XXXXXX"};
    REQUIRE(mkdtemp(cache.folder) != NULL);
    REQUIRE_OK(rn_options_create(&cache.options));
    REQUIRE_OK(rn_options_set_threads(cache.options, 1));
    REQUIRE_OK(rn_options_set_cache_folder(cache.options, cache.folder));
    return cache;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void clear(const test_cache *cache)
{
    nftw(cache->folder, remove_one, 4, FTW_DEPTH);
}

static void close_cache(const test_cache *cache)
{
    clear(cache);
    rn_options_free(cache->options);
}

/* y = OP(x) * factor */
static rn_status build(const rn_options *options, const char *op, float factor, rn_model **model)
{
    rn_builder *builder = NULL;
    REQUIRE_OK(rn_builder_create(options, &builder));

    const rn_wire *x = rn_builder_input(builder, "x", RN_F32, "1");
    const rn_wire *mapped = rn_builder_apply(builder, "", op, RN_WIRES(x), RN_NO_ATTRIBUTES);
    const rn_wire *scale = rn_builder_scalar(builder, RN_F32, factor);
    rn_builder_output(
        builder, "y",
        rn_builder_apply(builder, "", "Mul", RN_WIRES(mapped, scale), RN_NO_ATTRIBUTES));

    rn_status status = rn_builder_finish(builder, model);
    rn_builder_free(builder);
    return status;
}

/* Builds such a model, and checks how it used the cache and what it makes of 2. */
static void check_built(const rn_options *options, const char *op, float factor, rn_cache_use use,
                        float y)
{
    rn_model *model = NULL;
    rn_session *session = NULL;
    REQUIRE_OK(build(options, op, factor, &model));
    CU_ASSERT_EQUAL(rn_model_cache_use(model), use);
    CU_ASSERT_EQUAL(rn_model_cache_problem(model)[0] != '\0', use == RN_CACHE_REFUSED);

    float x = 2;
    REQUIRE_OK(rn_session_create(model, &session));
    REQUIRE_OK(rn_session_bind(session, "x", RN_F32, (int64_t[]){1}, 1, &x));
    REQUIRE_OK(rn_session_run(session));
    CU_ASSERT_EQUAL(*(const float *)rn_tensor_data(rn_session_output_at(session, 0)), y);

    rn_session_free(session);
    rn_model_free(model);
}

static void a_built_model_is_known_by_its_nodes_and_constants(void)
{
    test_cache cache = open_cache();
    for (rn_cache_use use = RN_CACHE_WRITTEN; use >= RN_CACHE_HIT; use--) {
        check_built(cache.options, "Neg", 3, use, -6);
        check_built(cache.options, "Neg", 4, use, -8);
        check_built(cache.options, "Abs", 4, use, 8);
    }
    close_cache(&cache);
}

static rn_status keep_shape(void *user, rn_shape_call *call)
{
    (void)user;
    return rn_shape_call_set_output_like(call, 0, 0);
}

static rn_status give_seven(void *user, rn_run_call *call)
{
    (void)user;
    *(float *)rn_tensor_mutable_data(rn_run_call_output(call, 0)) = 7;
    return RN_OK;
}

static void only_a_model_that_uses_a_custom_operator_is_refused(void)
{
    test_cache cache = open_cache();
    check_built(cache.options, "Neg", 3, RN_CACHE_WRITTEN, -6);

    REQUIRE_OK(rn_options_add_operator(cache.options, "", "Neg", keep_shape, give_seven, NULL, 0));
    check_built(cache.options, "Neg", 3, RN_CACHE_REFUSED, 21);
    check_built(cache.options, "Abs", 3, RN_CACHE_WRITTEN, 6);
    close_cache(&cache);
}

static void observe(void *digest, const char *name, const rn_tensor *value)
{
    rn_digest_add(digest, name, strlen(name));
    rn_digest_add(digest, rn_tensor_data(value), rn_tensor_bytes(value));
}

/* Some of the detector's values are channels-last, and are turned back for an observer. */
static rn_digest observe_detector(const rn_options *options, rn_cache_use use)
{
    static float audio[4000];
    for (size_t i = 0; i < sizeof audio / sizeof *audio; i++) {
        audio[i] = (float)(i % 37) / 100;
    }

    rn_model *model = NULL;
    rn_session *session = NULL;
    rn_digest seen = {0};
    REQUIRE_OK(rn_model_load(DETECTOR, options, &model));
    CU_ASSERT_EQUAL(rn_model_cache_use(model), use);

    REQUIRE_OK(rn_session_create(model, &session));
    rn_session_set_observer(session, observe, &seen);
    REQUIRE_OK(rn_session_bind(session, "audio", RN_F32,
                               (int64_t[]){1, sizeof audio / sizeof *audio}, 2, audio));
    REQUIRE_OK(rn_session_run(session));

    rn_session_free(session);
    rn_model_free(model);
    return seen;
}

static void an_observer_sees_the_same_values(void)
{
    test_cache cache = open_cache();
    rn_digest plain = observe_detector(NULL, RN_CACHE_OFF);
    CU_ASSERT(rn_digest_equal(observe_detector(cache.options, RN_CACHE_WRITTEN), plain));
    CU_ASSERT(rn_digest_equal(observe_detector(cache.options, RN_CACHE_HIT), plain));
    close_cache(&cache);
}

static void count_load(void *count, const rn_model *model)
{
    *(int *)count += rn_model_cache_use(model) != RN_CACHE_OFF;
}

/* Allows ever more allocations, until a load uses the cache as it should. */
static void starve(test_cache *cache, rn_cache_use wanted)
{
    rn_cache_use use = RN_CACHE_OFF;
    for (size_t limit = 1; use != wanted; limit++) {
        test_allocator counts = {.limit = limit};
        int loads = 0;
        rn_options_set_allocator(cache->options, test_allocate, test_release, &counts);
        rn_options_set_cache_listener(cache->options, count_load, &loads);
        if (wanted == RN_CACHE_WRITTEN) {
            clear(cache);
        }

        rn_model *model = NULL;
        rn_status status = rn_model_load(DETECTOR, cache->options, &model);
        REQUIRE(status == RN_OK || (status == RN_OUT_OF_MEMORY && model == NULL));
        REQUIRE(loads == (status == RN_OK));
        use = status == RN_OK ? rn_model_cache_use(model) : RN_CACHE_OFF;

        rn_model_free(model);
        REQUIRE(counts.releases == (counts.allocations < limit ? counts.allocations : limit));
        REQUIRE(use == wanted || counts.allocations >= limit);
    }
}

static void running_out_of_memory_leaks_nothing(void)
{
    test_cache cache = open_cache();
    starve(&cache, RN_CACHE_WRITTEN);
    starve(&cache, RN_CACHE_HIT);
    close_cache(&cache);
}

const test_case test_cases[] = {
    TEST(a_built_model_is_known_by_its_nodes_and_constants),
    TEST(only_a_model_that_uses_a_custom_operator_is_refused),
    TEST(an_observer_sees_the_same_values),
    TEST(running_out_of_memory_leaks_nothing),
    {0},
};
