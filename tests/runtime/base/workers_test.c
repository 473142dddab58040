/* Jobs, and the pools that lend workers for them. */
#include "runtime/base/integer.h"
#include "runtime/base/workers.h"
#include "runtime/os/float_mode.h"
#include "runtime/os/quota.h"
#include "tests/support/harness.h"

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_TASKS = 500,
    GRAIN = 8,
    CALLERS = 6,
    PATIENT_ROUNDS = 100000,
};

static const rn_allocator heap;
static rn_thread_pool own_pool;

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

static bool visits_each_once(rn_workers *workers, size_t count, bool in_ranges)
{
    tally seen = {0};
    if (in_ranges) {
        rn_workers_for(workers, count, GRAIN, visit_range, &seen);
    } else {
        rn_workers_run(workers, count, visit_task, &seen);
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
        rn_workers *workers = NULL;
        REQUIRE_OK(rn_workers_create(&heap, &own_pool, threads, &workers));
        CU_ASSERT_EQUAL(rn_workers_count(workers), threads);

        for (int job = 0; job < 300; job++) {
            CU_ASSERT(visits_each_once(workers, (size_t)test_random_int(0, MOST_TASKS), job % 2));
        }
        rn_workers_free(workers);
    }
}

static void a_forked_child_can_use_and_free_its_workers(void)
{
    rn_workers *workers = NULL;
    REQUIRE_OK(rn_workers_create(&heap, &own_pool, 3, &workers));
    CU_ASSERT(visits_each_once(workers, MOST_TASKS, false));

    pid_t child = fork();
    if (child == 0) {
        bool worked = visits_each_once(workers, MOST_TASKS, false);
        rn_workers_free(workers);
        _exit(worked ? 0 : 1);
    }

    int exit_status = -1;
    CU_ASSERT_EQUAL(waitpid(child, &exit_status, 0), child);
    CU_ASSERT_EQUAL(exit_status, 0);
    rn_workers_free(workers);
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
    rn_workers *workers = NULL;
    REQUIRE_OK(rn_workers_create(&heap, &own_pool, 4, &workers));

    float halves[32];
    rn_float_mode mode = rn_float_mode_enter(RN_FLOAT_FLUSHING);
    rn_workers_run(workers, 32, halve_smallest_normal, halves);
    rn_float_mode_leave(mode);

    for (int i = 0; i < 32; i++) {
        CU_ASSERT(halves[i] == 0);
    }
    rn_workers_free(workers);
}

static void note_mask(void *context, size_t task, int thread)
{
    (void)task;
    pthread_sigmask(SIG_BLOCK, NULL, &((sigset_t *)context)[thread]);
    usleep(100);
}

static void workers_block_all_signals_but_those_of_a_crash(void)
{
    rn_workers *workers = NULL;
    REQUIRE_OK(rn_workers_create(&heap, &own_pool, 2, &workers));
    REQUIRE(rn_workers_count(workers) == 2);

    /* The caller does the worker's share for as long as the worker is late. */
    sigset_t masks[2];
    sigemptyset(&masks[1]);
    for (int round = 0; round < 10000 && sigisemptyset(&masks[1]); round++) {
        rn_workers_run(workers, 8, note_mask, masks);
    }

    CU_ASSERT(sigismember(&masks[1], SIGINT) && sigismember(&masks[1], SIGTERM));
    CU_ASSERT(!sigismember(&masks[1], SIGSEGV) && !sigismember(&masks[1], SIGBUS));
    CU_ASSERT(!sigismember(&masks[1], SIGILL) && !sigismember(&masks[1], SIGFPE));
    rn_workers_free(workers);
}

static void a_thread_count_out_of_range_is_refused(void)
{
    rn_workers *workers = NULL;
    CHECK_FAILS(rn_workers_create(&heap, &own_pool, -1, &workers), RN_BAD_INPUT, "give 1 to 256");
    CHECK_FAILS(rn_workers_create(&heap, &own_pool, 257, &workers), RN_BAD_INPUT, "257 threads");
}

static int count_threads(void)
{
    DIR *folder = opendir("/proc/self/task");
    REQUIRE(folder != NULL);

    int count = 0;
    for (const struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
        count += entry->d_name[0] != '.';
    }
    closedir(folder);
    return count;
}

/* A thread that has been joined is still listed for a moment. */
static bool threads_come_to(int count)
{
    for (int round = 0; round < PATIENT_ROUNDS && count_threads() != count; round++) {
        usleep(100);
    }
    return count_threads() == count;
}

