/* Takes the steps of a tour, and keeps its digest. */
#include "tests/faults/probe/tour.h"

void tour_note(tour *trip, const void *bytes, size_t size)
{
    const uint64_t fnv_prime = 0x100000001B3U;
    for (size_t i = 0; i < size; i++) {
        trip->digest = (trip->digest ^ ((const unsigned char *)bytes)[i]) * fnv_prime + 1;
    }
}

void tour_note_tensor(tour *trip, const rn_tensor *tensor)
{
    tour_note(trip, rn_tensor_shape(tensor), (size_t)rn_tensor_rank(tensor) * sizeof(int64_t));

    if (rn_tensor_dtype(tensor) == RN_STRING) {
        const rn_string *strings = rn_tensor_data(tensor);
        for (size_t i = 0; i < rn_tensor_count(tensor); i++) {
            tour_note(trip, strings[i].bytes, strings[i].length);
        }
    } else if (rn_tensor_item(tensor, 0) != NULL) {
        for (size_t i = 0; i < rn_tensor_count(tensor); i++) {
            tour_note_tensor(trip, rn_tensor_item(tensor, i));
        }
    } else {
        tour_note(trip, rn_tensor_data(tensor), rn_tensor_bytes(tensor));
    }
}

rn_status tour_try(tour *trip, const tour_step *step)
{
    uint64_t before = trip->digest;
    rn_status status = step->take(trip);
    if (status != RN_OK) {
        trip->digest = before;
    }
    return status;
}

uint64_t tour_take(tour *trip, const tour_step *steps)
{
    trip->digest = 0;
    for (const tour_step *step = steps; step->name != NULL; step++) {
        if (tour_try(trip, step) != RN_OK) {
            give_up("%s: %s: %s", trip->subject->folder, step->name, rn_last_error());
        }
    }
    return trip->digest;
}

uint64_t tour_whole(const fault_case *subject, int threads)
{
    tour trip = {.subject = subject, .threads = threads};
    tour_take(&trip, tour_loading);
    tour_take(&trip, tour_using);
    tour_close(&trip);
    return trip.digest;
}

rn_thread_pool *tour_create_pool(int threads)
{
    rn_thread_pool *pool = NULL;
    if (rn_thread_pool_create(threads, &pool) != RN_OK) {
        give_up("%s", rn_last_error());
    }
    return pool;
}

void tour_close(tour *trip)
{
    rn_scope_free(trip->scope);
    rn_stream_close(trip->clone);
    rn_stream_close(trip->stream);
    rn_stream_options_free(trip->stream_options);
    rn_session_free(trip->session);
    rn_model_free(trip->loaded);
    rn_card_free(trip->card);
    rn_options_free(trip->options);

    if (trip->counts.releases != trip->counts.allocations) {
        give_up("%s: %zu blocks were allocated, and %zu released", trip->subject->folder,
                (size_t)trip->counts.allocations, (size_t)trip->counts.releases);
    }
}

void tour_compare(const tour *trip, uint64_t actual, uint64_t expected)
{
    if (actual != expected) {
        give_up("%s: the results differ from those without a fault", trip->subject->folder);
    }
}
