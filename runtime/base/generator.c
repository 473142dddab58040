/* Making and seeding generators. */
#include "runtime/base/generator.h"

#include "runtime/base/table.h"
#include "runtime/os/clock.h"

#include <stdlib.h>

rn_status rn_generator_create(uint64_t seed, rn_generator **generator)
{
    *generator = malloc(sizeof **generator);
    if (*generator == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_generator_set_seed(*generator, seed);
    return RN_OK;
}

void rn_generator_free(rn_generator *generator)
{
    free(generator);
}

void rn_generator_set_seed(rn_generator *generator, uint64_t seed)
{
    *generator = (rn_generator){.seed = seed};
}

void rn_generator_start_unseeded(rn_generator *generator)
{
    uint64_t whereabouts[] = {(uint64_t)rn_clock_ns(), (uintptr_t)generator};
    rn_generator_set_seed(generator, rn_hash(0, whereabouts, sizeof whereabouts));
}
