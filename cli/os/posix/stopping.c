/* Signals. */
#include "cli/os/stopping.h"

#include <signal.h>
#include <stddef.h>

static stop_handler *volatile chosen;
static struct sigaction before_control_c;

static void call_chosen(int signal_number)
{
    (void)signal_number;
    chosen();
}

static void call_chosen_and_stop(int signal_number)
{
    chosen();
    raise(signal_number);
}

void stops_catch_first(stop_handler *handler)
{
    const struct sigaction action = {
        .sa_handler = call_chosen,
        .sa_flags = (int)(SA_RESTART | SA_RESETHAND),
    };

    chosen = handler;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

void stops_clean_up_with(stop_handler *handler)
{
    static const int stops[] = {SIGHUP, SIGINT, SIGTERM};
    const struct sigaction action = {
        .sa_handler = call_chosen_and_stop,
        .sa_flags = (int)SA_RESETHAND,
    };

    chosen = handler;
    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++) {
        struct sigaction before;
        if (sigaction(stops[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
            sigaction(stops[i], &action, NULL);
        }
    }
}

void stops_catch_control_c(stop_handler *handler)
{
    const struct sigaction action = {.sa_handler = call_chosen, .sa_flags = SA_RESTART};

    chosen = handler;
    sigaction(SIGINT, &action, &before_control_c);
}

void stops_release_control_c(void)
{
    sigaction(SIGINT, &before_control_c, NULL);
}
