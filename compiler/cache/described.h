/* What an entry holds around its graph, and what its key covers, member by member. */
#ifndef RN_CACHE_DESCRIBED_H
#define RN_CACHE_DESCRIBED_H

#include "compiler/compile.h"
#include "runtime/base/members.h"
#include "runtime/exec/observe.h"

/* The one kind of note that is read after a load. Its kind is an address, and cannot be frozen. */
typedef struct rn_kept_note {
    rn_value *value;
    rn_transposed *transposed;
    struct rn_kept_note *next;
} rn_kept_note;

typedef struct {
    rn_compiled_model *compiled;
    rn_kept_note *notes;
} rn_entry_root;

extern const rn_type rn_entry_root_type;
extern const rn_type rn_source_type;
extern const rn_type rn_source_graph_type;
extern const rn_type rn_source_node_type;

/* Only those that change the prepared model. */
extern const rn_type rn_options_type;

#endif
