/*
 * Proposing cuts, each with as much in the back as is not known to need the whole signal. Only
 * deriving a plan shows what streams, so a caller tries a cut and reports the nodes in the way.
 *
 * A cut's sizes and lists are guesses, which each run of the front checks.
 */
#ifndef RN_STREAM_CUT_SEARCH_H
#define RN_STREAM_CUT_SEARCH_H

#include "runtime/stream/cut/cut.h"

typedef struct rn_cut_search rn_cut_search;

/* The search, and the cuts that it proposes, lie in the draft's arena. */
RN_MUST_CHECK rn_status rn_cut_search_start(const rn_cutting *cutting, rn_graph *draft,
                                            rn_cut_search **search);

/* Fails with RN_UNSUPPORTED when nothing is left for the back. The last cut is overwritten. */
RN_MUST_CHECK rn_status rn_cut_search_propose(rn_cut_search *search, const rn_cut **cut);

/*
 * Moves to the front the nodes with this label, or what keeps them from streaming. False if the
 * back has none.
 */
bool rn_cut_search_exclude(rn_cut_search *search, const char *label, const char *reason);

/* Fails with RN_UNSUPPORTED, and a message on the last node that had to go to the front. */
rn_status rn_cut_search_give_up(const rn_cut_search *search);

#endif
