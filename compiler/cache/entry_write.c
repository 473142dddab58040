/* Laying a frozen model out as an entry, and writing it. */
#include "compiler/cache/described.h"
#include "compiler/cache/entry.h"
#include "compiler/freeze/freeze.h"
#include "runtime/os/float_mode.h"

#include <string.h>

enum {
    /* The system keeps a file that is written in such pieces in huge pages, which map quickly. */
    PIECE_SIZE = 2 * 1024 * 1024,

    LARGEST_SMALL_RUN = 4096,
};

/* The coarsest dates, those of FAT, are even seconds. */
static const int64_t date_step_ns = 2000000000;

/* The order of the bytes, which keeps those that are seldom read out of memory. */
typedef enum {
    SECTION_SMALL,
    SECTION_PACKED,
    SECTION_OTHER,
    SECTION_COUNT,
} section;

typedef struct {
    rn_members members; /* first, so that its callback can find the rest */
    rn_arena *arena;
    rn_entry_root root;
    rn_frozen frozen;
    const rn_frozen_object **runs; /* of bytes, in the order of the walk */

    rn_entry_header header;
    char *head; /* the file up to the end of the relocations; NULL while those are counted */
    size_t relocations_end;
    const rn_frozen_object *current;

    const rn_file_draft *draft;
    char *piece;
    size_t written; /* the piece included */
} writer;

static rn_status keep_notes(writer *state, const rn_graph *graph)
{
    for (int i = 0; i < graph->value_count; i++) {
        rn_kept_note note = {graph->values[i], .next = state->root.notes};
        note.transposed = (rn_transposed *)rn_value_transposed(note.value);
        if (note.transposed == NULL) {
            continue;
        }

        state->root.notes = rn_arena_copy(state->arena, &note, 1, sizeof note);
        if (state->root.notes == NULL) {
            return RN_FAIL_MEMORY();
        }
    }

    for (const rn_node *node = graph->first; node != NULL; node = node->next) {
        for (int i = 0; i < node->body_count; i++) {
            RN_TRY(keep_notes(state, node->bodies[i]));
        }
    }
    return RN_OK;
}

static void *place_of(const writer *state, const void *address)
{
    return state->head + state->current->offset + ((const char *)address - state->current->address);
}

static rn_relocation_kind encode(const writer *state, const rn_member *pointer, uintptr_t *number)
{
    const char *target = rn_member_target(pointer);
    if (pointer->type == &rn_kernels_type) {
        return RN_TO_KERNELS;
    }
    if (pointer->type == &rn_operator_type) {
        *number = (uintptr_t)((const rn_op *)target)->id;
        return RN_TO_OPERATOR;
    }

    /* A pointer to no elements may lead anywhere, and so leads to the header. */
    const rn_frozen_object *object = rn_frozen_target(&state->frozen, pointer);
    if (object == NULL) {
        return RN_TO_BYTES;
    }
    *number = object->offset + (size_t)(target - object->address);
    return object->type == &rn_bytes_type ? RN_TO_BYTES : RN_TO_OBJECT;
}

static void copy_pointer(writer *state, const rn_member *pointer)
{
    if (state->head != NULL) {
        uintptr_t *place = place_of(state, pointer->address);
        uint32_t relocation = (uint32_t)((char *)place - state->head);
        relocation += encode(state, pointer, place);
        memcpy(state->head + state->relocations_end, &relocation, sizeof relocation);
    }
    state->relocations_end += sizeof(uint32_t);
}

static void visit(rn_members *members, const rn_member *member)
{
    writer *state = (writer *)members;

    if (member->kind == RN_TYPE_STRUCT || (member->kind == RN_TYPE_POINTER && member->is_array)) {
        rn_list_inside(members, member);
    } else if (member->kind == RN_TYPE_POINTER) {
        if (rn_member_target(member) != NULL) {
            copy_pointer(state, member);
        }
    } else if (state->head != NULL) {
        size_t count = member->is_array ? member->count : 1;
        memcpy(place_of(state, member->address), member->address, count * member->size);
    }
}

static void copy_objects(writer *state)
{
    state->relocations_end = (size_t)state->header.objects_end;
    for (size_t i = 0; i < state->frozen.objects.count; i++) {
        state->current = &state->frozen.objects.at[i];
        rn_member elements = rn_frozen_elements(state->current);
        rn_list_inside(&state->members, &elements);
    }
}

/* Puts an object at the first offset from `*end` on that is as aligned as its address. */
static void place(const rn_frozen_object *object, size_t *end)
{
    bool is_bulk = object->type == &rn_bytes_type && object->size >= RN_ALIGNMENT;
    size_t alignment = is_bulk ? RN_ALIGNMENT : alignof(max_align_t);

    size_t offset = *end + ((uintptr_t)object->address - *end) % alignment;
    ((rn_frozen_object *)object)->offset = offset;
    *end = rn_size_add(offset, object->size);
}

