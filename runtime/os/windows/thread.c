/* Windows threads, started through the C runtime. */
#include "runtime/os/thread.h"

#include "runtime/os/windows/system.h"

#include <process.h>

static unsigned __stdcall enter(void *argument)
{
    const rn_thread *thread = argument;
    thread->run(thread->argument);
    return 0;
}

bool rn_thread_start(rn_thread *thread)
{
    thread->handle = _beginthreadex(NULL, 0, enter, thread, 0, NULL);
    return thread->handle != 0;
}

void rn_thread_join(const rn_thread *thread)
{
    WaitForSingleObject(rn_windows_handle((intptr_t)thread->handle), INFINITE);
    CloseHandle(rn_windows_handle((intptr_t)thread->handle));
}

void rn_thread_yield(void)
{
    SwitchToThread();
}