static rn_workers *borrow(rn_thread_pool *pool, int threads)
{
    rn_workers *workers = NULL;
    REQUIRE_OK(rn_workers_create(&heap, pool, threads, &workers));
    return workers;
}

/* It takes a loan to ask, so a crew that could still grow does. */
static int crew_size(rn_thread_pool *pool)
{
    rn_crew_loan loan;
    REQUIRE_OK(rn_thread_pool_lend(pool, 2, &loan));
    int size = rn_crew_size(loan.crew);
    rn_crew_loan_end(&loan);
    return size;
}

static void a_pool_has_as_many_threads_as_its_borrowers_need_up_to_its_size(void)
{
    /* ThreadSanitizer starts a thread of its own along with the first. */
    rn_workers *bystander = borrow(&own_pool, 2);
    int others = count_threads();

    rn_thread_pool *pool = NULL;
    REQUIRE_OK(rn_thread_pool_create(5, &pool));
    rn_workers *single = borrow(pool, 1);
    CU_ASSERT(threads_come_to(others));

    rn_workers *pair = borrow(pool, 2);
    rn_workers *trio = borrow(pool, 3);
    CU_ASSERT(threads_come_to(others + 3));

    rn_workers *by_default = borrow(pool, 0);
    rn_workers *greedy = borrow(pool, 100);
    CU_ASSERT_EQUAL(rn_workers_count(by_default), 5);
    CU_ASSERT_EQUAL(rn_workers_count(greedy), 5);
    CU_ASSERT(threads_come_to(others + 4));

    rn_workers_free(greedy);
    rn_workers_free(by_default);
    rn_workers_free(pair);
    CU_ASSERT(threads_come_to(others + 2));
    CU_ASSERT(visits_each_once(trio, MOST_TASKS, false));

    rn_workers_free(trio);
    CU_ASSERT(threads_come_to(others));
    rn_workers_free(single);
    rn_workers_free(bystander);
    rn_thread_pool_free(pool);
}

static void a_models_own_pool_grows_no_further_than_the_processors_or_one_loan(void)
{
    int processors = RN_MIN(rn_cpu_count(), RN_MAX_THREADS);

    rn_workers *pairs[RN_MAX_THREADS];
    for (int i = 0; i < processors; i++) {
        pairs[i] = borrow(&own_pool, 2);
    }
    CU_ASSERT_EQUAL(crew_size(&own_pool), RN_MAX(processors - 1, 1));

    rn_workers *large = borrow(&own_pool, RN_MIN(processors + 3, RN_MAX_THREADS));
    CU_ASSERT_EQUAL(rn_workers_count(large), RN_MIN(processors + 3, RN_MAX_THREADS));
    CU_ASSERT_EQUAL(crew_size(&own_pool), rn_workers_count(large) - 1);

    rn_workers_free(large);
    for (int i = 0; i < processors; i++) {
        rn_workers_free(pairs[i]);
    }
}

typedef struct {
    pthread_t thread;
    int threads;
    bool is_cancelled;
    bool is_right;
} caller;

typedef struct {
    atomic_bool is_taken[CALLERS + 1];
    atomic_int tasks;
    atomic_int clashes;
} seating;

static void take_seat(void *context, size_t task, int thread)
{
    (void)task;
    seating *seats = context;
    seats->clashes += atomic_exchange(&seats->is_taken[thread], true);
    seats->tasks++;
    sched_yield();
    seats->is_taken[thread] = false;
}

static bool does_its_jobs(const caller *self, rn_workers *workers)
{
    rn_interrupt interrupt = {.is_cancelled = self->is_cancelled};
    rn_workers_set_interrupt(workers, &interrupt);

    seating seats = {0};
    rn_workers_run(workers, GRAIN, take_seat, &seats);
    if (self->is_cancelled) {
        return seats.tasks == 0 && rn_workers_status(workers) == RN_CANCELLED;
    }
    return seats.tasks == GRAIN && seats.clashes == 0 &&
           visits_each_once(workers, MOST_TASKS, true);
}

/* Borrowing anew each time makes the crew grow and shrink under the other callers' jobs. */
static void *call_repeatedly(void *argument)
{
    caller *self = argument;
    self->is_right = true;

    for (int round = 0; round < 60 && self->is_right; round++) {
        rn_workers *workers = NULL;
        self->is_right = rn_workers_create(&heap, &own_pool, self->threads, &workers) == RN_OK &&
                         does_its_jobs(self, workers) && does_its_jobs(self, workers);
        rn_workers_free(workers);
    }
    return NULL;
}

