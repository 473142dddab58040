/*
 * A stand-in for OpenCL, with a CPU and then a GPU. Its buffers hold what is copied to them, and
 * its kernels do nothing. It counts what it is asked for, and fails when it is told to.
 */
#ifndef TESTS_DEVICES_MOCK_DRIVER_H
#define TESTS_DEVICES_MOCK_DRIVER_H

#include <stdbool.h>
#include <stddef.h>

enum {
    MOCK_MEMORY_SIZE = 1 << 22,
    MOCK_LARGEST_BUFFER = 1 << 21,
};

typedef struct {
    size_t buffers_made;
    size_t bytes_uploaded;
    size_t bytes_downloaded;
    size_t launches;
    size_t waits;
} mock_counts;

typedef struct {
    mock_counts counts;
    long live_objects; /* buffers, events and programs */
    bool is_busy;      /* a command has been queued, and not waited for */

    /* The call that fails with `failure`, counted from 1; 0 for none. A lost device stays so. */
    long calls_to_failure;
    int failure;
    bool stays_lost;
} mock_state;

extern mock_state mock;

#endif
