/* Counting the readers of made constants. A view shares its source's bytes, so addresses count. */
#include "ops/model/readers.h"

#include "runtime/tensor/indirect.h"

#include <stdlib.h>

typedef struct rn_reader_count {
    uintptr_t start;
    size_t size;
    rn_loose *memory;
    size_t readers;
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

static void count_graph(rn_readers *readers, const rn_graph *graph)
{
    for (const rn_node *node = graph->first; node != NULL; node = node->next) {
        count_values(readers, node->inputs, rn_node_use_count(node));
        count_values(readers, node->outputs, node->output_count);

        for (int i = 0; i < node->body_count; i++) {
            count_graph(readers, node->bodies[i]);
        }
    }
}

rn_status rn_readers_count(rn_readers *readers, rn_graph *graph, rn_arena *work)
{
    *readers = (rn_readers){.arena = graph->arena};
    for (const rn_loose *loose = graph->arena->loose; loose != NULL; loose = loose->next) {
        readers->length++;
    }

    readers->counts = RN_ARENA_NEW(work, reader_count, readers->length);
    if (readers->counts == NULL) {
        return RN_FAIL_MEMORY();
    }

    reader_count *next = readers->counts;
    for (rn_loose *loose = graph->arena->loose; loose != NULL; loose = loose->next) {
        *next++ = (reader_count){(uintptr_t)loose->bytes, loose->size, .memory = loose};
    }
    qsort(readers->counts, readers->length, sizeof(reader_count), compare_starts);

    count_graph(readers, graph);
    for (size_t i = 0; i < readers->length; i++) {
        if (readers->counts[i].readers == 0) {
            rn_arena_release_loose(readers->arena, readers->counts[i].memory);
        }
    }
    return RN_OK;
}

bool rn_readers_leave(rn_readers *readers, const rn_fact *constant)
{
    reader_count *count = count_of(readers, constant);
    if (count == NULL || count->readers == 0) {
        return false;
    }

    if (--count->readers == 0) {
        rn_arena_release_loose(readers->arena, count->memory);
    }
    return true;
}
