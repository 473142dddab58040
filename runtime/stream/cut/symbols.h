/* Preparing the draft of a model in which a cut is looked for. */
#ifndef RN_STREAM_CUT_SYMBOLS_H
#define RN_STREAM_CUT_SYMBOLS_H

#include "runtime/stream/cut/cut.h"

/* On a value with a size that only running its node gives. */
extern const rn_note_kind rn_note_new_size;

/* On a node that reads or makes a value with a size that does not follow from the output's time. */
extern const rn_note_kind rn_note_other_size;

/* The draft's `cut`. It gives a symbol to each size, and each small integer, that data decides. */
RN_MUST_CHECK rn_status rn_cut_name_unknowns(const void *cutting, rn_graph *graph);

#endif
