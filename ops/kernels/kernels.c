/* Chooses among the kernel tables of this build. */
#include "ops/kernels/kernels.h"

#include "runtime/base/integer.h"
#include "runtime/os/cpu.h"

/* The build defines RN_TABLES as TABLE(name) for each table, the fastest first. */
#define TABLE(name) extern const rn_kernels rn_kernels_##name;
RN_TABLES
#undef TABLE

#define TABLE(name) &rn_kernels_##name,
static const rn_kernels *const tables[] = {RN_TABLES};

static bool can_run(const rn_kernels *table)
{
    return (table->needs & ~rn_cpu_features()) == 0;
}

const rn_kernels *rn_kernels_at(size_t index)
{
    for (size_t i = 0; i < RN_COUNT_OF(tables); i++) {
        if (can_run(tables[i]) && index-- == 0) {
            return tables[i];
        }
    }
    return NULL;
}

rn_status rn_kernels_select(rn_isa isa, const struct rn_kernels **kernels)
{
    bool is_built = false;
    for (size_t i = 0; i < RN_COUNT_OF(tables); i++) {
        bool is_wanted = isa == RN_ISA_BEST || isa == tables[i]->isa;
        if (is_wanted && can_run(tables[i])) {
            *kernels = tables[i];
            return RN_OK;
        }
        is_built |= is_wanted;
    }

    if (isa == RN_ISA_BEST) {
        return RN_FAIL(RN_UNSUPPORTED, "this processor cannot run any kernels of this build: add "
                                       "scalar to RUNNEL_KERNEL_TABLES");
    }
    return RN_FAIL(RN_UNSUPPORTED, "cannot use the %s kernels: %s", rn_isa_name(isa),
                   is_built ? "this processor cannot run them" : "this build has none");
}
