/*
 * Refuses allocations. The heap is asked only when an arena's block is full, which may be at any
 * request to the arena. So those are refused too, through the linker's --wrap.
 */
#include "runtime/base/arena.h"
#include "tests/faults/probe/faults.h"

#include <execinfo.h>

enum {
    MOST_REQUESTS = 1 << 20,
    PLACE_SLOTS = 1 << 22,
    PLACE_DEPTH = 7, /* frames that tell one place from another, this file's included */
};

static struct {
    size_t requests;
    size_t first; /* the requests from `first` to `last` are refused, counted from 1 */
    size_t last;
    size_t refused;
    bool is_mapping;
} plan;

static bool is_place_known[PLACE_SLOTS];
static bool is_from_new_place[MOST_REQUESTS];

static void map_request(void)
{
    void *frames[PLACE_DEPTH];
    tour notes = {0};
    tour_note(&notes, frames, (size_t)backtrace(frames, PLACE_DEPTH) * sizeof frames[0]);

    bool *is_known = &is_place_known[notes.digest % PLACE_SLOTS];
    is_from_new_place[plan.requests % MOST_REQUESTS] = !*is_known;
    *is_known = true;
}

static bool refuses(void)
{
    plan.requests++;
    if (plan.is_mapping) {
        map_request();
    }

    bool is_refused = plan.requests >= plan.first && plan.requests <= plan.last;
    plan.refused += is_refused;
    return is_refused;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses) */
#define REFUSABLE(function, parameters, arguments)                                             \
    void *__real_##function parameters;                                                        \
    void *__wrap_##function parameters;                                                        \
    void *__wrap_##function parameters                                                         \
    {                                                                                          \
        return test_heap_refuses == refuses && refuses() ? NULL : __real_##function arguments; \
    }

REFUSABLE(rn_arena_allocate, (rn_arena * arena, size_t count, size_t size), (arena, count, size))
REFUSABLE(rn_arena_allocate_bulk, (rn_arena * arena, size_t size), (arena, size))
REFUSABLE(rn_arena_allocate_loose, (rn_arena * arena, size_t size), (arena, size))
REFUSABLE(rn_arena_copy_string, (rn_arena * arena, const char *string), (arena, string))
REFUSABLE(rn_arena_copy, (rn_arena * arena, const void *source, size_t count, size_t size),
          (arena, source, count, size))
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

/* False if the tour was left at a failure, which a lasting shortage calls for. */
static bool endure(tour *trip, const tour_step *steps)
{
    for (const tour_step *step = steps; step->name != NULL; step++) {
        size_t refused_before = plan.refused;
        rn_status status = tour_try(trip, step);

        if (status == RN_OUT_OF_MEMORY && plan.refused > refused_before) {
            if (plan.last > plan.first) {
                return false;
            }
            status = tour_try(trip, step);
        }
        if (status != RN_OK) {
            give_up("%s: %s, with allocation %zu refused: status %d, %s", trip->subject->folder,
                    step->name, plan.first, (int)status, rn_last_error());
        }
    }
    return true;
}

/* The steps of one tour: two lists, one after the other. */
typedef struct {
    const tour_step *opening;
    const tour_step *rest;
} route;

/* False if the tour did not reach its end. */
static bool take_short_of_memory(tour *trip, route steps, size_t first, size_t last)
{
    plan.requests = 0;
    plan.first = first;
    plan.last = last;

    test_heap_refuses = refuses;
    bool is_whole = endure(trip, steps.opening) && endure(trip, steps.rest);
    tour_close(trip);
    test_heap_refuses = NULL;
    return is_whole;
}

static size_t refuse_along(const fault_case *subject, route steps, bool only_new)
{
    /* The first tour also loads what a process loads once: libraries, and the unwinder. */
    const tour start = {.subject = subject, .threads = 1};
    tour clean = start;
    take_short_of_memory(&clean, steps, 0, 0);
    map_request();

    tour mapped = start;
    plan.is_mapping = true;
    take_short_of_memory(&mapped, steps, 0, 0);
    plan.is_mapping = false;

    size_t request_count = plan.requests;
    size_t count = 0;
    for (size_t request = 1; request <= request_count; request++) {
        if (only_new && !is_from_new_place[request % MOST_REQUESTS]) {
            continue;
        }

        const size_t ends[] = {request, SIZE_MAX};
        for (size_t i = 0; i < 2; i++) {
            tour trip = start;
            if (take_short_of_memory(&trip, steps, request, ends[i]) &&
                trip.digest != clean.digest) {
                give_up("%s: with allocation %zu refused, the results differ", subject->folder,
                        request);
            }
        }
        count++;
    }
    return count;
}

/* Short tours are quicker, since each is taken again for every request in it. */
static size_t refuse_allocations(const fault_case *subject, bool only_new)
{
    size_t count = refuse_along(subject, (route){tour_loading, tour_using}, only_new);

    const tour_step only_options[] = {tour_loading[0], {0}};
    for (const tour_step *step = tour_making; subject->has_card && step->name != NULL; step++) {
        count += refuse_along(subject, (route){only_options, (tour_step[]){*step, {0}}}, only_new);
    }
    return count;
}

size_t refuse_each_allocation(const fault_case *subject)
{
    return refuse_allocations(subject, false);
}

size_t refuse_new_allocations(const fault_case *subject)
{
    return refuse_allocations(subject, true);
}
