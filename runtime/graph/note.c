/* Lists of notes. */
#include "runtime/graph/note.h"

rn_status rn_note_set(rn_note **notes, const rn_note_kind *kind, rn_note_data data, rn_arena *arena)
{
    rn_note *note = rn_note_find(*notes, kind);
    if (note != NULL) {
        note->data = data;
        return RN_OK;
    }

    note = RN_ARENA_NEW(arena, rn_note, 1);
    if (note == NULL) {
        return RN_FAIL_MEMORY();
    }
    *note = (rn_note){kind, data, *notes};
    *notes = note;
    return RN_OK;
}

rn_status rn_notes_inherit(rn_note **notes, const rn_note *old, rn_arena *arena)
{
    for (; old != NULL; old = old->next) {
        if (old->kind->is_inherited && rn_note_find(*notes, old->kind) == NULL) {
            RN_TRY(rn_note_set(notes, old->kind, old->data, arena));
        }
    }
    return RN_OK;
}

bool rn_mark(rn_marker *marker, rn_note **notes, const rn_note_kind *kind)
{
    if (marker->status != RN_OK || rn_note_find(*notes, kind) != NULL) {
        return false;
    }

    marker->status = rn_note_set(notes, kind, (rn_note_data){0}, marker->arena);
    return marker->status == RN_OK;
}
