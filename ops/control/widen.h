/* Facts that hold for several values at once: both branches of an If, or every turn of a Loop. */
#ifndef RN_CONTROL_WIDEN_H
#define RN_CONTROL_WIDEN_H

#include "runtime/graph/op.h"

/* `fact` without its contents, and with opaque sizes of its own, which equal no others. */
rn_fact rn_fact_loosen(rn_infer *ctx, const rn_fact *fact);

/*
 * Gives up as much of a loosened `fact` as does not hold for `other`, and sets `has_changed` if
 * that is anything. A fact can change only a few times. Fails when the types differ.
 */
RN_MUST_CHECK rn_status rn_fact_widen(rn_infer *ctx, rn_fact *fact, const rn_fact *other,
                                      bool *has_changed);

#endif
