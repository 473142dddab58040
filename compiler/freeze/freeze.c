/* Finding all that a root leads to, and merging what overlaps. */
#include "compiler/freeze/freeze.h"

#include "runtime/base/table.h"

#include <stdlib.h>
#include <string.h>

/* What one pointer leads to. */
typedef struct sighting {
    rn_frozen_object object;
    size_t stated_size; /* without a flexible array */
    struct sighting *next;
} sighting;

typedef struct {
    rn_members members; /* first, so that its callback can find the rest */
    rn_arena *arena;
    rn_frozen_list records;
    rn_table seen;
    sighting *first;
    sighting **end;
    size_t count;
    sighting *current;
    bool lacks_memory;
} walk;

static bool is_before(const char *one, const char *other)
{
    return (uintptr_t)one < (uintptr_t)other;
}

/* How many objects of a list start at or before `address`. */
static size_t count_up_to(const rn_frozen_list *list, const char *address)
{
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (is_before(address, list->at[middle].address)) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

/* The object that holds `address`, or that ends there. */
static const rn_frozen_object *find(const rn_frozen_list *list, const char *address)
{
    size_t count = count_up_to(list, address);
    const rn_frozen_object *last = count > 0 ? &list->at[count - 1] : NULL;
    return last != NULL && !is_before(last->address + last->size, address) ? last : NULL;
}

/* Of objects that start together, the outermost comes first. */
static int compare_addresses(const void *one, const void *other)
{
    const rn_frozen_object *left = one;
    const rn_frozen_object *right = other;
    if (left->address != right->address) {
        return is_before(left->address, right->address) ? -1 : 1;
    }
    if (left->size != right->size) {
        return left->size > right->size ? -1 : 1;
    }
    return (left->first_seen > right->first_seen) - (left->first_seen < right->first_seen);
}

static rn_status list_records(const rn_frozen *frozen, rn_arena *arena, rn_frozen_list *list)
{
    size_t count = 0;
    for (size_t i = 0; i < RN_COUNT_OF(frozen->packed) && frozen->packed[i] != NULL; i++) {
        for (const rn_arena_record *each = frozen->packed[i]->records; each != NULL;
             each = each->next) {
            count++;
        }
    }

    list->at = RN_ARENA_NEW(arena, rn_frozen_object, count);
    if (list->at == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (size_t i = 0; i < RN_COUNT_OF(frozen->packed) && frozen->packed[i] != NULL; i++) {
        for (const rn_arena_record *each = frozen->packed[i]->records; each != NULL;
             each = each->next) {
            list->at[list->count++] = (rn_frozen_object){each->memory, .size = each->size};
        }
    }

    qsort(list->at, list->count, sizeof *list->at, compare_addresses);
    return RN_OK;
}

static bool is_same_sighting(const void *item, const void *key)
{
    const sighting *seen = item;
    const rn_frozen_object *object = key;
    return seen->object.address == object->address && seen->object.type == object->type &&
           seen->stated_size == object->size;
}

static void add_sighting(walk *state, rn_frozen_object object)
{
    uint64_t hash = rn_hash(object.size, (const void *)&object.address, sizeof object.address);
    if (object.size == 0 || rn_table_find(&state->seen, hash, is_same_sighting, &object) != NULL) {
        return;
    }

    sighting *added = RN_ARENA_NEW(state->arena, sighting, 1);
    if (added == NULL || !rn_table_add(&state->seen, state->arena, hash, added)) {
        state->lacks_memory = true;
        return;
    }

    object.first_seen = state->count++;
    *added = (sighting){object, .stated_size = object.size};
    *state->end = added;
    state->end = &added->next;
}

static void follow(walk *state, const rn_member *pointer)
{
    const char *target = rn_member_target(pointer);
    const rn_type *type = pointer->type;
    if (target == NULL) {
        return;
    }
    if (type->kind != RN_TYPE_PACKED) {
        add_sighting(state, (rn_frozen_object){target, pointer->count * type->size, .type = type});
        return;
    }

    const rn_frozen_object *record = find(&state->records, target);
    if (record == NULL) {
        state->members.refusal = "its packed weights lie outside of what was prepared";
        return;
    }
    size_t rest = (size_t)(record->address + record->size - target);
    add_sighting(state,
                 (rn_frozen_object){target, rest, .type = &rn_bytes_type, .is_packed = true});
}

static void visit(rn_members *members, const rn_member *member)
{
    walk *state = (walk *)members;
    rn_frozen_object *object = &state->current->object;

    if (member->is_array) {
        const char *end = (const char *)member->address + member->count * member->size;
        if (is_before(object->address + object->size, end)) {
            object->size = (size_t)(end - object->address);
            object->is_flexible = true;
        }
    }
    if (member->kind == RN_TYPE_POINTER && !member->is_array) {
        follow(state, member);
    } else {
        rn_list_inside(members, member);
    }
}

static rn_status walk_all(walk *state, rn_frozen *frozen)
{
    const rn_type *type = frozen->root_type;
    add_sighting(state, (rn_frozen_object){frozen->root, type->size, .type = type});

    for (sighting *each = state->first; each != NULL; each = each->next) {
        const rn_frozen_object *object = &each->object;
        state->current = each;
        if (object->type != &rn_bytes_type) {
            rn_list_array(&state->members, NULL, object->address, object->type,
                          each->stated_size / object->type->size);
        }

        if (state->members.refusal != NULL) {
            frozen->refused = object->address;
            frozen->refused_type = object->type;
            return RN_FAIL(RN_UNSUPPORTED, "%s", state->members.refusal);
        }
    }
    return state->lacks_memory ? RN_FAIL_MEMORY() : RN_OK;
}

/* An object that starts within another is a member or an element of it, or a further stretch. */
static void merge_overlaps(rn_frozen_list *list)
{
    qsort(list->at, list->count, sizeof *list->at, compare_addresses);

    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const rn_frozen_object *next = &list->at[i];
        rn_frozen_object *last = kept > 0 ? &list->at[kept - 1] : NULL;

        if (last != NULL && is_before(next->address, last->address + last->size)) {
            last->size = RN_MAX(last->size, (size_t)(next->address - last->address) + next->size);
            last->first_seen = RN_MIN(last->first_seen, next->first_seen);
        } else {
            list->at[kept++] = *next;
        }
    }
    list->count = kept;
}

static int compare_sightings(const void *one, const void *other)
{
    size_t left = (*(const rn_frozen_object *const *)one)->first_seen;
    size_t right = (*(const rn_frozen_object *const *)other)->first_seen;
    return (left > right) - (left < right);
}

const rn_frozen_object **rn_frozen_in_order(const rn_frozen_list *list, rn_arena *arena)
{
    const rn_frozen_object **order = RN_ARENA_NEW(arena, const rn_frozen_object *, list->count);
    if (order != NULL) {
        for (size_t i = 0; i < list->count; i++) {
            order[i] = &list->at[i];
        }
        qsort((void *)order, list->count, sizeof *order, compare_sightings);
    }
    return order;
}

/* What lay on a multiple of the widest element does again, and a large run starts a cache line. */
static size_t next_offset(size_t end, const rn_frozen_object *object)
{
    const size_t widest = 8;
    size_t alignment = object->size >= RN_ALIGNMENT ? RN_ALIGNMENT : widest;
    return rn_size_round_up(end, alignment) + (uintptr_t)object->address % widest;
}

static rn_status gather(const walk *state, bool wants_bytes, rn_frozen_list *list)
{
    *list = (rn_frozen_list){.at = RN_ARENA_NEW(state->arena, rn_frozen_object, state->count)};
    if (list->at == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (const sighting *each = state->first; each != NULL; each = each->next) {
        if ((each->object.type == &rn_bytes_type) == wants_bytes) {
            list->at[list->count++] = each->object;
        }
    }
    merge_overlaps(list);

    const rn_frozen_object **order = rn_frozen_in_order(list, state->arena);
    if (order == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (size_t i = 0; i < list->count; i++) {
        rn_frozen_object *object = &list->at[order[i] - list->at];
        object->offset = next_offset(list->size, object);
        list->size = object->offset + object->size;
    }
    return RN_OK;
}

rn_status rn_freeze(rn_frozen *frozen, rn_arena *arena)
{
    if (!RN_FREEZES) {
        return RN_FAIL(RN_UNSUPPORTED, "this build cannot freeze models: set RUNNEL_CACHE=ON");
    }

    walk state = {
        .members = {.visit = visit,
                    .is_only_run = frozen->is_only_run,
                    .attribute_graph = frozen->attribute_graph},
        .arena = arena,
        .end = &state.first,
    };

    RN_TRY(list_records(frozen, arena, &state.records));
    RN_TRY(walk_all(&state, frozen));
    RN_TRY(gather(&state, false, &frozen->objects));
    return gather(&state, true, &frozen->bytes);
}

const rn_frozen_object *rn_frozen_target(const rn_frozen *frozen, const rn_member *pointer)
{
    rn_type_kind kind = pointer->type->kind;
    bool is_bytes = kind == RN_TYPE_BYTES || kind == RN_TYPE_PACKED;
    return find(is_bytes ? &frozen->bytes : &frozen->objects, rn_member_target(pointer));
}

rn_member rn_frozen_elements(const rn_frozen_object *object)
{
    const rn_type *type = object->type;
    size_t count = object->is_flexible ? 1 : object->size / type->size;
    return (rn_member){NULL, object->address, type->kind, type->size, type, true, count};
}

void rn_frozen_copy_bytes(const rn_frozen *frozen, const rn_frozen_object *bytes, void *target)
{
    const rn_frozen_list *objects = &frozen->objects;
    const char *end = bytes->address + bytes->size;
    memcpy(target, bytes->address, bytes->size);

    for (size_t i = count_up_to(objects, bytes->address);
         i < objects->count && is_before(objects->at[i].address, end); i++) {
        const char *start = objects->at[i].address;
        memset((char *)target + (start - bytes->address), 0,
               RN_MIN(objects->at[i].size, (size_t)(end - start)));
    }
}
