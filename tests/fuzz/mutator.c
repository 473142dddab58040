/* What libFuzzer calls in place of changing bytes, for the targets that run a model. */
#include "tests/fuzz/edit.h"

#include "runtime/base/integer.h"

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *other_bytes,
                                 size_t other_size, uint8_t *result, size_t capacity,
                                 unsigned seed);

/* Those that are listed twice are drawn twice as often. */
static void (*const edits[])(editor *edit) = {
    edit_number,
    edit_number,
    edit_attribute_value,
    edit_attribute_value,
    edit_every_size,
    edit_every_size,
    edit_every_dtype,
    edit_one_axis,
    edit_element,
    edit_element,
    edit_feed,
    edit_feed,
    edit_remove_field,
    edit_repeat_field,
    edit_rewire,
    edit_add_operand,
    edit_operator,
    edit_add_attribute,
    edit_add_attribute,
    edit_insert_node,
    edit_insert_node,
    edit_weight_into_input,
    edit_input_into_weight,
};

/* Returns the size, or 0 when there is no model or it has outgrown the room. */
static size_t finish(editor *edit, uint8_t *bytes, size_t capacity)
{
    size_t size = 0;
    if (edit->model != NULL) {
        edit_refit_tensors(edit);
        size = message_write(edit->model, NULL) <= capacity ? message_write(edit->model, bytes) : 0;
    }

    rn_arena_release(&edit->arena);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    editor edit = {.seed = seed};
    edit.model = message_parse(&edit.arena, bytes, size);

    for (size_t count = 1 + edit_draw(&edit, 2); edit.model != NULL && count > 0; count--) {
        edits[edit_draw(&edit, RN_COUNT_OF(edits))](&edit);
    }
    return finish(&edit, bytes, capacity);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *other_bytes,
                                 size_t other_size, uint8_t *result, size_t capacity, unsigned seed)
{
    /* libFuzzer asks for this as often as for an edit, but few graphs fit together. */
    enum {
        TURNS_PER_GRAFT = 16
    };
    if (seed % TURNS_PER_GRAFT != 0) {
        return 0;
    }

    editor edit = {.seed = seed};
    edit.model = message_parse(&edit.arena, bytes, size);
    field *other = message_parse(&edit.arena, other_bytes, other_size);
    if (edit.model != NULL && other != NULL) {
        edit_graft(&edit, other);
    }
    return finish(&edit, result, capacity);
}
