/*
 * The faults that a case can be put through. Each gives up on what must not happen, and returns how
 * many times it made its fault.
 */
#ifndef TESTS_FAULTS_FAULTS_H
#define TESTS_FAULTS_FAULTS_H

#include "tests/faults/probe/tour.h"

typedef size_t fault_fn(const fault_case *subject);

/* Refuses each allocation in turn, or each whose callers no earlier one had. */
fault_fn refuse_each_allocation;
fault_fn refuse_new_allocations;

fault_fn refuse_threads;
fault_fn use_a_small_stack;
fault_fn share_among_threads;
fault_fn share_a_pool;

/* Forks with all handles at rest, or while another thread is using the model. */
fault_fn fork_at_rest;
fault_fn fork_with_a_pool;
fault_fn fork_while_busy;

#endif
