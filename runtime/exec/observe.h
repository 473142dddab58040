/* How a pass tells observers where a value of the file's has gone. */
#ifndef RN_EXEC_OBSERVE_H
#define RN_EXEC_OBSERVE_H

#include "runtime/graph/graph.h"

/* A value of the file's that another holds in a different layout: its axis i is axes[i] there. */
typedef struct {
    const char *name;
    int axes[RN_MAX_RANK];
} rn_transposed;

/* On the value that holds it. The note points at an rn_transposed in the graph's arena. */
extern const rn_note_kind rn_note_transposed;

/* NULL when the file has no transpose of this value. */
const rn_transposed *rn_value_transposed(const rn_value *value);

#endif
