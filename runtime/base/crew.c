/* A worker's life: it waits for an offer, runs the errand, and is idle again. */
#include "runtime/base/crew.h"

#include "runtime/os/clock.h"
#include "runtime/os/cpu.h"
#include "runtime/os/process.h"
#include "runtime/os/thread.h"
#include "runtime/os/wait.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

enum {
    SPIN_NS = 200 * 1000,
    SPINS_PER_YIELD = 256,
};

typedef _Atomic(rn_errand *) errand_slot;

/* Each is alone on its cache line. */
typedef struct rn_worker {
    alignas(RN_ALIGNMENT) errand_slot claim; /* NULL while the worker is idle */
    errand_slot offer; /* the same errand, until the worker begins it or the caller withdraws it */
    atomic_uint is_asleep;
    rn_thread thread;
} rn_worker;

struct rn_crew {
    unsigned process;
    atomic_int size;
    rn_worker workers[RN_MAX_THREADS - 1];
};

/* It ends a worker, and keeps its claim so that no caller can make another offer there. */
static rn_errand retirement;

/* Spins a short while for `slot` to stop holding `errand`, and returns whether it did. */
static bool spin_while(const errand_slot *slot, const rn_errand *errand)
{
    for (int i = 0; i < SPINS_PER_YIELD; i++) {
        if (atomic_load(slot) != errand) {
            return true;
        }
        rn_cpu_relax();
    }

    /* The thread that we wait for may need this very core. */
    rn_thread_yield();
    return false;
}

/* The offer may have been withdrawn by the time that this returns. */
static void wait_for_offer(rn_worker *worker)
{
    int64_t deadline = rn_clock_ns() + SPIN_NS;

    while (!spin_while(&worker->offer, NULL)) {
        if (rn_clock_ns() >= deadline) {
            /* A caller sets the offer and then reads the flag, so one of us sees the other. */
            atomic_store(&worker->is_asleep, true);
            if (atomic_load(&worker->offer) == NULL) {
                rn_wait_while(&worker->is_asleep, true);
            }
            atomic_store(&worker->is_asleep, false);
            return;
        }
    }
}

static void serve(void *argument)
{
    rn_worker *worker = argument;

    for (;;) {
        wait_for_offer(worker);

        rn_errand *errand = atomic_exchange(&worker->offer, NULL);
        if (errand == &retirement) {
            return;
        }
        if (errand != NULL) {
            errand->run(errand);
            atomic_store_explicit(&worker->claim, NULL, memory_order_release);
        }
    }
}

static bool offer(rn_worker *worker, rn_errand *errand)
{
    /* Reading first leaves a busy worker's cache line with those who are using it. */
    rn_errand *idle = NULL;
    if (atomic_load_explicit(&worker->claim, memory_order_relaxed) != NULL ||
        !atomic_compare_exchange_strong(&worker->claim, &idle, errand)) {
        return false;
    }

    atomic_store(&worker->offer, errand);
    if (atomic_load(&worker->is_asleep) && atomic_exchange(&worker->is_asleep, false)) {
        rn_wake_one(&worker->is_asleep);
    }
    return true;
}

bool rn_crew_offer(rn_crew *crew, int index, rn_errand *errand)
{
    errand->worker = &crew->workers[index];
    return offer(errand->worker, errand);
}

void rn_errand_withdraw(rn_errand *errand)
{
    rn_worker *worker = errand->worker;

    rn_errand *offered = errand;
    if (atomic_load(&worker->offer) == errand &&
        atomic_compare_exchange_strong(&worker->offer, &offered, NULL)) {
        atomic_store_explicit(&worker->claim, NULL, memory_order_release);
        return;
    }

    while (!spin_while(&worker->claim, errand)) {
    }
}

rn_crew *rn_crew_create(const rn_allocator *allocator)
{
    rn_crew *crew = rn_allocate(allocator, sizeof *crew);
    if (crew != NULL) {
        memset(crew, 0, sizeof *crew);
        crew->process = rn_process_id();
    }
    return crew;
}

bool rn_crew_is_inherited(const rn_crew *crew)
{
    return crew->process != rn_process_id();
}

int rn_crew_size(const rn_crew *crew)
{
    return atomic_load(&crew->size);
}

void rn_crew_grow(rn_crew *crew, int size)
{
    for (int index = rn_crew_size(crew); index < size; index++) {
        rn_worker *worker = &crew->workers[index];
        worker->thread = (rn_thread){.run = serve, .argument = worker};
        if (!rn_thread_start(&worker->thread)) {
            return;
        }

        atomic_store(&worker->claim, NULL);
        atomic_store(&crew->size, index + 1);
    }
}

void rn_crew_shrink(rn_crew *crew, int size)
{
    int old_size = rn_crew_size(crew);
    int new_size = old_size;
    while (new_size > size && offer(&crew->workers[new_size - 1], &retirement)) {
        new_size--;
    }

    atomic_store(&crew->size, new_size);
    for (int index = new_size; index < old_size; index++) {
        rn_thread_join(&crew->workers[index].thread);
    }
}
