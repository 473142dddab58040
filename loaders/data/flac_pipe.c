/* Lets libsndfile read the start of standard input twice. */
#include "loaders/data/flac_pipe.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define FLAC_SIGNATURE "fLaC"

bool flac_pipe_is_waiting(void)
{
    int copy[2];
    if (pipe(copy) != 0) {
        return false;
    }

    char start[sizeof FLAC_SIGNATURE - 1];
    ssize_t count = tee(STDIN_FILENO, copy[1], sizeof start, 0);
    bool is_flac = count > 0 && read(copy[0], start, sizeof start) == count &&
                   memcmp(start, FLAC_SIGNATURE, (size_t)count) == 0;

    close(copy[0]);
    close(copy[1]);
    return is_flac;
}

static sf_count_t give_length(void *context)
{
    (void)context;
    return SF_COUNT_MAX;
}

static sf_count_t give_position(void *context)
{
    return ((const flac_pipe *)context)->position;
}

static sf_count_t move_to(sf_count_t offset, int origin, void *context)
{
    flac_pipe *state = context;
    sf_count_t target = origin == SEEK_CUR ? state->position + offset : offset;

    bool is_remembered = state->consumed <= FLAC_PIPE_MEMORY && target <= state->consumed;
    if (origin == SEEK_END || target < 0 || (target != state->position && !is_remembered)) {
        return -1;
    }
    state->position = target;
    return target;
}

/* Past the start it gives what has arrived, so that live sound is not held up. */
static sf_count_t give_bytes(void *target, sf_count_t wanted, void *context)
{
    flac_pipe *state = context;
    sf_count_t count = state->consumed - state->position;

    if (count > 0) {
        count = count < wanted ? count : wanted;
        memcpy(target, state->start + state->position, (size_t)count);
    } else {
        count = read(STDIN_FILENO, target, (size_t)wanted);
        count = count > 0 ? count : 0;
        state->consumed += count;
    }

    state->position += count;
    return count;
}

SNDFILE *flac_pipe_open(flac_pipe *state, SF_INFO *info)
{
    for (ssize_t count = 1; count > 0 && state->consumed < FLAC_PIPE_MEMORY;) {
        count = read(STDIN_FILENO, state->start + state->consumed,
                     (size_t)(FLAC_PIPE_MEMORY - state->consumed));
        state->consumed += count > 0 ? count : 0;
    }

    SF_VIRTUAL_IO functions = {
        .get_filelen = give_length,
        .seek = move_to,
        .read = give_bytes,
        .tell = give_position,
    };
    return sf_open_virtual(&functions, SFM_READ, info, state);
}
