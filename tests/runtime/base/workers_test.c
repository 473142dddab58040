/* The thread pool. */
#include "runtime/base/workers.h"
#include "runtime/os/float_mode.h"
#include "tests/support/harness.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_TASKS = 500,
    GRAIN = 8
};

static const rn_allocator heap;

typedef struct {
    int visits[MOST_TASKS];
    atomic_int misaligned_ranges;
} tally;

static void visit_task(void *context, size_t task, int thread)
{
    (void)thread;
    ((tally *)context)->visits[task]++;
}

static void visit_range(void *context, size_t begin, size_t end, int thread)
{
    ((tally *)context)->misaligned_ranges += begin % GRAIN != 0;
    for (size_t i = begin; i < end; i++) {
        visit_task(context, i, thread);
    }
}

static bool visits_each_once(rn_workers *pool, size_t count, bool in_ranges)
{
    tally seen = {0};
    if (in_ranges) {
        rn_workers_for(pool, count, GRAIN, visit_range, &seen);
    } else {
        rn_workers_run(pool, count, visit_task, &seen);
    }

    for (size_t i = 0; i < MOST_TASKS; i++) {
        if (seen.visits[i] != (i < count)) {
            return false;
        }
    }
    return seen.misaligned_ranges == 0;
}

static void every_task_runs_exactly_once(void)
{
    for (int threads = 1; threads <= 16; threads *= 2) {
        rn_workers *pool = NULL;
        REQUIRE_OK(rn_workers_create(&heap, threads, &pool));
        CU_ASSERT_EQUAL(rn_workers_count(pool), threads);

        for (int job = 0; job < 300; job++) {
            CU_ASSERT(visits_each_once(pool, (size_t)test_random_int(0, MOST_TASKS), job % 2));
        }
        rn_workers_free(pool);
    }
}

static void a_forked_child_can_use_and_free_the_pool(void)
{
    rn_workers *pool = NULL;
    REQUIRE_OK(rn_workers_create(&heap, 3, &pool));
    CU_ASSERT(visits_each_once(pool, MOST_TASKS, false));

    pid_t child = fork();
    if (child == 0) {
        bool worked = visits_each_once(pool, MOST_TASKS, false);
        rn_workers_free(pool);
        _exit(worked ? 0 : 1);
    }

    int exit_status = -1;
    CU_ASSERT_EQUAL(waitpid(child, &exit_status, 0), child);
    CU_ASSERT_EQUAL(exit_status, 0);
    rn_workers_free(pool);
}

static void halve_smallest_normal(void *context, size_t task, int thread)
{
    (void)thread;
    volatile float smallest_normal = 0x1p-126F;
    ((float *)context)[task] = smallest_normal / 2;
    usleep(100);
}

static void workers_take_the_callers_float_mode(void)
{
    rn_workers *pool = NULL;
    REQUIRE_OK(rn_workers_create(&heap, 4, &pool));

    float halves[32];
    rn_float_mode mode = rn_float_mode_enter(RN_FLOAT_FLUSHING);
    rn_workers_run(pool, 32, halve_smallest_normal, halves);
    rn_float_mode_leave(mode);

    for (int i = 0; i < 32; i++) {
        CU_ASSERT(halves[i] == 0);
    }
    rn_workers_free(pool);
}

static void note_mask(void *context, size_t task, int thread)
{
    (void)task;
    pthread_sigmask(SIG_BLOCK, NULL, &((sigset_t *)context)[thread]);
    usleep(100);
}

static void workers_block_all_signals_but_those_of_a_crash(void)
{
    rn_workers *pool = NULL;
    REQUIRE_OK(rn_workers_create(&heap, 2, &pool));
    REQUIRE(rn_workers_count(pool) == 2);

    /* The caller does the worker's share for as long as the worker is late. */
    sigset_t masks[2];
    sigemptyset(&masks[1]);
    for (int round = 0; round < 10000 && sigisemptyset(&masks[1]); round++) {
        rn_workers_run(pool, 8, note_mask, masks);
    }

    CU_ASSERT(sigismember(&masks[1], SIGINT) && sigismember(&masks[1], SIGTERM));
    CU_ASSERT(!sigismember(&masks[1], SIGSEGV) && !sigismember(&masks[1], SIGBUS));
    CU_ASSERT(!sigismember(&masks[1], SIGILL) && !sigismember(&masks[1], SIGFPE));
    rn_workers_free(pool);
}

static void a_thread_count_out_of_range_is_refused(void)
{
    rn_workers *pool = NULL;
    CHECK_FAILS(rn_workers_create(&heap, -1, &pool), RN_BAD_INPUT, "give 1 to 256");
    CHECK_FAILS(rn_workers_create(&heap, 257, &pool), RN_BAD_INPUT, "257 threads");
}

const test_case test_cases[] = {
    TEST(every_task_runs_exactly_once),
    TEST(a_forked_child_can_use_and_free_the_pool),
    TEST(workers_take_the_callers_float_mode),
    TEST(workers_block_all_signals_but_those_of_a_crash),
    TEST(a_thread_count_out_of_range_is_refused),
    {0},
};
