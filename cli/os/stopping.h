/*
 * Ctrl-C, and the other ways in which a process is asked to stop. A handler runs in a signal's
 * context, or on Windows on a thread of its own. A process uses only one of these three ways.
 */
#ifndef CLI_OS_STOPPING_H
#define CLI_OS_STOPPING_H

typedef void stop_handler(void);

/* The first request calls `handler` instead of ending the process. A second one ends it. */
void stops_catch_first(stop_handler *handler);

/* A request that would end the process calls `handler` first. */
void stops_clean_up_with(stop_handler *handler);

/* Between these, each Ctrl-C only calls `handler`. */
void stops_catch_control_c(stop_handler *handler);
void stops_release_control_c(void);

#endif
