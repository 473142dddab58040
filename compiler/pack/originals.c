/* Finding the weights in a source's files, discarding them, and restoring them. */
#include "compiler/pack/originals.h"

#include "runtime/graph/op.h"

#include <stdlib.h>
#include <string.h>

/* A file sorts ahead of a tensor that starts where it does. */
typedef enum {
    EXTENT_FILE,
    EXTENT_WEIGHT,
    EXTENT_ATTRIBUTE, /* which an operator may read at any time */
} extent_kind;

typedef struct {
    const unsigned char *start;
    const unsigned char *end;
    extent_kind kind;
} extent;

/* It is filled twice: once to count the extents, while `at` is NULL, and once to list them. */
typedef struct {
    extent *at;
    size_t count;
} extent_list;

static void add_extent(extent_list *list, const void *bytes, size_t size, extent_kind kind)
{
    if (size > 0 && list->at != NULL) {
        list->at[list->count] = (extent){bytes, (const unsigned char *)bytes + size, kind};
    }
    list->count += size > 0;
}

static void add_graph(extent_list *list, const rn_source_graph *graph);

static void add_attrs(extent_list *list, const rn_attr *attrs, size_t count, extent_kind kind)
{
    for (size_t i = 0; i < count; i++) {
        if (attrs[i].kind == RN_ATTR_KIND_TENSOR) {
            add_extent(list, attrs[i].tensor->data, rn_tensor_bytes(attrs[i].tensor), kind);
        } else if (attrs[i].kind == RN_ATTR_KIND_GRAPH) {
            add_graph(list, attrs[i].graph);
        }
    }
}

static void add_graph(extent_list *list, const rn_source_graph *graph)
{
    for (size_t i = 0; i < graph->weight_count; i++) {
        const rn_tensor *tensor = &graph->weights[i].tensor;
        add_extent(list, tensor->data, rn_tensor_bytes(tensor), EXTENT_WEIGHT);
    }

    for (size_t i = 0; i < graph->node_count; i++) {
        const rn_source_node *node = &graph->nodes[i];
        bool is_constant = node->domain[0] == '\0' && strcmp(node->type, "Constant") == 0;
        add_attrs(list, node->attrs, node->attr_count,
                  is_constant ? EXTENT_WEIGHT : EXTENT_ATTRIBUTE);
    }
}

static void add_source(extent_list *list, const rn_source *source)
{
    for (const rn_source_file *file = source->files; file != NULL; file = file->next) {
        add_extent(list, file->mapping.bytes, file->mapping.size, EXTENT_FILE);
    }
    for (size_t i = 0; i < source->function_count; i++) {
        const rn_source_function *function = &source->functions[i];
        add_attrs(list, function->defaults, function->default_count, EXTENT_ATTRIBUTE);
        add_graph(list, &function->body);
    }
    add_graph(list, &source->graph);
}

static int compare_extents(const void *one, const void *other)
{
    const extent *left = one;
    const extent *right = other;
    if (left->start != right->start) {
        return (uintptr_t)left->start < (uintptr_t)right->start ? -1 : 1;
    }
    return (int)left->kind - (int)right->kind;
}

static rn_mapping between(const unsigned char *start, const unsigned char *end)
{
    return (rn_mapping){start, start < end ? (size_t)(end - start) : 0};
}

/* Takes a file, and the sorted tensors that lie in it. External data may overlap. */
static void survey_file(rn_originals *originals, extent file, const extent *tensors, size_t count)
{
    const unsigned char *used_up_to = file.start;

    for (size_t i = 0; i < count; i++) {
        rn_mapping bytes = between(tensors[i].start, tensors[i].end);
        bool is_alone = tensors[i].start >= used_up_to &&
                        (i + 1 == count || tensors[i + 1].start >= tensors[i].end);

        if (is_alone && tensors[i].kind == EXTENT_WEIGHT &&
            rn_mapping_whole_pages(bytes).size > 0) {
            originals->list[originals->count++] = (rn_original){.extent = bytes};
        }

        rn_source_discard(originals->source, between(used_up_to, tensors[i].start));
        used_up_to = RN_MAX(used_up_to, tensors[i].end);
    }
    rn_source_discard(originals->source, between(used_up_to, file.end));
}

static void survey_files(rn_originals *originals, const extent_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->at[i].kind != EXTENT_FILE) {
            continue;
        }

        size_t end = i + 1;
        while (end < list->count && (uintptr_t)list->at[end].start < (uintptr_t)list->at[i].end) {
            end++;
        }
        survey_file(originals, list->at[i], &list->at[i + 1], end - i - 1);
    }
}

rn_status rn_originals_find(rn_originals *originals, rn_source *source)
{
    *originals = (rn_originals){.source = source};
    if (source->maps_files || source->files == NULL) {
        return RN_OK;
    }

    extent_list counted = {0};
    add_source(&counted, source);

    rn_arena work = {.allocator = source->arena.allocator};
    extent_list list = {.at = RN_ARENA_NEW(&work, extent, counted.count)};
    originals->list = RN_ARENA_NEW(&source->arena, rn_original, counted.count);

    bool has_memory = list.at != NULL && originals->list != NULL;
    if (has_memory) {
        add_source(&list, source);
        qsort(list.at, list.count, sizeof(extent), compare_extents);
        survey_files(originals, &list);
    }

    rn_arena_release(&work);
    return has_memory ? RN_OK : RN_FAIL_MEMORY();
}

void rn_originals_discard(rn_originals *originals, rn_original *original)
{
    bool can_be_restored = original->packed != NULL || original->copy != NULL;
    if (can_be_restored && !original->must_stay && !original->is_discarded) {
        original->is_discarded = true;
        rn_source_discard(originals->source, original->extent);
    }
}

static rn_status write_original(const rn_original *original, const rn_machine *machine)
{
    void *target = (void *)original->extent.bytes;
    if (original->copy != NULL) {
        memcpy(target, original->copy, original->extent.size);
        return RN_OK;
    }

    rn_prepare ctx = *original->packed;
    ctx.machine = machine;
    RN_TRY(ctx.op->packer->unpack(&ctx, original->input, target));
    return rn_workers_check(machine->workers);
}

rn_status rn_originals_restore(rn_originals *originals, const rn_machine *machine)
{
    for (size_t i = 0; i < originals->count; i++) {
        rn_original *original = &originals->list[i];
        if (original->is_discarded) {
            RN_TRY(rn_source_reclaim(originals->source, original->extent));
            original->is_discarded = false;
        }

        /* A process that was forked during a build may hold any of these half restored. */
        if (!original->must_stay) {
            RN_TRY(write_original(original, machine));
        }
    }
    return RN_OK;
}

void rn_originals_keep_rest(rn_originals *originals)
{
    for (size_t i = 0; i < originals->count; i++) {
        originals->list[i].must_stay = !originals->list[i].is_discarded;
    }
}

void rn_originals_discard_rest(rn_originals *originals)
{
    for (size_t i = 0; i < originals->count; i++) {
        rn_originals_discard(originals, &originals->list[i]);
    }
}
