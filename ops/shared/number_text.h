/* Numbers as strings and back, whatever locale the host program has set. */
#ifndef RN_SHARED_NUMBER_TEXT_H
#define RN_SHARED_NUMBER_TEXT_H

#include "runtime/graph/run.h"

/*
 * Converts `count` elements as Cast does, strings included. New strings go to the run's store.
 * Fails on a string that is not a number.
 */
RN_MUST_CHECK rn_status rn_run_convert(const rn_run *ctx, void *target, rn_dtype target_dtype,
                                       const void *source, rn_dtype source_dtype, size_t count);

#endif
