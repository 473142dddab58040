/* Chooses among the kernel tables of this build. */
#include "ops/kernels/kernels.h"

#include "runtime/base/cpu.h"
#include "runtime/base/integer.h"

extern const rn_kernels rn_kernels_avx2;
extern const rn_kernels rn_kernels_scalar;

/* The fastest comes first. */
static const rn_kernels *const tables[] = {
#ifdef RN_HAS_AVX2_TABLE
    &rn_kernels_avx2,
#endif
    &rn_kernels_scalar,
};

rn_status rn_kernels_select(rn_isa isa, const struct rn_kernels **kernels)
{
    for (size_t i = 0; i < RN_COUNT_OF(tables); i++) {
        bool wanted = isa == RN_ISA_BEST || isa == tables[i]->isa;
        if (wanted && rn_cpu_supports(tables[i]->isa)) {
            *kernels = tables[i];
            return RN_OK;
        }
    }

    const char *reason =
        rn_cpu_supports(isa) ? "this build does not have them" : "this processor cannot run them";
    return RN_FAIL(RN_UNSUPPORTED, "cannot use the %s kernels: %s", rn_isa_name(isa), reason);
}
