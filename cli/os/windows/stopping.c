/* The console's control handlers. One that returns FALSE leaves the request to end the process. */
#include "cli/os/stopping.h"

#include "runtime/os/windows/system.h"

#include <stdatomic.h>

static _Atomic(stop_handler *) chosen;

static BOOL WINAPI catch_first(DWORD event)
{
    bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
    stop_handler *handler = is_key ? atomic_exchange(&chosen, NULL) : NULL;
    if (handler) {
        handler();
    }
    return handler != NULL;
}

static BOOL WINAPI clean_up(DWORD event)
{
    (void)event;
    chosen();
    return FALSE;
}

static BOOL WINAPI catch_control_c(DWORD event)
{
    if (event == CTRL_C_EVENT) {
        chosen();
    }
    return event == CTRL_C_EVENT;
}

void stops_catch_first(stop_handler *handler)
{
    chosen = handler;
    SetConsoleCtrlHandler(catch_first, TRUE);
}

void stops_clean_up_with(stop_handler *handler)
{
    chosen = handler;
    SetConsoleCtrlHandler(clean_up, TRUE);
}

void stops_catch_control_c(stop_handler *handler)
{
    chosen = handler;
    SetConsoleCtrlHandler(catch_control_c, TRUE);
}

void stops_release_control_c(void)
{
    SetConsoleCtrlHandler(catch_control_c, FALSE);
}
