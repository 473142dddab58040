/* What the normalizations share: measuring and remapping a stretch of an f32 or f64 tensor. */
#ifndef RN_NORM_STATISTICS_H
#define RN_NORM_STATISTICS_H

#include "ops/kernels/norm.h"
#include "runtime/tensor/tensor.h"

/* The fewest elements that are worth handing to another thread. */
enum {
    RN_NORM_THREAD_GRAIN = 8 * 1024
};

typedef struct {
    const rn_kernels *kernels;
    const rn_tensor *input;
    size_t first;
    size_t length;
} rn_stretch;

typedef struct {
    double mean;
    double variance;
} rn_statistics;

/* Unless `is_centred`, the mean is taken to be 0. An empty stretch gives NaN. */
rn_statistics rn_stretch_measure(rn_stretch stretch, bool is_centred);

/* The same for `count` stretches that adjoin, RN_MOST_MEASURED_ROWS at most, from this one on. */
void rn_stretches_measure(rn_stretch stretch, size_t count, bool is_centred,
                          rn_statistics *results);

/* Writes (x - mean) factor + bias to the same places of `output`, which has the input's dtype. */
void rn_stretch_remap(rn_stretch stretch, double mean, double factor, double bias,
                      const rn_tensor *output);

#endif
