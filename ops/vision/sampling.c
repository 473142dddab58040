/* Building the terms of a sample, one axis at a time. */
#include "ops/vision/sampling.h"

#include <math.h>

size_t rn_terms_linear(double coordinate, int64_t size, rn_term *terms)
{
    double below = floor(coordinate);
    double fraction = coordinate - below;

    size_t count = 0;
    if (below >= 0 && below < (double)size) {
        terms[count++] = (rn_term){(size_t)below, 1 - fraction};
    }
    if (below >= -1 && below + 1 < (double)size) {
        terms[count++] = (rn_term){(size_t)(below + 1), fraction};
    }
    return count;
}

size_t rn_terms_extend(rn_term *terms, size_t count, const rn_term *along, size_t along_count,
                       int64_t size)
{
    /* Going backwards lets the list grow in place. */
    for (size_t i = count; i-- > 0;) {
        rn_term outer = terms[i];
        for (size_t j = 0; j < along_count; j++) {
            terms[i * along_count + j] = (rn_term){outer.offset * (size_t)size + along[j].offset,
                                                   outer.weight * along[j].weight};
        }
    }
    return count * along_count;
}