static void callers_that_overlap_keep_their_own_tasks_seats_and_interrupts(void)
{
    caller callers[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        callers[i] = (caller){.threads = 2 + i, .is_cancelled = i % 3 == 1};
        REQUIRE(pthread_create(&callers[i].thread, NULL, call_repeatedly, &callers[i]) == 0);
    }

    for (int i = 0; i < CALLERS; i++) {
        pthread_join(callers[i].thread, NULL);
        CU_ASSERT(callers[i].is_right);
    }
}

/* A job that keeps its caller and the pool's only worker until it is let go. */
typedef struct {
    rn_thread_pool *pool;
    rn_workers *workers;
    pthread_t thread;
    atomic_int arrivals;
    atomic_bool may_end;
} blockade;

static void block(void *context, size_t task, int thread)
{
    (void)task;
    (void)thread;
    blockade *self = context;
    self->arrivals++;
    while (!self->may_end) {
        usleep(100);
    }
}

static void *run_blockade(void *argument)
{
    rn_workers_run(((blockade *)argument)->workers, 2, block, argument);
    return NULL;
}

static void begin_blockade(blockade *self)
{
    REQUIRE_OK(rn_thread_pool_create(2, &self->pool));
    self->workers = borrow(self->pool, 2);
    REQUIRE(pthread_create(&self->thread, NULL, run_blockade, self) == 0);
    while (self->arrivals < 2) {
        usleep(100);
    }
}

static void end_blockade(blockade *self)
{
    self->may_end = true;
    pthread_join(self->thread, NULL);
    rn_workers_free(self->workers);
    rn_thread_pool_free(self->pool);
}

/* Each of the caller's tasks lingers until a worker has run one. */
static void await_help(void *is_helped, size_t task, int thread)
{
    (void)task;
    if (thread > 0) {
        *(atomic_bool *)is_helped = true;
    } else if (!*(atomic_bool *)is_helped) {
        usleep(100);
    }
}

typedef struct {
    blockade *other;
    atomic_bool is_helped;
} late_help;

static void free_the_worker(void *context, size_t task, int thread)
{
    late_help *help = context;
    help->other->may_end = true;
    await_help(&help->is_helped, task, thread);
}

static void a_caller_does_not_wait_for_a_busy_worker_but_gets_it_once_it_is_free(void)
{
    blockade other = {0};
    begin_blockade(&other);
    rn_workers *workers = borrow(other.pool, 2);
    CU_ASSERT(visits_each_once(workers, MOST_TASKS, false));

    late_help help = {.other = &other};
    rn_workers_run(workers, PATIENT_ROUNDS, free_the_worker, &help);
    CU_ASSERT(help.is_helped);

    rn_workers_free(workers);
    end_blockade(&other);
}

/* ThreadSanitizer does not let the child of a threaded process start threads. */
#ifndef __SANITIZE_THREAD__
static void a_child_that_is_forked_amid_a_job_gets_new_workers(void)
{
    blockade other = {0};
    begin_blockade(&other);

    pid_t child = fork();
    if (child == 0) {
        atomic_bool is_helped = false;
        rn_workers *workers = borrow(other.pool, 2);
        rn_workers_run(workers, PATIENT_ROUNDS, await_help, &is_helped);
        rn_workers_free(workers);
        _exit(is_helped && other.arrivals == 2 ? 0 : 1);
    }

    int exit_status = -1;
    CU_ASSERT_EQUAL(waitpid(child, &exit_status, 0), child);
    CU_ASSERT_EQUAL(exit_status, 0);
    end_blockade(&other);
}
#endif

const test_case test_cases[] = {
    TEST(a_pool_has_as_many_threads_as_its_borrowers_need_up_to_its_size),
    TEST(every_task_runs_exactly_once),
    TEST(a_forked_child_can_use_and_free_its_workers),
    TEST(workers_take_the_callers_float_mode),
    TEST(workers_block_all_signals_but_those_of_a_crash),
    TEST(a_thread_count_out_of_range_is_refused),
    TEST(a_models_own_pool_grows_no_further_than_the_processors_or_one_loan),
    TEST(callers_that_overlap_keep_their_own_tasks_seats_and_interrupts),
    TEST(a_caller_does_not_wait_for_a_busy_worker_but_gets_it_once_it_is_free),
#ifndef __SANITIZE_THREAD__
    TEST(a_child_that_is_forked_amid_a_job_gets_new_workers),
#endif
    {0},
};
