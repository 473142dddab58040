/* A scope's failure and memory, and its tensors on their way through a session. */
#include "runnel/runnel.h"
#include "tests/support/harness.h"
#include "tests/support/heap.h"
#include "tests/support/models.h"

#include <string.h>

static rn_status create_scope_on(test_allocator *allocator, rn_scope **scope)
{
    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    rn_options_set_allocator(options, test_allocate, test_release, allocator);
    REQUIRE_OK(rn_options_set_threads(options, 2));

    rn_status status = rn_scope_create(options, scope);
    rn_options_free(options);
    return status;
}

/* It has scratch, threads, sizes that depend on data, and a sequence. It is rows - 1. */
static int64_t work(rn_scope *s, int64_t rows)
{
    rn_tensor *x = rn_reshape(s, rn_range(s, RN_F32, 0, (double)rows * 64, 1), RN_INTS(rows, -1));
    rn_tensor *sums = rn_matmul(s, x, rn_ones(s, RN_F32, RN_INTS(64, 2)));
    rn_tensor *again = rn_stack(s, rn_items(s, rn_unbind(s, sums, -1)), 0);
    rn_tensor *kept = rn_masked_select(s, again, rn_greater(s, again, rn_number(s, 0)));
    return rn_get_integer(s, rn_argmax(s, kept, RN_ALL_AXES, false), RN_NO_INTS);
}

static void the_first_failure_stays_until_a_reset(void)
{
    rn_scope *s = NULL;
    REQUIRE_OK(rn_scope_create(NULL, &s));

    rn_tensor *sum = rn_add(s, rn_zeros(s, RN_F32, RN_INTS(2)), rn_zeros(s, RN_F32, RN_INTS(3)));
    REQUIRE(rn_softmax(s, sum, 7) == NULL);
    REQUIRE(!rn_scope_check(s, rn_fail(RN_IO_ERROR, "a later failure")));
    CHECK_FAILS(rn_scope_status(s), RN_BAD_INPUT, "cannot be broadcast");

    rn_tensor *kept = NULL;
    CHECK_FAILS(rn_scope_keep(s, sum, &kept), RN_BAD_INPUT, "Add on");

    rn_scope_reset(s);
    REQUIRE(strcmp(rn_scope_message(s), "") == 0);
    REQUIRE(work(s, 3) == 2);
    REQUIRE_OK(rn_scope_status(s));
    rn_scope_free(s);
}

static void a_loop_stops_allocating(void)
{
    test_allocator allocator = {0};
    rn_scope *s = NULL;
    REQUIRE_OK(create_scope_on(&allocator, &s));

    size_t settled = 0;
    for (int turn = 0; turn < 20; turn++) {
        size_t total = allocator.allocations + test_heap_allocations();
        settled = turn <= 2 ? total : settled;
        REQUIRE(total == settled);

        rn_scope_reset(s);
        REQUIRE(work(s, 600) == 599);
    }

    rn_scope_free(s);
    REQUIRE(allocator.allocations > 0 && allocator.allocations == allocator.releases);
}

static void running_out_of_memory_anywhere_leaks_nothing(void)
{
    rn_status status = RN_OUT_OF_MEMORY;
    for (size_t limit = 1; status == RN_OUT_OF_MEMORY; limit++) {
        test_allocator allocator = {.limit = limit};
        rn_scope *s = NULL;

        status = create_scope_on(&allocator, &s);
        if (status == RN_OK) {
            rn_tensor *x = rn_full(s, RN_F32, RN_INTS(2), (double)work(s, 600));
            x = rn_apply(s, "com.microsoft", "BiasGelu", RN_TENSORS(x, x), RN_NO_ATTRIBUTES);

            const char *text = rn_format(s, x);
            status = rn_scope_status(s);
            REQUIRE(strcmp(text, status == RN_OK ? "[1198. 1198.]" : "") == 0);
        }

        rn_scope_free(s);
        REQUIRE(allocator.releases == (status == RN_OK ? allocator.allocations : limit));
    }
    REQUIRE_OK(status);
}

static void a_scope_keeps_to_the_memory_limit(void)
{
    rn_options *options = NULL;
    rn_scope *s = NULL;
    REQUIRE_OK(rn_options_create(&options));
    rn_options_set_memory_limit(options, 1 << 20);
    REQUIRE_OK(rn_scope_create(options, &s));

    REQUIRE(rn_zeros(s, RN_U8, RN_INTS(1 << 10)) != NULL);
    REQUIRE(rn_zeros(s, RN_U8, RN_INTS(1 << 20)) == NULL);
    CHECK_FAILS(rn_scope_status(s), RN_OUT_OF_MEMORY, "memory limit");

    rn_scope_free(s);
    rn_options_free(options);
}

static const test_graph negation = {
    .inputs = {{"x", RN_F32, {"n"}}},
    .nodes = {{"y", "Neg", {"x"}}},
    .outputs = {"y"},
};

static void results_bind_to_a_session_and_can_outlive_it_all(void)
{
    rn_model *model = NULL;
    rn_session *session = NULL;
    rn_scope *s = NULL;
    REQUIRE_OK(test_model_load(&negation, NULL, &model));
    REQUIRE_OK(rn_session_create(model, &session));
    REQUIRE_OK(rn_scope_create(NULL, &s));

    CHECK_FAILS(rn_session_bind_tensor(session, 0, NULL), RN_BAD_INPUT, "NULL");
    REQUIRE_OK(rn_session_bind_tensor(session, 0, rn_range(s, RN_F32, 1, 5, 1)));
    REQUIRE_OK(rn_session_run(session));

    rn_tensor *square = rn_reshape(s, rn_session_output(session, "y"), RN_INTS(2, 2));
    rn_session_free(session);
    rn_model_free(model);

    rn_tensor *kept = NULL;
    REQUIRE_OK(rn_scope_keep(s, square, &kept));
    rn_scope_free(s);

    const float *values = rn_tensor_data(kept);
    REQUIRE(rn_tensor_rank(kept) == 2 && values[0] == -1 && values[3] == -4);
    rn_tensor_free(kept);
}

const test_case test_cases[] = {
    TEST(the_first_failure_stays_until_a_reset),
    TEST(a_loop_stops_allocating),
    TEST(running_out_of_memory_anywhere_leaks_nothing),
    TEST(a_scope_keeps_to_the_memory_limit),
    TEST(results_bind_to_a_session_and_can_outlive_it_all),
    {0},
};
