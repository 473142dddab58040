/* POSIX threads. */
#include "runtime/os/thread.h"

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>

static_assert(sizeof(pthread_t) <= sizeof(uintptr_t), "a thread's handle must hold a pthread_t");

static void *enter(void *argument)
{
    const rn_thread *thread = argument;
    thread->run(thread->argument);
    return NULL;
}

/*
 * Blocking signals leaves the host's handlers to the host's own threads. But a crash signals the
 * thread that caused it, and if that thread blocks the signal, the process dies with no handler
 * run.
 */
static sigset_t signals_to_block(void)
{
    static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGABRT};

    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof crash_signals / sizeof *crash_signals; i++) {
        sigdelset(&blocked, crash_signals[i]);
    }
    return blocked;
}

/* musl gives a thread 128 KiB by default, which is less than docs/limits.md asks for. */
static bool create(pthread_t *handle, rn_thread *thread)
{
    const size_t least_stack = (size_t)512 << 10;

    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) {
        return false;
    }

    size_t stack = 0;
    pthread_attr_getstacksize(&attributes, &stack);
    if (stack < least_stack) {
        pthread_attr_setstacksize(&attributes, least_stack);
    }

    bool has_started = pthread_create(handle, &attributes, enter, thread) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

bool rn_thread_start(rn_thread *thread)
{
    /* A new thread inherits its mask. */
    sigset_t blocked = signals_to_block();
    sigset_t callers_mask;
    pthread_sigmask(SIG_SETMASK, &blocked, &callers_mask);

    pthread_t handle;
    bool has_started = create(&handle, thread);
    if (has_started) {
        memcpy(&thread->handle, &handle, sizeof handle);
    }

    pthread_sigmask(SIG_SETMASK, &callers_mask, NULL);
    return has_started;
}

void rn_thread_join(const rn_thread *thread)
{
    pthread_t handle;
    memcpy(&handle, &thread->handle, sizeof handle);
    pthread_join(handle, NULL);
}

void rn_thread_yield(void)
{
    sched_yield();
}
