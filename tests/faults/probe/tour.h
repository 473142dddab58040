/*
 * A tour uses the library as a host does, in steps, and sums up all results in a digest. A step
 * that has failed can be taken again, on the handles as the failure left them.
 */
#ifndef TESTS_FAULTS_TOUR_H
#define TESTS_FAULTS_TOUR_H

#include "runnel/card.h"
#include "tests/faults/probe/case.h"
#include "tests/support/heap.h"

typedef struct {
    const fault_case *subject;
    int threads;
    rn_thread_pool *pool;  /* the caller's, or NULL for the model's own */
    int64_t quantum;       /* each has a streaming plan of its own, and all give the same bits */
    const rn_model *model; /* `loaded`, or another tour's */
    uint64_t digest;

    test_allocator counts;
    rn_options *options;
    rn_card *card;
    rn_model *loaded;
    rn_session *session;
    rn_stream_options *stream_options;
    rn_stream *stream;
    rn_stream *clone;
    rn_scope *scope;
} tour;

/* A list of steps ends with {0}. */
typedef struct {
    const char *name;
    rn_status (*take)(tour *trip);
} tour_step;

/* clang-format off */
#define STEP(function) {#function, function}
/* clang-format on */

/*
 * Loading the case's model, and then using it. If the model has the metadata "axis" its first input
 * is streamed too, and with "state" its second output is that input's next value.
 */
extern const tour_step tour_loading[];
extern const tour_step tour_using[];

/* The rest of the public API, for a case that has a card. Each step needs only the options. */
extern const tour_step tour_making[];

/* A failure leaves the digest as it was. */
rn_status tour_try(tour *trip, const tour_step *step);

/* Takes steps that must succeed, and returns the digest of their results alone. */
uint64_t tour_take(tour *trip, const tour_step *steps);

/* Loads, uses and closes, and returns the digest of the use. */
uint64_t tour_whole(const fault_case *subject, int threads);

/* Gives up if it cannot be made. */
rn_thread_pool *tour_create_pool(int threads);

/* Frees every handle. All that the host's allocator gave must then be back. */
void tour_close(tour *trip);

/* Gives up unless the digests are the same. */
void tour_compare(const tour *trip, uint64_t actual, uint64_t expected);

void tour_note(tour *trip, const void *bytes, size_t size);
void tour_note_tensor(tour *trip, const rn_tensor *tensor);

#endif
