/*
 * The part of the engine that one compiled model needs: all that its roots name, and so on.
 *
 * That would be nearly everything, since an operator points at all of its callbacks, and a table at
 * all kernels. So an entry of such a *table* counts only once selected code reads that member and
 * names its index, if it has one. And the caller may *cut* entries and functions that it knows the
 * model never reaches.
 */
#ifndef RN_SOURCE_SELECTION_H
#define RN_SOURCE_SELECTION_H

#include "codegen/source/engine.h"

/* Set `engine` and zero the rest to make an empty one. */
typedef struct {
    rn_engine *engine;
    struct rn_cut_entry *cut_entries;
    rn_table members;   /* that selected code reads, and the constants that it names */
    bool calls_infer;   /* every `plan` reads another member of that name */
    rn_piece *selected; /* the latest first */
    rn_piece *scanned;  /* the first of those whose names are selected too */
} rn_selection;

/*
 * Cuts a function, the entries for a member, as in "rn_op.stream", or the entries of arrays that a
 * constant is the index of. It fails unless the engine has exactly one thing of that name.
 */
RN_MUST_CHECK rn_status rn_selection_cut(rn_selection *selection, const char *name);

/* Whether selected code names such a function or constant, or reads that member of a table. */
bool rn_selection_has(const rn_selection *selection, const char *name);

/* Selects what has this name, and has it keep that. It fails if several files have one. */
RN_MUST_CHECK rn_status rn_select_name(rn_selection *selection, rn_spelling name);

/* The same for each word of some C that starts with rn_ or RN_, and is the engine's. */
RN_MUST_CHECK rn_status rn_select_names_in(rn_selection *selection, const char *text);

/* Selects all that follows. It fails if that calls a function which the engine's text lacks. */
RN_MUST_CHECK rn_status rn_selection_complete(rn_selection *selection);

/*
 * If a selected piece leaves out the tokens from this one on, the first that it has again. These
 * are entries of a table, and calls that only write a message. Otherwise `token` itself.
 */
const rn_token *rn_selection_skip(const rn_selection *selection, const rn_piece *piece,
                                  const rn_token *token);

#endif
