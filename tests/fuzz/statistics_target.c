/* Fuzzes the reader of the means and variances that a card's features may name. */
#include "loaders/card/features/statistics.h"
#include "tests/fuzz/target.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    bin_statistics statistics;
    if (fuzz_succeeded(rn_statistics_read(fuzz_write_file("cmvn", bytes, size), &statistics))) {
        for (size_t i = 0; i < statistics.count; i++) {
            FUZZ_CHECK(isfinite(statistics.means[i]) && statistics.deviations[i] > 0);
        }
    }
    rn_statistics_release(&statistics);
    return 0;
}
