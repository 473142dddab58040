/*
 * Spreading a hop's work over the pushes of the next hop.
 *
 * Pushed frames wait in their input's buffer, past its count, until they complete a hop. The hop is
 * then *released* to the stages, and each later push takes the sweep as far, by cost, as the next
 * hop has come. The sweep is a row of *chores*: the stages, or the nodes of a model that runs in
 * steps. Their costs are measured at the open, so no push reads a clock.
 */
#ifndef RN_STREAM_SPREAD_H
#define RN_STREAM_SPREAD_H

#include "runnel/stream.h"
#include "runtime/stream/plan/position.h"

typedef struct {
    int64_t cost;      /* nanoseconds for one hop */
    bool is_divisible; /* its operator accepts parts */
} rn_chore;

/* All zeros in a stream whose work is not spread. */
typedef struct {
    rn_chore *chores;
    int chore_count;
    int64_t total_cost;

    int64_t *waiting; /* for each input, the frames that are pushed but not released */
    int64_t released; /* where the latest hop ended, in frames of the signal */

    /* Where the sweep has paused. With nothing to do, `chore` is past the last. */
    int chore;
    int part;
    int64_t cost_behind; /* of the earlier chores */
    rn_span segment;
    bool is_bound; /* the paused call still points at its frames */
    size_t task;   /* in steps, the place in the executor's schedule */
} rn_spread;

/* Sets up a stream whose stages are open. A clone takes its costs from `source`. */
RN_MUST_CHECK rn_status rn_spread_open(rn_stream *stream, const rn_stream *source);

/* Goes to the start of a signal, or to the point that `source` has reached if that is not NULL. */
void rn_spread_restart(rn_stream *stream, const rn_stream *source);

/* The push of such a stream. */
RN_MUST_CHECK rn_status rn_spread_push(rn_stream *stream, size_t input, const void *frames,
                                       size_t count, size_t *taken);

/* Does the work of a hop that has just been released, and keeps the least cost of each chore. */
RN_MUST_CHECK rn_status rn_spread_measure(rn_stream *stream, bool is_first);

/* At the end of the signal: finishes the hop's work, and releases all that waits. */
RN_MUST_CHECK rn_status rn_spread_release_all(rn_stream *stream);

/* Forgets a paused sweep, for one who sweeps in full. A chore has no effect until it ends. */
static inline void rn_spread_abandon(rn_spread *spread)
{
    spread->chore = spread->chore_count;
    spread->part = 0;
}

#endif
