/* What DFT and STFT share. */
#ifndef RN_SIGNAL_TRANSFORM_H
#define RN_SIGNAL_TRANSFORM_H

#include "ops/kernels/fft.h"
#include "ops/kernels/frozen.h"
#include "runtime/graph/graph.h"

/* Refuses a signal whose last axis is sure to hold neither real nor complex numbers. */
static inline rn_status rn_infer_signal_parts(rn_infer *ctx, rn_dim parts)
{
    RN_REQUIRE(ctx, !rn_dim_is_int(parts) || rn_dim_is(parts, 1) || rn_dim_is(parts, 2),
               "the signal's last axis must have 1 element if it is real, or 2 if it is complex");
    return RN_OK;
}

/*
 * Makes the tables of an FFT what is prepared. `length` is 0 while it is not known. A long one is
 * left to `plan`, since one number in a file must not make its loading take gigabytes.
 */
static inline rn_status rn_prepare_fft(rn_prepare *ctx, int64_t length, bool is_real)
{
    const int64_t longest = 1 << 20;
    if (length <= 0 || length > longest) {
        return RN_OK;
    }

    ctx->prepared = rn_fft_create(ctx->arena, (size_t)length, is_real);
    return ctx->prepared != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static inline void rn_list_prepared_fft(rn_members *members, const rn_node *node)
{
    RN_LIST_POINTER(members, node, prepared, &rn_fft_type, 1);
}

#endif
