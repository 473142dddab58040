/* Has forked children use and free the handles of their parent. */
#include "tests/faults/probe/faults.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 3,
    BUSY_THREADS = 2, /* so that forks also come while the pool is locked, and amid its jobs */
    PATIENCE_SECONDS = 60,
    UNTIMED_FORKS = 20,
};

/* A child that hangs is ended by the alarm. */
static pid_t start_child(void)
{
    pid_t child = fork();
    if (child < 0) {
        give_up("cannot fork");
    }
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
    }
    return child;
}

static void await_child(const tour *trip, pid_t child)
{
    int status = 0;
    if (waitpid(child, &status, 0) != child || status != 0) {
        give_up("%s: a child ended with wait status %d", trip->subject->folder, status);
    }
}

static uint64_t use_everything(tour *trip)
{
    uint64_t digest = tour_take(trip, tour_using);
    return trip->subject->has_card ? digest ^ tour_take(trip, tour_making) : digest;
}

/* It frees `pool`, which may be NULL. */
static size_t fork_after_use(const fault_case *subject, rn_thread_pool *pool)
{
    tour trip = {.subject = subject, .threads = THREADS, .pool = pool};
    tour_take(&trip, tour_loading);
    uint64_t expected = use_everything(&trip);

    pid_t child = start_child();
    tour_compare(&trip, use_everything(&trip), expected);
    tour_close(&trip);
    rn_thread_pool_free(pool);
    if (child == 0) {
        _exit(EXIT_SUCCESS);
    }

    await_child(&trip, child);
    return 1;
}

size_t fork_at_rest(const fault_case *subject)
{
    return fork_after_use(subject, NULL);
}

size_t fork_with_a_pool(const fault_case *subject)
{
    return fork_after_use(subject, tour_create_pool(THREADS));
}

/* The thread that is busy as the process forks. Its first tour stands still at each allocation. */
static struct {
    sem_t standing;
    sem_t released;
    atomic_bool is_past_first_tour;
    atomic_bool should_stop;
} busy;

static bool stand_still(void)
{
    sem_post(&busy.standing);
    sem_wait(&busy.released);
    return false;
}

static void *keep_busy(void *trip)
{
    test_heap_refuses = stand_still;
    tour_take(trip, tour_using);
    test_heap_refuses = NULL;

    busy.is_past_first_tour = true;
    sem_post(&busy.standing);
    while (!busy.should_stop) {
        tour_take(trip, tour_using);
    }
    return NULL;
}

/* The digest comes back through a pipe, since the parent has yet to learn the right one. */
static uint64_t use_in_child(const tour *owner)
{
    int ends[2];
    if (pipe(ends) != 0) {
        give_up("cannot make a pipe");
    }

    uint64_t digest = 0;
    pid_t child = start_child();
    if (child == 0) {
        tour trip = {.subject = owner->subject, .threads = BUSY_THREADS, .model = owner->model};
        digest = tour_take(&trip, tour_using);
        tour_close(&trip);
        rn_model_free(owner->loaded);
        _exit(write(ends[1], &digest, sizeof digest) == sizeof digest ? EXIT_SUCCESS
                                                                      : EXIT_FAILURE);
    }

    await_child(owner, child);
    if (read(ends[0], &digest, sizeof digest) != sizeof digest) {
        give_up("cannot read the pipe");
    }
    close(ends[0]);
    close(ends[1]);
    return digest;
}

size_t fork_while_busy(const fault_case *subject)
{
    tour owner = {.subject = subject, .threads = 1};
    tour_take(&owner, tour_loading);
    uint64_t expected = use_in_child(&owner);

    busy.is_past_first_tour = false;
    busy.should_stop = false;
    tour other = {.subject = subject, .threads = BUSY_THREADS, .model = owner.model};
    pthread_t thread;
    if (sem_init(&busy.standing, 0, 0) != 0 || sem_init(&busy.released, 0, 0) != 0 ||
        pthread_create(&thread, NULL, keep_busy, &other) != 0) {
        give_up("cannot start a thread");
    }

    size_t count = 0;
    for (; sem_wait(&busy.standing) == 0 && !busy.is_past_first_tour; count++) {
        tour_compare(&owner, use_in_child(&owner), expected);
        sem_post(&busy.released);
    }
    for (int i = 0; i < UNTIMED_FORKS; i++) {
        tour_compare(&owner, use_in_child(&owner), expected);
    }

    busy.should_stop = true;
    pthread_join(thread, NULL);
    tour_compare(&owner, other.digest, expected);
    tour_close(&other);
    tour_close(&owner);
    return count;
}
