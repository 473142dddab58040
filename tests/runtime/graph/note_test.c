/* The notes that passes attach to values. */
#include "runtime/graph/graph.h"
#include "tests/support/harness.h"

static const rn_note_kind private_kind = {.is_inherited = false};
static const rn_note_kind inherited_kind = {.is_inherited = true};

static void set(rn_value *value, const rn_note_kind *kind, uint64_t number, rn_arena *arena)
{
    REQUIRE_OK(rn_note_set(&value->notes, kind, (rn_note_data){.number = number}, arena));
}

static bool says(const rn_value *value, const rn_note_kind *kind, uint64_t number)
{
    const rn_note *note = rn_note_find(value->notes, kind);
    return note != NULL && note->data.number == number;
}

static void setting_a_note_again_changes_only_that_kind(void)
{
    rn_arena arena = {0};
    rn_value value = {0};
    set(&value, &private_kind, 1, &arena);
    set(&value, &inherited_kind, 2, &arena);
    set(&value, &private_kind, 3, &arena);

    REQUIRE(says(&value, &private_kind, 3) && says(&value, &inherited_kind, 2));
    rn_arena_release(&arena);
}

static void a_replacement_gets_the_inherited_notes_that_it_lacks(void)
{
    rn_arena arena = {0};
    rn_graph graph = {.arena = &arena};
    rn_value old = {0};
    rn_value blank = {0};
    rn_value noted = {0};
    set(&old, &private_kind, 1, &arena);
    set(&old, &inherited_kind, 2, &arena);
    set(&noted, &inherited_kind, 3, &arena);

    REQUIRE_OK(rn_value_replace(&graph, &old, &blank));
    REQUIRE(says(&blank, &inherited_kind, 2) && rn_note_find(blank.notes, &private_kind) == NULL);

    REQUIRE_OK(rn_value_replace(&graph, &old, &noted));
    REQUIRE(says(&noted, &inherited_kind, 3) && says(&old, &inherited_kind, 2));
    rn_arena_release(&arena);
}

const test_case test_cases[] = {
    TEST(setting_a_note_again_changes_only_that_kind),
    TEST(a_replacement_gets_the_inherited_notes_that_it_lacks),
    {0},
};
