/* The window of a convolution or a pool, as the kernels take it. */
#ifndef OCL_OPS_WINDOW_H
#define OCL_OPS_WINDOW_H

#include "devices/opencl/ops/operator.h"
#include "ops/conv/window.h"

/* Why the kernels cannot slide a window with these attributes over an input, or NULL. */
const char *ocl_refuse_window(const rn_window *window, const rn_fact *input);

/* The kernels' axis for the first spatial axis of a geometry. */
static inline int ocl_first_window_axis(const rn_geometry *geometry)
{
    return OCL_WINDOW_RANK - geometry->taps.rank;
}

/* A window that goes forwards, and has a position for each one of the output. */
ocl_window ocl_window_of(ocl_plan *plan, const rn_window *window, const rn_geometry *geometry,
                         const rn_tensor *input, const rn_tensor *output);

#endif
