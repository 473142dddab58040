/*
 * Sleeping until a word in memory changes. Unlike a condition variable, this needs no mutex, which
 * a fork could leave held.
 */
#ifndef RN_OS_WAIT_H
#define RN_OS_WAIT_H

#include <stdatomic.h>

/* Sleeps unless `word` differs from `value`. It may also return for no reason. */
void rn_wait_while(atomic_uint *word, unsigned value);

/* Wakes one of the threads that sleep on `word`, if any does. Change the word first. */
void rn_wake_one(atomic_uint *word);

#endif
