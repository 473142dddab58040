/* An engine refuses a whole module for one instruction that it lacks, so there is nothing to ask.
 */
#include "runtime/os/cpu.h"

unsigned rn_cpu_features(void)
{
    return 0;
}

void rn_cpu_relax(void)
{
}
