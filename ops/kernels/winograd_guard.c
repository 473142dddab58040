/* Tells which outputs of a Winograd tile can be trusted. */
#include "ops/kernels/winograd_guard.h"

#include <float.h>

/* An output may lose four bits to a neighbour's input. The maps of trained networks seldom do. */
static const float widest_range = 16;

/* The distance in bits from one tap to the next. */
static size_t tap_step(const rn_winograd *conv, int axis)
{
    return axis == 0 ? conv->axes[1].points : 1;
}

rn_tile_positions rn_tile_inputs_of(const rn_winograd *conv, rn_tile_positions outputs)
{
    rn_tile_positions inputs = outputs;
    for (int axis = 0; axis < RN_WINOGRAD_AXES; axis++) {
        for (size_t tap = 1; tap < conv->axes[axis].taps; tap++) {
            inputs |= inputs << tap_step(conv, axis);
        }
    }
    return inputs;
}

/* The outputs that read any of `inputs`, among bits that stand for no output. */
static rn_tile_positions readers_of(const rn_winograd *conv, rn_tile_positions inputs)
{
    rn_tile_positions readers = inputs;
    for (int axis = 0; axis < RN_WINOGRAD_AXES; axis++) {
        for (size_t tap = 1; tap < conv->axes[axis].taps; tap++) {
            readers |= readers >> tap_step(conv, axis);
        }
    }
    return readers;
}

static rn_tile_positions inputs_above(const rn_winograd *conv, const float *magnitudes, float limit)
{
    rn_tile_positions inputs = 0;
    for (size_t i = 0; i < conv->planes; i++) {
        inputs |= (rn_tile_positions)(magnitudes[i] > limit) << i;
    }
    return inputs;
}

rn_tile_verdict rn_tile_judge(const rn_winograd *conv, rn_tile_positions outputs,
                              const float *magnitudes)
{
    float largest = 0;
    for (size_t i = 0; i < conv->planes; i++) {
        largest = RN_MAX(largest, magnitudes[i]);
    }

    /* An infinite magnitude must still count as large. */
    float limit = RN_MIN(largest, FLT_MAX) / widest_range;
    rn_tile_positions large = inputs_above(conv, magnitudes, limit);
    rn_tile_verdict verdict = {.accurate = outputs & readers_of(conv, large)};
    if (verdict.accurate != outputs) {
        verdict.zero = outputs & ~readers_of(conv, inputs_above(conv, magnitudes, 0));
    }
    return verdict;
}
