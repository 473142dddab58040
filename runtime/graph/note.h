/*
 * Notes that passes attach to values and nodes. A pass defines a kind of note, and the address of
 * that definition is the key, so the graph need not know what any note means. A value or a node has
 * at most one note of each kind, and few in all.
 */
#ifndef RN_GRAPH_NOTE_H
#define RN_GRAPH_NOTE_H

#include "runtime/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    /* A value that replaces the noted one gets the note too, unless it has one of this kind. */
    bool is_inherited;
} rn_note_kind;

/* What a note says. For some kinds, its presence says it all. */
typedef union {
    uint64_t number;
    void *pointer;
} rn_note_data;

typedef struct rn_note {
    const rn_note_kind *kind;
    rn_note_data data;
    struct rn_note *next;
} rn_note;

/* NULL when the list has no note of this kind. */
static inline rn_note *rn_note_find(rn_note *notes, const rn_note_kind *kind)
{
    while (notes != NULL && notes->kind != kind) {
        notes = notes->next;
    }
    return notes;
}

/* Adds a note to a list, or changes the one of that kind. `arena` is the graph's. */
RN_MUST_CHECK rn_status rn_note_set(rn_note **notes, const rn_note_kind *kind, rn_note_data data,
                                    rn_arena *arena);

/* Copies the inherited notes of `old` whose kinds `notes` lacks. */
RN_MUST_CHECK rn_status rn_notes_inherit(rn_note **notes, const rn_note *old, rn_arena *arena);

/* Sets notes without data, for a walk that checks for failure only once, at its end. */
typedef struct {
    rn_arena *arena;
    rn_status status;
} rn_marker;

/* True if the note is new. False too once the marker has failed. */
bool rn_mark(rn_marker *marker, rn_note **notes, const rn_note_kind *kind);

#endif
