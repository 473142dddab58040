/*
 * The private operators GatherWindows and ScatterWindows. A stream has them in the place of a
 * gather or a scatter whose indices advance evenly with time.
 *
 * A signal is [frames, width], and its windows are [windows, taps, width]. The offsets are an int64
 * constant [period, taps]. Tap k of window j lies at the signal's frame
 *
 *     floor(j / period) * step + offsets[j mod period][k].
 *
 * GatherWindows(signal, offsets, [windows]) reads those frames. ScatterWindows(windows, offsets,
 * signal) updates them, in the order of the windows, and drops a tap that lies outside the signal.
 */
#ifndef RN_MOVEMENT_WINDOWS_H
#define RN_MOVEMENT_WINDOWS_H

#include "ops/movement/scatter.h"

#include <stdbool.h>

typedef struct {
    int64_t step; /* at least 1 */

    /* For GatherWindows. A tap that lies before frame `first` reads that frame. */
    int64_t first;
    bool clamps_end; /* a tap past the end reads the last frame, and is otherwise an error */

    rn_scatter_reduction reduction; /* for ScatterWindows */
} rn_windows_params;

#endif
