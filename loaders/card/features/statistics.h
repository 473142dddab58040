/* The means and variances that a model was trained with, from the files that toolkits ship. */
#ifndef RN_CARD_FEATURES_STATISTICS_H
#define RN_CARD_FEATURES_STATISTICS_H

#include "runnel/status.h"

#include <stddef.h>

/* One of each for every bin. All are finite, and the standard deviations are above 0. */
typedef struct {
    double *means;
    double *deviations;
    size_t count;
} bin_statistics;

/* Tells the form from the contents. Release the statistics even when this fails. */
rn_status rn_statistics_read(const char *path, bin_statistics *statistics);
void rn_statistics_release(bin_statistics *statistics);

#endif
