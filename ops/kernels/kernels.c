/* Chooses among the kernel tables of this build. */
#include "ops/kernels/kernels.h"

#include "runtime/base/cpu.h"
#include "runtime/base/integer.h"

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
    for (size_t i = 0; i < RN_COUNT_OF(tables); i++) {
        if ((isa == RN_ISA_BEST || isa == tables[i]->isa) && can_run(tables[i])) {
            *kernels = tables[i];
            return RN_OK;
        }
    }
    return RN_FAIL(RN_UNSUPPORTED, "cannot use the %s kernels: this processor cannot run them",
                   rn_isa_name(isa));
}