static section section_of(const rn_frozen_object *run)
{
    if (run->is_packed) {
        return SECTION_PACKED;
    }
    return run->size <= LARGEST_SMALL_RUN ? SECTION_SMALL : SECTION_OTHER;
}

static rn_status lay_out(writer *state)
{
    rn_entry_header *header = &state->header;
    const rn_frozen_object **objects = rn_frozen_in_order(&state->frozen.objects, state->arena);
    state->runs = rn_frozen_in_order(&state->frozen.bytes, state->arena);
    if (objects == NULL || state->runs == NULL) {
        return RN_FAIL_MEMORY();
    }

    size_t end = sizeof *header;
    for (size_t i = 0; i < state->frozen.objects.count; i++) {
        place(objects[i], &end);
    }
    header->root = objects[0]->offset;
    header->objects_end = end;

    copy_objects(state);
    header->relocations_end = state->relocations_end;
    end = state->relocations_end;

    for (section each = 0; each < SECTION_COUNT; each++) {
        for (size_t i = 0; i < state->frozen.bytes.count; i++) {
            if (section_of(state->runs[i]) == each) {
                place(state->runs[i], &end);
            }
        }
    }
    header->file_size = end;

    bool fits = header->objects_end <= INT32_MAX && end <= PTRDIFF_MAX;
    return fits ? RN_OK : RN_FAIL(RN_UNSUPPORTED, "it is too large for an entry");
}

static rn_status make_head(writer *state)
{
    const rn_executable *main = state->root.compiled->model.main;
    RN_TRY(keep_notes(state, main->graph));

    state->frozen = (rn_frozen){
        .root = &state->root,
        .root_type = &rn_entry_root_type,
        .attribute_graph = state->members.attribute_graph,
        .packed = {&main->packed},
    };
    RN_TRY(rn_freeze(&state->frozen, state->arena));
    RN_TRY(lay_out(state));

    rn_entry_header *start = rn_arena_allocate(state->arena, state->relocations_end, 1);
    if (start == NULL) {
        return RN_FAIL_MEMORY();
    }
    state->head = (char *)start;
    copy_objects(state);

    *start = state->header;
    start->checksum = rn_entry_checksum(start);
    return RN_OK;
}

/* Adds bytes to the file, or zeros if they are NULL. */
static bool put(writer *state, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t filled = state->written % PIECE_SIZE;
        size_t count = RN_MIN(size - done, PIECE_SIZE - filled);
        if (bytes != NULL) {
            memcpy(state->piece + filled, bytes + done, count);
        } else {
            memset(state->piece + filled, 0, count);
        }

        done += count;
        state->written += count;
        bool is_full = filled + count == PIECE_SIZE || state->written == state->header.file_size;
        if (is_full && !rn_file_draft_write(state->draft, state->piece, filled + count)) {
            return false;
        }
    }
    return true;
}

static bool put_all(writer *state)
{
    bool ok = put(state, state->head, state->relocations_end);

    for (section each = 0; each < SECTION_COUNT; each++) {
        for (size_t i = 0; ok && i < state->frozen.bytes.count; i++) {
            const rn_frozen_object *run = state->runs[i];
            ok = section_of(run) != each || (put(state, NULL, run->offset - state->written) &&
                                             put(state, run->address, run->size));
        }
    }
    return ok;
}

static rn_status fill_draft(const rn_file_draft *draft, void *user)
{
    writer *state = user;
    rn_compiled_model *compiled = state->root.compiled;

    /* Variants of the cached model are built from these. */
    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_status status = rn_originals_restore(&compiled->originals, &compiled->model.machine);
    rn_float_mode_leave(hosts_mode);
    RN_TRY(status);
    RN_TRY(make_head(state));

    state->draft = draft;
    state->piece =
        rn_arena_allocate_bulk(state->arena, (size_t)RN_MIN(state->header.file_size, PIECE_SIZE));
    if (state->piece == NULL) {
        return RN_FAIL_MEMORY();
    }
    return put_all(state) ? RN_OK : RN_IO_ERROR;
}

rn_status rn_entry_write(rn_compiled_model *compiled, rn_digest key)
{
    rn_arena arena = {.allocator = compiled->model.allocator};
    int64_t modified_ns = (rn_file_time_now() / date_step_ns - 2) * date_step_ns;
    writer state = {
        .members = {.visit = visit, .attribute_graph = &rn_source_graph_type},
        .arena = &arena,
        .root.compiled = compiled,
        .header = {.key = key, .modified_ns = modified_ns},
    };

    rn_status status = rn_cache_file_write(rn_entry_file(&compiled->options, key), modified_ns,
                                           fill_draft, &state);
    rn_originals_discard_rest(&compiled->originals);
    rn_arena_release(&arena);
    return status;
}
