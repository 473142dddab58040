/* The key of an entry: a digest of all that the prepared model follows from. */
#ifndef RN_CACHE_KEY_H
#define RN_CACHE_KEY_H

#include "compiler/source/options.h"
#include "compiler/source/source.h"
#include "runtime/base/digest.h"

/* Both fail with RN_UNSUPPORTED for what cannot be cached. */

/* Starts a key with the build, the kernels and the options. */
RN_MUST_CHECK rn_status rn_key_start(const rn_options *options, rn_digest *key);

/* Completes it with a description as its loader left it, and all its weights. */
RN_MUST_CHECK rn_status rn_key_add_source(const rn_options *options, const rn_source *source,
                                          rn_digest *key);

#endif
