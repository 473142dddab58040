/* WebAssembly has one mode: it rounds to nearest, keeps denormals, and traps on nothing. */
#include "runtime/os/float_mode.h"

rn_float_mode rn_float_mode_get(void)
{
    return 0;
}

void rn_float_mode_set(rn_float_mode mode)
{
    (void)mode;
}

rn_float_mode rn_float_mode_enter(rn_float_rules rules)
{
    (void)rules;
    return 0;
}
