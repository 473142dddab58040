/* Random edits of a model that leave it well formed, so that they get past the parser. */
#ifndef TESTS_FUZZ_EDIT_H
#define TESTS_FUZZ_EDIT_H

#include "tests/fuzz/message.h"

typedef struct {
    rn_arena arena;
    field *model;
    unsigned seed;
} editor;

/* Below `count`, which is not 0. */
size_t edit_draw(editor *edit, size_t count);

/* Mostly small, and otherwise at an edge of some type. */
int64_t edit_draw_integer(editor *edit);
float edit_draw_float(editor *edit);

/* Any one of the fields for which field_is holds, or NULL. */
field *edit_pick(editor *edit, const char *owner, const char *name);

/* An edit does nothing when the model has no place for it. These change numbers and texts. */
void edit_number(editor *edit);
void edit_attribute_value(editor *edit);
void edit_every_size(editor *edit);
void edit_every_dtype(editor *edit);
void edit_one_axis(editor *edit);
void edit_element(editor *edit);
void edit_feed(editor *edit);

/* Gives each tensor as much data as its shape and dtype now need, unless that is too much. */
void edit_refit_tensors(editor *edit);

/* These change what is connected to what. */
void edit_remove_field(editor *edit);
void edit_repeat_field(editor *edit);
void edit_rewire(editor *edit);
void edit_add_operand(editor *edit);
void edit_operator(editor *edit);
void edit_add_attribute(editor *edit);
void edit_insert_node(editor *edit);
void edit_weight_into_input(editor *edit);
void edit_input_into_weight(editor *edit);

/* Adds the graph of `other`, with its first input joined to some value. */
void edit_graft(editor *edit, field *other);

#endif
