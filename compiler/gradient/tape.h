/* What the rewrite of one Gradient node records about the values of its graph. */
#ifndef RN_GRADIENT_TAPE_H
#define RN_GRADIENT_TAPE_H

#include "runtime/optimize/rewrite.h"

typedef struct {
    const rn_value *value;
    rn_value *stand_in; /* what it becomes when the variables are what the node is fed, or NULL */
    rn_value *gradient; /* the sum of the shares that its uses have given so far, or NULL */
    bool is_held;       /* an independent variable, so how it was computed does not count */
    bool is_needed;     /* y follows from it */
    bool varies;        /* it follows from an x */
} rn_tape_entry;

/* Set `rewrite` and the arena's allocator, and zero the rest. Release the arena to free it. */
typedef struct {
    rn_rewrite *rewrite;
    rn_arena arena;
    rn_table entries;
    rn_tape_entry spare;
    int step_count; /* of the nodes that the gradient has gone back through */
} rn_tape;

/* Never NULL. An absent value gets a blank entry, as does any once the rewrite is out of memory. */
rn_tape_entry *rn_tape_entry_of(rn_tape *tape, const rn_value *value);

/* The value's stand-in if it has one, and else the value. */
rn_value *rn_tape_current(rn_tape *tape, rn_value *value);

/*
 * Computes y again, as far as it follows from variables for which the node is fed other values, and
 * records the stand-ins. Marks the variables as held, unless the gradient is a total one.
 */
void rn_tape_feed(rn_tape *tape);

#endif
