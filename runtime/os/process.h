/* Noticing forks. On a system that has none, the id is a constant and no handler is ever called. */
#ifndef RN_OS_PROCESS_H
#define RN_OS_PROCESS_H

#include <stdbool.h>

/* Never 0, and different in a forked child. */
unsigned rn_process_id(void);

/*
 * Has every fork call these. The latest `before` to be added is called first. False if there is no
 * memory for them.
 */
bool rn_process_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

#endif
