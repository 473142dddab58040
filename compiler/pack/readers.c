/* Counting the readers of constants. A view shares its source's bytes, so addresses count. */
#include "compiler/pack/readers.h"

#include "runtime/tensor/indirect.h"

#include <stdlib.h>

typedef struct rn_reader_count {
    uintptr_t start;
    size_t size;
    size_t readers;

    /* One of these is NULL. */
    rn_loose *made;
    rn_original *original;
} reader_count;

static int compare_starts(const void *one, const void *other)
{
    uintptr_t left = ((const reader_count *)one)->start;
    uintptr_t right = ((const reader_count *)other)->start;
    return (left > right) - (left < right);
}

static int compare_address(const void *address, const void *item)
{
    const reader_count *count = item;
    if ((uintptr_t)address < count->start) {
        return -1;
    }
    return (uintptr_t)address - count->start >= count->size;
}

/* NULL for contents that lie elsewhere. */
static reader_count *count_of(const rn_readers *readers, const rn_fact *fact)
{
    if (fact->data == NULL) {
        return NULL;
    }
    return bsearch(fact->data, readers->counts, readers->length, sizeof(reader_count),
                   compare_address);
}

static void count_values(rn_readers *readers, rn_value *const *values, int value_count)
{
    for (int i = 0; i < value_count; i++) {
        if (values[i] == NULL) {
            continue;
        }

        const rn_fact *fact = &values[i]->fact;
        reader_count *count = count_of(readers, fact);
        if (count != NULL) {
            count->readers++;
        }

        /* A constant container may point into any of them, so all must stay. */
        if (fact->data != NULL && rn_dtype_is_indirect(fact->dtype) && fact->dtype != RN_STRING) {
            readers->length = 0;
        }
    }
}

/* A body that knows the contents of a capture reads its own value, and not its node's input. */
static void count_captures(rn_readers *readers, const rn_node *node, const rn_graph *body)
{
    rn_value *const *outer = node->inputs + node->input_count + body->first_capture;
    rn_value *const *inner = body->inputs + body->input_count - body->capture_count;

    for (int i = 0; i < body->capture_count; i++) {
        if (inner[i]->fact.data == NULL) {
            count_values(readers, &outer[i], 1);
        }
    }
}

static void count_graph(rn_readers *readers, const rn_graph *graph)
{
    for (const rn_node *node = graph->first; node != NULL; node = node->next) {
        count_values(readers, node->inputs, node->input_count);
        count_values(readers, node->outputs, node->output_count);

        for (int i = 0; i < node->body_count; i++) {
            count_captures(readers, node, node->bodies[i]);
            count_graph(readers, node->bodies[i]);
        }
    }
}

static void let_go(rn_readers *readers, const reader_count *count)
{
    if (count->made != NULL) {
        rn_arena_release_loose(readers->arena, count->made);
    } else {
        rn_originals_discard(readers->originals, count->original);
    }
}

static rn_status list_counts(rn_readers *readers, rn_arena *work)
{
    readers->length = readers->originals->count;
    for (const rn_loose *loose = readers->arena->loose; loose != NULL; loose = loose->next) {
        readers->length++;
    }

    readers->counts = RN_ARENA_NEW(work, reader_count, readers->length);
    if (readers->counts == NULL) {
        return RN_FAIL_MEMORY();
    }

    reader_count *next = readers->counts;
    for (rn_loose *loose = readers->arena->loose; loose != NULL; loose = loose->next) {
        *next++ = (reader_count){(uintptr_t)loose->bytes, loose->size, .made = loose};
    }
    for (size_t i = 0; i < readers->originals->count; i++) {
        rn_original *original = &readers->originals->list[i];
        rn_mapping extent = original->extent;
        *next++ = (reader_count){(uintptr_t)extent.bytes, extent.size, .original = original};
    }

    qsort(readers->counts, readers->length, sizeof(reader_count), compare_starts);
    return RN_OK;
}

rn_status rn_readers_count(rn_readers *readers, rn_graph *graph, rn_originals *originals,
                           rn_arena *work)
{
    *readers = (rn_readers){.arena = graph->arena, .originals = originals};
    RN_TRY(list_counts(readers, work));

    count_graph(readers, graph);
    for (size_t i = 0; i < readers->length; i++) {
        if (readers->counts[i].readers == 0) {
            let_go(readers, &readers->counts[i]);
        }
    }
    return RN_OK;
}

rn_original *rn_readers_new_original(const rn_readers *readers, const rn_fact *constant)
{
    const reader_count *count = count_of(readers, constant);
    rn_original *original = count != NULL ? count->original : NULL;

    bool is_new = original != NULL && !original->must_stay && original->packed == NULL &&
                  original->copy == NULL;
    return is_new && rn_fact_bytes(constant) == count->size ? original : NULL;
}

bool rn_readers_leave(rn_readers *readers, const rn_fact *constant)
{
    reader_count *count = count_of(readers, constant);
    if (count == NULL || count->readers == 0) {
        return false;
    }

    if (--count->readers == 0) {
        let_go(readers, count);
    }
    return count->made != NULL;
}
