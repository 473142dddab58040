/*
 * FLAC on standard input. libsndfile goes back to the start once it has recognised FLAC, which a
 * pipe cannot do, so it reads through functions that remember the first bytes.
 */
#ifndef LOADERS_DATA_FLAC_PIPE_H
#define LOADERS_DATA_FLAC_PIPE_H

#include <sndfile.h>
#include <stdbool.h>

enum {
    FLAC_PIPE_MEMORY = 32
};

typedef struct {
    char start[FLAC_PIPE_MEMORY];
    sf_count_t consumed; /* bytes that have left the pipe */
    sf_count_t position;
} flac_pipe;

/* Whether standard input is a pipe that begins as FLAC does. It waits, but takes nothing out. */
bool flac_pipe_is_waiting(void);

/* As sf_open. `state` is zeros, and must outlive the file. */
SNDFILE *flac_pipe_open(flac_pipe *state, SF_INFO *info);

#endif
